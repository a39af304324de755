"""Everything that is stored: corpora, vocabularies, datasets, jobs, models and keys."""

import logging

from sqlalchemy import select

from tokenry.cache import Cache
from tokenry.errors import TokenryError
from tokenry.object_store import Storage
from tokenry.registry.audit import Audit
from tokenry.registry.bigrams import BigramModels
from tokenry.registry.corpora.links import Links
from tokenry.registry.corpora.overlap import Overlap
from tokenry.registry.corpora.store import Corpora
from tokenry.registry.corpora.texts import Texts
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Installation
from tokenry.registry.datasets.store import Datasets
from tokenry.registry.jobs.broker import Broker
from tokenry.registry.jobs.store import Jobs
from tokenry.registry.jobs.tasks import Tasks
from tokenry.registry.jobs.training import Trainings
from tokenry.registry.keys import Keys
from tokenry.registry.models import Models
from tokenry.registry.vocabularies.aliases import Aliases
from tokenry.registry.vocabularies.catalog import Catalog
from tokenry.registry.vocabularies.ledgers import Ledgers
from tokenry.registry.vocabularies.store import Vocabularies
from tokenry.settings import Settings

log = logging.getLogger(__name__)


class Registry:
    """Each process has one, which its threads share. Creating it opens no connection."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.broker = Broker(settings)
        self.cache = Cache(settings.vocabulary_cache_bytes)
        self.catalog = Catalog(self.database, self.cache, settings)
        self.corpora = Corpora(self.database, settings)
        self.storage = Storage(settings)
        self.texts = Texts(self.database, settings, self.storage)
        self.overlap = Overlap(self.database)
        self.vocabularies = Vocabularies(self.database, self.catalog, self.cache)
        self.aliases = Aliases(self.database, self.catalog)
        self.ledgers = Ledgers(self.database, self.cache)
        self.bigram_models = BigramModels(self.database, self.cache)
        self.keys = Keys(self.database, self.catalog, settings)
        self.audit = Audit(self.database)
        self.models = Models(self.database, self.catalog)
        self.jobs = Jobs(self.database, self.catalog, self.broker, settings)
        self.tasks = Tasks(self.database, settings)
        self.training = Trainings(
            self.corpora, self.catalog, self.vocabularies, self.ledgers, self.jobs, settings
        )
        self.links = Links(self.database, self.storage, self.jobs)
        self.datasets = Datasets(
            self.database, self.storage, self.catalog, self.jobs, self.broker, settings
        )

    def start(self) -> None:
        """Connect and load the snapshot ahead of the first request. A failure is retried later."""
        self.broker.is_reachable()
        try:
            self.keys.install_admin_key()
            self.catalog.snapshot()
        except TokenryError as error:
            log.warning("Starting without the database: %s", error)

    def check(self) -> None:
        """Raises `Unavailable` unless the database answers and has its tables."""
        with self.database.quick_work(), self.database.read() as session:
            session.execute(select(Installation.generation)).one()

    def close(self) -> None:
        self.catalog.close()
        self.broker.close()
        self.database.close()
