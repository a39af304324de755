"""Finds what differs between a file and a server, and tries each change without making it."""

import io
from collections.abc import Callable, Iterator
from contextlib import chdir
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

from tokenry import Client
from tokenry.access import Author, Scope, acting_as, require_own
from tokenry.cli.output import warn, warn_of
from tokenry.cli.rollout.file import AliasEntry, Place, RolloutFile, VocabularyEntry
from tokenry.cli.sources import fetch
from tokenry.contract.declaring import fields_of, invalid
from tokenry.contract.json_form import to_json
from tokenry.contract.keys import Key, KeyRequest
from tokenry.contract.models import ModelEntry
from tokenry.contract.names import RESERVED_ALIASES
from tokenry.contract.vocabularies import ImportOptions
from tokenry.errors import Conflict, Forbidden, NotFound
from tokenry.formats.gguf.header import header_of
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.vocabulary.stored_form import digest_of, dump_document

Found = TypeVar("Found")


class Step(NamedTuple):
    description: str
    place: Place
    make: Callable[[], object]


class Plan:
    """The steps, in order. Making it changes nothing, and adds to the file's mistakes."""

    def __init__(self, file: RolloutFile, client: Client, *, is_check: bool) -> None:
        self.steps: list[Step] = []
        self._file, self._client, self._is_check = file, client, is_check
        self._caller = client.keys.current()
        self._digests: dict[str, str] = {}  # of the file's vocabularies, by name
        self._imported: set[str] = set()  # the names that gain a version

        with acting_as(Author(self._caller.name, Scope.of(self._caller))):
            for name, vocabulary in file.vocabularies.items():
                with file.blaming("vocabularies", name):
                    self._plan_vocabulary(name, vocabulary)
            for reference, alias in file.aliases.items():
                with file.blaming(*alias.place):
                    self._plan_alias(reference, alias)
        for name, model in file.models.items():
            with file.blaming("models", name):
                self._plan_model(name, model)
        if file.keys:
            with file.blaming("keys"):
                self._plan_keys()

    def _plan_vocabulary(self, name: str, entry: VocabularyEntry) -> None:
        """The name's highest version must be the file's, since that is what its callers get."""
        highest = _if_found(self._client.vocabularies.get, name)
        stored = highest.digest if highest else None
        files: dict[str, bytes] = {}
        options: dict[str, Any] = {}
        if entry.digest is None or (entry.digest != stored and not self._is_check):
            files, options = self._fetch(entry)
            digest = digest_of(
                dump_document(read_vocabulary(files, **options).tokenizer.vocabulary)
            )
            if entry.digest is None:
                warn(f"{name} follows its source. To pin it, add `digest: {digest}`.")
            elif entry.digest != digest:
                raise invalid("digest", f"The source gives another vocabulary, {digest}.")
        else:
            digest = entry.digest
        self._digests[name] = digest
        if digest != stored:
            self._require("writer", name)
            self._imported.add(name)
            make = partial(self._import, name, files, options)
            self.steps.append(Step(f"import {name}", ("vocabularies", name), make))

    def _fetch(self, entry: VocabularyEntry) -> tuple[dict[str, bytes], dict[str, Any]]:
        """Return the bytes that are checked and then sent, and the options to import them with."""
        try:
            with chdir(self._file.path.parent):
                sources, published = fetch(entry.sources, entry.revision)
                files = dict(map(_name_and_bytes, sources))
        except (OSError, click.UsageError) as error:
            raise invalid("source", str(error)) from None
        if len(files) < len(sources):
            raise invalid("source", "Two of these files have the same name.")
        options = {each.name: getattr(entry, each.name) for each in fields_of(ImportOptions)}
        return files, options | {"special_tokens": published | (entry.special_tokens or {}) or None}

    def _import(self, name: str, files: dict[str, bytes], options: dict[str, Any]) -> None:
        version = self._client.vocabularies.import_files(name, *_streams(files), **options)
        warn_of(version.warnings)
        if version.digest != self._digests[name]:
            raise Conflict(
                "file_changed",
                f"The server read the files as another vocabulary, {version.digest}, and stored it "
                f"as {version.vocabulary}. Run this command with the server's release.",
            )

    def _plan_alias(self, reference: str, entry: AliasEntry) -> None:
        name, _, alias = reference.partition("@")
        if name in self._file.vocabularies and name not in self._digests:
            return  # its vocabulary's mistake has been noted
        vocabularies = self._client.vocabularies
        current = _if_found(vocabularies.get, reference)
        target = self._digests[name] if entry.target is None else entry.target
        if current and target in (current.version, current.digest):
            return
        self._require("admin", name)
        wanted = name if target == self._digests.get(name) else f"{name}@{target}"
        if wanted not in self._imported:
            vocabularies.get(wanted)

        def move() -> None:
            vocabularies.set_alias(name, alias, vocabularies.get(wanted).version)

        self.steps.append(Step(f"move the alias {reference}", entry.place, move))

    def _plan_model(self, name: str, entry: ModelEntry) -> None:
        models, fields = self._client.models, to_json(entry)
        stored = _if_found(models.get, name)
        if stored and vars(entry).items() <= vars(stored).items():
            return
        tried = dict(fields)
        if entry.vocabulary and self._will_exist(entry.vocabulary):
            del tried["vocabulary"]
        models.put(name, dry_run=True, **tried or {"context_window": 1})
        make = partial(models.put, name, **fields)
        self.steps.append(Step(f"put the model {name}", ("models", name), make))

    def _will_exist(self, reference: str) -> bool:
        name, _, selector = reference.partition("@")
        selectors = ("", *RESERVED_ALIASES, self._digests.get(name))
        is_listed = name in self._file.vocabularies and selector in selectors
        return is_listed or reference in self._file.aliases

    def _plan_keys(self) -> None:
        stored = {key.name: key for key in self._client.keys.list()}
        keys = self._file.keys
        names = sorted(keys, key=lambda name: name == self._caller.name)  # it may narrow its own
        if self._caller.open:
            admins = [
                name for name in keys if keys[name].role == "admin" and not Scope.of(keys[name])
            ]
            if not admins:
                detail = "The first key closes this server for good. Add an admin with no scope."
                raise invalid("", detail)
            names.sort(key=lambda name: name != admins[0])
        for name in names:
            with self._file.blaming("keys", name):
                self._plan_key(name, keys[name], stored.get(name))

    def _plan_key(self, name: str, request: KeyRequest, stored: Key | None) -> None:
        if stored and _has_expired_as_asked(stored, request):
            return
        # The server refuses another secret, and spells the rest as it would store it.
        wanted = self._client.keys.create(**to_json(request), dry_run=True)
        if stored == Key.of(wanted):
            return
        description = f"{'update' if stored else 'create'} the key {name}"
        self.steps.append(Step(description, ("keys", name), partial(self._create_key, request)))

    def _create_key(self, request: KeyRequest) -> None:
        made = self._client.keys.create(**to_json(request))
        if self._caller.open:  # no longer, so go on with this key, which is the admin's
            admin = Client(self._client.url, made.key)
            self._client = click.get_current_context().with_resource(admin)
            self._caller = admin.keys.current()

    def _require(self, role: str, name: str) -> None:
        """Raise what the server would, for the changes that it has no dry run of."""
        require_own(name)
        if self._caller.role not in (role, "admin"):
            raise Forbidden("role_required", f"This change needs a key with the role {role}.")


def _if_found(get: Callable[[str], Found], name: str) -> Found | None:
    try:
        return get(name)
    except NotFound:
        return None


def _name_and_bytes(source: Any) -> tuple[str, bytes]:
    if isinstance(source, Path):
        header = header_of(source)
        return source.name, header.getvalue() if header else source.read_bytes()
    return "upload", source.read()


def _streams(files: dict[str, bytes]) -> Iterator[io.BytesIO]:
    for name, data in files.items():
        stream = io.BytesIO(data)
        stream.name = name
        yield stream


def _has_expired_as_asked(stored: Key, request: KeyRequest) -> bool:
    asked = request.expires_at
    if asked is None:
        return False
    asked = asked if asked.tzinfo else asked.replace(tzinfo=UTC)
    return stored.expires_at == asked <= datetime.now(UTC)
