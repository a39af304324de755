"""The client: a method for each thing that the server does."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tokenry.client.audit import Audit
from tokenry.client.bigrams import BigramModels
from tokenry.client.corpora import Corpora
from tokenry.client.datasets import Datasets
from tokenry.client.jobs import Jobs
from tokenry.client.keys import Keys
from tokenry.client.methods.analysis import AnalysisMethods
from tokenry.client.methods.cost import CostMethods
from tokenry.client.methods.cutting import CuttingMethods
from tokenry.client.methods.tokenizing import TokenizingMethods
from tokenry.client.methods.training import TrainingMethods
from tokenry.client.models import Models
from tokenry.client.requests import Requests
from tokenry.client.transport import DEFAULT_URL, Transport
from tokenry.client.vocabularies import Vocabularies

if TYPE_CHECKING:
    from tokenry.client.tokenizer import Tokenizer


class Client(TokenizingMethods, CuttingMethods, CostMethods, TrainingMethods, AnalysisMethods):
    """A connection to a tokenry server. Threads may share it, and it survives a fork.

    `url`, `api_key` and `cache_dir` default to TOKENRY_URL, TOKENRY_API_KEY and TOKENRY_CACHE_DIR.
    `timeout` is the longest silence in seconds, and `retries` the most repeats of one request.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = 120,
        retries: int = 3,
        cache_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        url = url or os.environ.get("TOKENRY_URL") or DEFAULT_URL
        api_key = os.environ.get("TOKENRY_API_KEY", "") if api_key is None else api_key
        self._transport = transport = Transport.to(url, api_key, timeout, retries)
        self._cache_dir = cache_dir
        self.url = transport.url
        self.corpora = Corpora(transport)
        self.vocabularies = Vocabularies(transport)
        self.datasets = Datasets(transport)
        self.jobs = Jobs(transport)
        self.bigram_models = BigramModels(transport)
        self.keys = Keys(transport)
        self.audit = Audit(transport)
        self.models = Models(transport)
        self.requests = Requests(transport)

    def __repr__(self) -> str:
        return f"<tokenry.Client {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.connections.close()

    def tokenizer(self, vocabulary: str, *, threads: int = 0) -> "Tokenizer":
        """The vocabulary in this process. A batch or a long text uses `threads`, or all cores."""
        # These load both engines, which a caller of the routes alone never needs.
        from tokenry.client.cache import Cache, default_folder
        from tokenry.client.tokenizer import Tokenizer

        folder = Path(self._cache_dir).expanduser() if self._cache_dir else default_folder()
        return Tokenizer(*Cache(self._transport, folder).fetch(vocabulary), threads)
