"""Reads a roll-out's YAML, and names each mistake in it by its line."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from tokenry.cli.reading import read_file
from tokenry.contract.declaring import Request, field, in_backticks, invalid
from tokenry.contract.keys import KeyRequest
from tokenry.contract.models import ModelEntry, entry_name
from tokenry.contract.names import check_alias, check_name, quoted
from tokenry.contract.vocabularies import ImportOptions
from tokenry.errors import InvalidInput, TokenryError
from tokenry.validation.schemas import load

Place = tuple[str, ...]  # the keys that lead to a value

SECTIONS = ("vocabularies", "aliases", "models", "keys")
# Any other scalar stays text, so that an amount keeps its digits and a date its form.
_TYPED_TAGS = {f"tag:yaml.org,2002:{kind}" for kind in ("int", "bool", "null")}
_NOT_THE_FILES_FAULT = (401, 429, 503)


class VocabularyEntry(ImportOptions):
    source: str | list[str]
    revision: str | None = None
    digest: str | None = None
    aliases: list[str] = field(default_factory=list)
    special_tokens: dict[str, int] | None = None

    def check(self) -> None:
        super().check()
        if not self.source or "-" in self.sources:
            raise invalid("source", "Name a file, a folder, a repository or an encoding.")

    @property
    def sources(self) -> list[str]:
        return [self.source] if isinstance(self.source, str) else self.source


class AliasEntry(Request):
    """`place` is where the file asks for it, which may be under its vocabulary."""

    target: int | str | None  # a version, a digest, or None for what the file imports
    place: Place


class RolloutFile:
    """What a file asks for, by name. An entry with a mistake is in `mistakes` instead."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.mistakes: list[tuple[int, str]] = []
        self.vocabularies: dict[str, VocabularyEntry] = {}
        self.aliases: dict[str, AliasEntry] = {}
        self.models: dict[str, ModelEntry] = {}
        self.keys: dict[str, KeyRequest] = {}
        self._lines: dict[Place, int] = {(): 1}
        self._checked: set[int] = set()

        content = self._parse(read_file(path))
        readers = (self._read_vocabulary, self._read_alias, self._read_model, self._read_key)
        for section in content.keys() - SECTIONS:
            self.note((section,), f"Unknown section. Use {in_backticks(SECTIONS)}.")
        for section, read in zip(SECTIONS, readers, strict=True):
            for name, value in self._mapping(content.get(section), (section,)).items():
                with self.blaming(section, name):
                    read(name, value)

    def note(self, place: Place, detail: str) -> None:
        known = next(place[:end] for end in range(len(place), -1, -1) if place[:end] in self._lines)
        self.mistakes.append((self._lines[known], detail))

    @contextmanager
    def blaming(self, *place: str) -> Iterator[None]:
        """Take a refusal for a mistake in this entry, or in the field that it points at."""
        try:
            yield
        except TokenryError as error:
            if error.status in _NOT_THE_FILES_FAULT:
                raise
            self.note((*place, *(error.pointer or "").split("/")[1:]), error.detail)

    def _read_vocabulary(self, name: str, value: Any) -> None:
        check_name(name)
        entry = self.vocabularies[name] = load(VocabularyEntry, _fields(value))
        place = ("vocabularies", name, "aliases")
        for alias in entry.aliases:
            with self.blaming(*place):
                check_alias(alias)
                self.aliases[f"{name}@{alias}"] = AliasEntry(target=None, place=place)

    def _read_alias(self, reference: str, target: Any) -> None:
        name, at, alias = reference.partition("@")
        if not at or not (type(target) is int or str(target).startswith("sha256:")):
            raise _mistake("Write an alias as `name@alias: 3`, or with a digest for the version.")
        check_name(name)
        check_alias(alias)
        if reference in self.aliases:
            raise _mistake(f"{reference} is also listed under its vocabulary.")
        self.aliases[reference] = AliasEntry(target=target, place=("aliases", reference))

    def _read_model(self, name: str, value: Any) -> None:
        if entry_name(name) in map(str.lower, self.models):
            raise _mistake("A model's name has no letter case, so this one is here twice.")
        self.models[name] = load(ModelEntry, _fields(value))

    def _read_key(self, name: str, value: Any) -> None:
        fields = dict(_fields(value))
        variable = fields.pop("secret_env", None)
        if "secret" in fields or not isinstance(variable, str):
            detail = "Give `secret_env`, the name of the variable that holds this key's secret."
            raise invalid("secret", detail)
        if variable not in os.environ:  # not quoted, since it may be the secret itself
            raise invalid("secret_env", "The variable that `secret_env` names is not set.")
        if "name" in fields:
            raise invalid("name", "A key's name is its heading, so leave `name` out.")
        self._lines["keys", name, "secret"] = self._lines["keys", name, "secret_env"]
        key = load(KeyRequest, fields | {"name": name, "secret": os.environ[variable]})
        if any(other.secret == key.secret for other in self.keys.values()):
            raise invalid("secret", "Another key in this file has the same secret.")
        self.keys[name] = key

    def _mapping(self, value: Any, place: Place) -> dict[str, Any]:
        if not isinstance(value, dict | None):
            self.note(place, "This must be a mapping, with a `name:` for each entry.")
        return value if isinstance(value, dict) else {}

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            loader = yaml.SafeLoader(text)
            root = loader.get_single_node()
            return self._mapping(root and self._value(loader, root, ()), ())
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            self.mistakes.append((line, f"This is not YAML: {error.problem}."))
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            self.mistakes.append((line, "This is not YAML: it has a control character."))
        except RecursionError:
            self.note((), "The file is nested too deeply, or an anchor holds itself.")
        return {}

    def _value(self, loader: yaml.SafeLoader, node: yaml.Node, place: Place) -> Any:
        """Convert a node to JSON values, and record the line of each thing in it."""
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                self._lines[(*place, str(index))] = item.start_mark.line + 1
            return [
                self._value(loader, item, (*place, str(i))) for i, item in enumerate(node.value)
            ]
        if not isinstance(node, yaml.MappingNode):
            return loader.construct_object(node) if node.tag in _TYPED_TAGS else node.value
        if id(node) not in self._checked:  # once merged with `<<`, it may repeat a key
            self._checked.add(id(node))
            self._refuse_repeats(node)
            loader.flatten_mapping(node)
        members = {}
        for key, member in node.value:
            inner = (*place, str(key.value))
            self._lines[inner] = key.start_mark.line + 1
            members[inner[-1]] = self._value(loader, member, inner)
        return members

    def _refuse_repeats(self, node: yaml.MappingNode) -> None:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                self.mistakes.append((key.start_mark.line + 1, f"{quoted(name)} is here twice."))
            seen.add(name)


def _fields(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _mistake("This needs its fields, each as `field: value`.")
    return value


def _mistake(detail: str) -> InvalidInput:
    return InvalidInput("invalid_request", detail)
