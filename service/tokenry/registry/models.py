"""The registry's own models, and the lookup of any model's name with them."""

from datetime import date

from tokenry.access import require_unscoped
from tokenry.contract.json_form import to_json
from tokenry.contract.models import ModelEntry, RegistryModel, entry_name
from tokenry.contract.names import quoted
from tokenry.errors import InvalidInput, NotFound
from tokenry.models.own import OwnModels
from tokenry.models.resolving import Model, resolve_model
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import StoredModel
from tokenry.registry.vocabularies.catalog import Catalog
from tokenry.registry.vocabularies.snapshot import announce_change


class Models:
    def __init__(self, database: Database, catalog: Catalog) -> None:
        self._database = database
        self._catalog = catalog

    def resolve(self, name: str, provider: str | None = None) -> Model:
        return resolve_model(name, provider, self.entries())

    def entries(self) -> OwnModels:
        """Return every entry, with no SQL. The mapping never changes, and can be pickled."""
        return self._catalog.snapshot().models

    def get(self, name: str) -> RegistryModel:
        if entry := self._catalog.refresh().models.get(name.lower()):
            return entry
        raise _no_entry(name)

    def put(
        self, name: str, entry: ModelEntry, by: str | None = None, *, dry_run: bool = False
    ) -> RegistryModel:
        """Create an entry, or replace the whole of one."""
        require_unscoped("The registry's models serve")
        name = entry_name(name)
        self._check(name, entry)
        with self._database.write(dry_run=dry_run) as session:
            row = StoredModel(
                name=name, entry=to_json(entry), created_at=session.now, created_by=by
            )
            announce_change(session, session.merge(row))
        self._catalog.catch_up()
        return RegistryModel.of(row, **vars(entry))

    def delete(self, name: str) -> None:
        require_unscoped("The registry's models serve")
        with self._database.write() as session:
            row = session.get(StoredModel, entry_name(name))
            if row is None or row.entry is None:
                raise _no_entry(name)
            row.entry = None
            announce_change(session, row)
        self._catalog.catch_up()

    def _check(self, name: str, entry: ModelEntry) -> None:
        """Refuse an entry that refers to what does not exist."""
        if entry.vocabulary is not None:
            self._catalog.find(entry.vocabulary)
        like = resolve_model(entry.like or name)
        if entry.like and not (like.listing or like.identity):
            error = like.missing_price(date.today())
            raise InvalidInput("unknown_model", error.detail, "/like", **error.parameters)
        is_pattern = name.endswith("*") and not entry.like
        if entry.discount and not (entry.prices or like.listing or is_pattern):
            detail = "There is no price to take this off. Send `prices`, or a `like` that has them."
            raise InvalidInput("no_token_price", detail, "/discount")


def _no_entry(name: str) -> NotFound:
    return NotFound(
        "unknown_model",
        f"The registry has no model named {quoted(name)}. GET /models searches all that are known.",
    )
