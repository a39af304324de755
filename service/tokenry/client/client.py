"""A method for each thing that the server does. `blocking` makes `Client` of these."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import tokenry
from tokenry.client.audit import Audit
from tokenry.client.bigrams import BigramModels
from tokenry.client.corpora import Corpora
from tokenry.client.datasets import Datasets
from tokenry.client.jobs import AsyncJob, Jobs, submit
from tokenry.client.keys import Keys
from tokenry.client.models import Models
from tokenry.client.requests import Requests
from tokenry.client.transport import DEFAULT_URL, Transport
from tokenry.client.uploads import OnProgress, Source, Upload
from tokenry.client.vocabularies import Vocabularies
from tokenry.client.waiting import OnEventLoop, Waiting
from tokenry.contract.chunking import ChunkedBatch, ChunkRequest, Chunks, Truncated, TruncateRequest
from tokenry.contract.cost import (
    CostComparison,
    CostComparisonRequest,
    CostEstimate,
    CostReport,
    EstimateRequest,
    ReportQuery,
)
from tokenry.contract.evaluations import CompareRequest, Comparison, EvaluationRequest
from tokenry.contract.inspection import ExplainRequest, Explanation, TrainingPreview
from tokenry.contract.keywords import takes
from tokenry.contract.tokenizing import (
    Count,
    CountRequest,
    Decoded,
    DecodedBatch,
    DecodeRequest,
    Encoded,
    EncodedBatch,
    EncodedChat,
    EncodeRequest,
)
from tokenry.contract.training import PreviewRequest, TrainingRequest

Result = TypeVar("Result")
Ids = Sequence[int] | memoryview


class AsyncClient:
    """`Client` for asyncio: await each method, and go through each list with `async for`."""

    _waiting: Callable[[], Waiting] = OnEventLoop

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
        transport = Transport.to(url, api_key, timeout, retries, self._waiting())
        self._transport = transport
        self._cache_dir = cache_dir
        self.url: str = transport.url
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
        return f"<tokenry.AsyncClient {self.url}>"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """End the idle connections. A later request opens a new one."""
        self._transport.pool.close()

    async def tokenizer(self, vocabulary: str, *, threads: int = 0) -> "tokenry.Tokenizer":
        """The vocabulary in this process. A batch or a long text uses `threads`, or all cores."""
        tokenizer_class = tokenry.Tokenizer  # which the light distribution refuses to give
        from tokenry.client.tokenizer import Cache, default_folder

        folder = Path(self._cache_dir).expanduser() if self._cache_dir else default_folder()
        pinned, document = await Cache(self._transport, folder).fetch(vocabulary)
        return await self._transport.waiting.run(tokenizer_class, pinned, document, threads)

    @takes(EncodeRequest)
    async def encode(self, vocabulary: str, text: str, **options: Any) -> Encoded:
        """Turn a text into ids. With `details`, `tokens` gives each one's spelling and offsets.

        The text of a special token, such as `<|endoftext|>`, is ordinary text unless
        `parse_special` is true. `add_special` adds the vocabulary's BOS and EOS.

        `heal` leaves out the final tokens that more text could change. `remainder` is then their
        text, and `allowed_ids` are the tokens that may come next.

        >>> encoded = client.encode("demo", "lower")
        >>> client.decode("demo", encoded.ids).text
        'lower'
        """
        return await self._ask(Encoded, "/encode", vocabulary, text=text, **options)

    @takes(EncodeRequest)
    async def encode_batch(
        self, vocabulary: str, texts: Sequence[str], **options: Any
    ) -> EncodedBatch:
        """Encode several texts in one request. `results` has one entry for each, in order."""
        return await self._ask(EncodedBatch, "/encode", vocabulary, texts=texts, **options)

    @takes(EncodeRequest, without=("details", "offsets"))
    async def encode_messages(
        self, vocabulary: str, messages: Sequence[Mapping[str, Any]], **options: Any
    ) -> EncodedChat:
        """Return the ids of the prompt that the vocabulary's chat template makes of a chat.

        No message can write a special token or be left out, unless `parse_special` is true.
        With `assistant_mask`, the answer marks the ids that the model would have generated, and
        `message_spans` says which ids each message has.
        """
        return await self._ask(EncodedChat, "/encode", vocabulary, messages=messages, **options)

    @takes(DecodeRequest)
    async def decode(self, vocabulary: str, ids: Ids, **options: Any) -> Decoded:
        """Turn ids into text. If they hold only part of a character, `hex` has the exact bytes.

        For a stream, `start` gives only the text that `ids[start:]` add. The next call's `start` is
        `len(ids) - pending`, and the last call sets `final`.

        >>> client.decode("demo", client.encode("demo", "low").ids).text
        'low'
        """
        return await self._ask(Decoded, "/decode", vocabulary, ids=ids, **options)

    @takes(DecodeRequest, without=("final",))
    async def decode_batch(
        self, vocabulary: str, batch: Sequence[Ids], **options: Any
    ) -> DecodedBatch:
        """Decode several lists of ids in one request."""
        return await self._ask(DecodedBatch, "/decode", vocabulary, batch=batch, **options)

    @takes(CountRequest)
    async def count(self, vocabulary: str, text: str, **options: Any) -> Count:
        """Count a text's tokens, without receiving their ids.

        >>> client.count("demo", "lower").count == len(client.encode("demo", "lower").ids)
        True
        """
        return await self._ask(Count, "/token-count", vocabulary, text=text, **options)

    @takes(CountRequest)
    async def count_batch(self, vocabulary: str, texts: Sequence[str], **options: Any) -> Count:
        """Count several texts in one request. `counts` has each one's, and `count` their sum."""
        return await self._ask(Count, "/token-count", vocabulary, texts=texts, **options)

    @takes(CountRequest)
    async def count_messages(
        self, vocabulary: str, messages: Sequence[Mapping[str, Any]], **options: Any
    ) -> Count:
        """Count the prompt that the vocabulary's chat template makes of a chat.

        For a model of OpenAI, Anthropic or Google, use `client.requests.count`.
        """
        return await self._ask(Count, "/token-count", vocabulary, messages=messages, **options)

    @takes(TruncateRequest)
    async def truncate(
        self, vocabulary: str, text: str, max_tokens: int, **options: Any
    ) -> Truncated:
        """Keep as much of the text's start, or with `keep="end"` its end, as fits in `max_tokens`.

        The vocabulary's BOS and EOS count too, unless `add_special` is false.

        >>> client.truncate("demo", "low lower", 5).text
        'low low'
        """
        return await self._ask(
            Truncated, "/truncate", vocabulary, text=text, max_tokens=max_tokens, **options
        )

    @takes(ChunkRequest)
    async def chunk(self, vocabulary: str, text: str, max_tokens: int, **options: Any) -> Chunks:
        """Cut the text into chunks of at most `max_tokens`, with the vocabulary's BOS and EOS.

        Each repeats at most `overlap` tokens of the one before. With `structure="markdown"`, or
        `structure="code"` and a `language`, cuts follow the document and chunks have a `path`.

        >>> [chunk.text for chunk in client.chunk("demo", "low low. low", 7).chunks]
        ['low low. ', 'low']
        """
        return await self._ask(
            Chunks, "/chunk", vocabulary, text=text, max_tokens=max_tokens, **options
        )

    @takes(ChunkRequest)
    async def chunk_batch(
        self, vocabulary: str, texts: Sequence[str], max_tokens: int, **options: Any
    ) -> ChunkedBatch:
        """Cut each text as `chunk` does, in one request. `results` is in the texts' order."""
        return await self._ask(
            ChunkedBatch, "/chunk", vocabulary, texts=texts, max_tokens=max_tokens, **options
        )

    @takes(TrainingRequest)
    async def train(
        self, name: str, *, idempotency_key: str | None = None, **options: Any
    ) -> AsyncJob:
        """Start training the next version of `name`, on `corpora` or on `documents`.

        docs/reference/training-options.md lists the options. Wait for the job that this returns.

        >>> job = client.train("small", documents=["low lower"], eos_token="</s>")
        >>> job.wait().result["vocabulary"]
        'small@1'
        """
        return await submit(
            self._transport, "/vocabularies", {"name": name, **options}, idempotency_key
        )

    @takes(PreviewRequest)
    async def preview(
        self,
        documents: Sequence[str | Mapping[str, Any]],
        **options: Any,
    ) -> TrainingPreview:
        """Train on a small text at once, and store nothing.

        >>> [row.token.text for row in client.preview(["low low low lower"], max_merges=2).merges]
        ['lo', 'low']
        """
        return await self._transport.post(
            TrainingPreview, "/preview", documents=documents, **options
        )

    @takes(ExplainRequest)
    async def explain(self, vocabulary: str, text: str, **options: Any) -> Explanation:
        """Show how a text is encoded: its pieces, each merge applied, and the final tokens.

        >>> [step.token.text for step in client.explain("demo", "lower").steps]
        ['lo', 'low']
        """
        return await self._ask(Explanation, "/explain", vocabulary, text=text, **options)

    @takes(CompareRequest)
    async def compare(
        self,
        vocabularies: Sequence[str],
        text: str | Sequence[str],
        **options: Any,
    ) -> Comparison:
        """Measure several vocabularies on a sample of text, and recommend one.

        A vocabulary is recommended only if its `coverage` of the sample is at least `min_coverage`,
        and never over one that keeps more of the text. In a tie, `tied` lists the equals.
        `details` adds Rényi efficiency, crossing and unreachable tokens, and how numbers are cut.

        >>> [each.token_count for each in client.compare(["demo"], "low lower").results]
        [5]
        """
        sample = {"text" if isinstance(text, str) else "texts": text}
        return await self._transport.post(
            Comparison, "/compare", vocabularies=vocabularies, **sample, **options
        )

    @takes(EvaluationRequest)
    async def evaluate(
        self,
        vocabularies: Sequence[str],
        corpus: str | Sequence[str],
        *,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> AsyncJob:
        """Start a job that compares vocabularies on a stored corpus, or on a list of them.

        With `sizes`, each result has a `curve`: its tokens when cut down to each of those sizes.

        >>> job = client.evaluate(["demo"], corpus="demo", sizes=[258, 259]).wait()
        >>> [point["token_count"] for point in job.result["results"][0]["curve"]]
        [17, 13]
        """
        corpora = {"corpus" if isinstance(corpus, str) else "corpora": corpus}
        body = {"vocabularies": vocabularies, **corpora, **options}
        return await submit(self._transport, "/evaluations", body, idempotency_key)

    @takes(EstimateRequest)
    async def estimate_cost(self, vocabulary: str | None = None, **options: Any) -> CostEstimate:
        """Estimate what one request costs in each language.

        Describe the request by `input_tokens`, a `text` or `translations`. With a `model` and no
        `vocabulary`, the premiums are that model's own.

        >>> estimate = client.estimate_cost(model="gpt-4o", input_tokens=1000, languages=["hi"])
        >>> [(each.name, each.input_tokens) for each in estimate.languages]
        [('English', 1000), ('Hindi', 1574)]
        """
        path = "/cost-estimate"
        return await self._transport.post(CostEstimate, path, vocabulary=vocabulary, **options)

    @takes(CostComparisonRequest)
    async def compare_costs(self, models: Sequence[str], **options: Any) -> CostComparison:
        """Price the same content with each model, and find the cheapest in each language.

        Token counts are in the first model's tokens. `cheapest` is None for a language where the
        models' ranges overlap, or the cheapest is not known to fit.

        >>> models = ["gpt-5", "claude-haiku-4-5"]
        >>> client.compare_costs(models, input_tokens=1000, languages=["hi"]).cheapest
        {'eng_Latn': 'claude-haiku-4-5', 'hin_Deva': 'gpt-5'}
        """
        return await self._transport.post(
            CostComparison, "/cost-comparison", models=models, **options
        )

    @takes(ReportQuery)
    async def report_costs(
        self,
        *files: Source,
        group_by: str | Sequence[str] = "model",
        on_progress: OnProgress | None = None,
        **options: Any,
    ) -> CostReport:
        """Total what the requests in logs cost. The logs are paths or binary files.

        `model`, `provider`, `processing` and `date` apply to the records that state none. Records
        that cannot be priced wholly are in `unpriced`, and not in the totals.

        >>> import io
        >>> log = io.BytesIO(b"model,input_tokens,output_tokens\\ngpt-4o,1000,100\\n")
        >>> client.report_costs(log).total_cost
        Decimal('0.0035')
        """
        query = {"group_by": group_by if isinstance(group_by, str) else ",".join(group_by)}
        upload = Upload(files, on_progress)
        return await upload.send(
            self._transport, CostReport, "/cost-reports", query=query | options
        )

    async def _ask(self, kind: type[Result], path: str, vocabulary: str, **body: object) -> Result:
        return await self._transport.post(kind, path, vocabulary=vocabulary, **body)
