"""The client: a method for each thing that the server does."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeVar, Unpack

from tokenry.client.bigrams import BigramModels
from tokenry.client.corpora import Corpora
from tokenry.client.jobs import Job, Jobs, submit
from tokenry.client.keys import Keys
from tokenry.client.options import (
    ChatOptions,
    CostOptions,
    Documents,
    EvaluationOptions,
    Json,
    SpecialOptions,
    TrainingOptions,
    VocabularyOptions,
)
from tokenry.client.results.analysis import Comparison, Explanation, TrainingPreview
from tokenry.client.results.cost import CostEstimate, PricedModel
from tokenry.client.results.tokenizing import (
    Chunks,
    Count,
    Decoded,
    DecodedBatch,
    Encoded,
    EncodedBatch,
    Truncation,
)
from tokenry.client.transport import DEFAULT_URL, Transport
from tokenry.client.vocabularies import Vocabularies

if TYPE_CHECKING:
    from tokenry.client.tokenizer import Tokenizer

Result = TypeVar("Result")
Ids = Sequence[int] | memoryview


class Client:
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
        self.jobs = Jobs(transport)
        self.bigram_models = BigramModels(transport)
        self.keys = Keys(transport)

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

    def train(
        self, name: str, *, idempotency_key: str | None = None, **options: Unpack[TrainingOptions]
    ) -> Job:
        """Start training the next version of `name`, on `corpora` or on `documents`."""
        return submit(self._transport, "/vocabularies", {"name": name, **options}, idempotency_key)

    def encode(
        self,
        vocabulary: str,
        text: str,
        *,
        details: bool = False,
        **special: Unpack[SpecialOptions],
    ) -> Encoded:
        return self._ask(Encoded, "/encode", vocabulary, text=text, details=details, **special)

    def encode_batch(
        self,
        vocabulary: str,
        texts: Sequence[str],
        *,
        details: bool = False,
        **special: Unpack[SpecialOptions],
    ) -> EncodedBatch:
        return self._ask(
            EncodedBatch, "/encode", vocabulary, texts=texts, details=details, **special
        )

    def decode(self, vocabulary: str, ids: Ids, *, skip_special: bool = False) -> Decoded:
        return self._ask(Decoded, "/decode", vocabulary, ids=ids, skip_special=skip_special)

    def decode_batch(
        self, vocabulary: str, batch: Sequence[Ids], *, skip_special: bool = False
    ) -> DecodedBatch:
        return self._ask(
            DecodedBatch, "/decode", vocabulary, batch=batch, skip_special=skip_special
        )

    def count(self, vocabulary: str, text: str, **special: Unpack[SpecialOptions]) -> Count:
        return self._ask(Count, "/token-count", vocabulary, text=text, **special)

    def count_batch(
        self, vocabulary: str, texts: Sequence[str], **special: Unpack[SpecialOptions]
    ) -> Count:
        return self._ask(Count, "/token-count", vocabulary, texts=texts, **special)

    def count_messages(
        self, vocabulary: str, messages: Sequence[Json], **options: Unpack[ChatOptions]
    ) -> Count:
        """What the model would receive, by the vocabulary's own chat template."""
        return self._ask(Count, "/token-count", vocabulary, messages=messages, **options)

    def truncate(
        self,
        vocabulary: str,
        text: str,
        max_tokens: int,
        *,
        keep: Literal["start", "end"] = "start",
        **special: Unpack[SpecialOptions],
    ) -> Truncation:
        body = {"text": text, "max_tokens": max_tokens, "keep": keep, **special}
        return self._ask(Truncation, "/truncate", vocabulary, **body)

    def chunk(
        self,
        vocabulary: str,
        text: str,
        max_tokens: int,
        *,
        overlap: int = 0,
        **special: Unpack[SpecialOptions],
    ) -> Chunks:
        body = {"text": text, "max_tokens": max_tokens, "overlap": overlap, **special}
        return self._ask(Chunks, "/chunk", vocabulary, **body)

    def estimate_cost(self, vocabulary: str, **options: Unpack[CostOptions]) -> CostEstimate:
        """What each language costs, from `translations`, a `text` or `input_tokens`."""
        return self._ask(CostEstimate, "/cost-estimate", vocabulary, **options)

    def models(self, search: str = "", *, provider: str | None = None) -> Iterator[PricedModel]:
        """The models whose prices `estimate_cost` knows."""
        return self._transport.items(PricedModel, "/models", search=search, provider=provider)

    def explain(self, vocabulary: str, text: str, *, parse_special: bool = False) -> Explanation:
        return self._ask(
            Explanation, "/explain", vocabulary, text=text, parse_special=parse_special
        )

    def preview(
        self,
        documents: Documents,
        *,
        probe: str | None = None,
        **options: Unpack[VocabularyOptions],
    ) -> TrainingPreview:
        """Train on a small text at once, and store nothing."""
        return self._transport.post(
            TrainingPreview, "/preview", documents=documents, probe=probe, **options
        )

    def compare(
        self,
        vocabularies: Sequence[str],
        text: str | Sequence[str],
        *,
        min_coverage: float | None = None,
    ) -> Comparison:
        sample = {"text" if isinstance(text, str) else "texts": text}
        return self._transport.post(
            Comparison, "/compare", vocabularies=vocabularies, min_coverage=min_coverage, **sample
        )

    def evaluate(
        self,
        vocabularies: Sequence[str],
        corpus: str,
        *,
        idempotency_key: str | None = None,
        **options: Unpack[EvaluationOptions],
    ) -> Job:
        """Start comparing vocabularies on a stored corpus."""
        body = {"vocabularies": vocabularies, "corpus": corpus, **options}
        return submit(self._transport, "/evaluations", body, idempotency_key)

    def _ask(self, kind: type[Result], path: str, vocabulary: str, **body: object) -> Result:
        return self._transport.post(kind, path, vocabulary=vocabulary, **body)
