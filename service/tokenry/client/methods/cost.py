"""Cost estimates, comparisons of models, reports of what was spent, and model prices."""

import datetime
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Literal, TypedDict, Unpack

from tokenry.client.methods.base import Methods
from tokenry.client.results.cost import CostComparison, CostEstimate, CostReport
from tokenry.client.uploads import OnProgress, Source, Upload

Processing = Literal["standard", "batch"]


class WorkloadOptions(TypedDict, total=False):
    translations: Mapping[str, str]
    text: str
    input_tokens: int
    language: str
    corpus: str
    languages: Sequence[str]
    output_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    fixed_tokens: int
    fixed_cached_tokens: int
    fixed_cache_write_tokens: int
    requests: float | Mapping[str, float]
    provider: str
    processing: Processing
    date: datetime.date | str
    context_window: int


class CostOptions(WorkloadOptions, total=False):
    model: str
    family: str
    price: Mapping[str, str | Decimal | float]


class ReportOptions(TypedDict, total=False):
    model: str
    provider: str
    processing: Processing
    charset: str


class CostMethods(Methods):
    def estimate_cost(
        self, vocabulary: str | None = None, **options: Unpack[CostOptions]
    ) -> CostEstimate:
        """Estimate what one request costs in each language.

        Describe the request by `input_tokens`, a `text` or `translations`. With a `model` and no
        `vocabulary`, the premiums are that model's own. Read `warnings` before using the figures.

        >>> estimate = client.estimate_cost(model="gpt-4o", input_tokens=1000, languages=["hi"])
        >>> [(each.name, each.input_tokens) for each in estimate.languages]
        [('English', 1000), ('Hindi', 1574)]
        """
        path = "/cost-estimate"
        return self._transport.post(CostEstimate, path, vocabulary=vocabulary, **options)

    def compare_costs(
        self,
        models: Sequence[str],
        *,
        families: Mapping[str, str] | None = None,
        **options: Unpack[WorkloadOptions],
    ) -> CostComparison:
        """Price the same content with each model, and find the cheapest in each language.

        Token counts are in the first model's tokens. `families` gives the vocabulary family to
        assume for a model whose own is not known.

        >>> models = ["gpt-5", "claude-haiku-4-5"]
        >>> client.compare_costs(models, input_tokens=1000, languages=["hi"]).cheapest
        {'eng_Latn': 'claude-haiku-4-5', 'hin_Deva': 'gpt-5'}
        """
        return self._transport.post(
            CostComparison, "/cost-comparison", models=models, families=families, **options
        )

    def report_costs(
        self,
        *files: Source,
        group_by: str | Sequence[str] = "model",
        on_progress: OnProgress | None = None,
        **options: Unpack[ReportOptions],
    ) -> CostReport:
        """Total what the requests in logs cost. The logs are paths or binary files.

        `model`, `provider` and `processing` apply to the records that state none. Records that
        cannot be priced are in `unpriced`, and not in the totals.

        >>> import io
        >>> log = io.BytesIO(b"model,input_tokens,output_tokens\\ngpt-4o,1000,100\\n")
        >>> client.report_costs(log).total_cost
        Decimal('0.0035')
        """
        query = {"group_by": group_by if isinstance(group_by, str) else ",".join(group_by)}
        upload = Upload(files, on_progress)
        return upload.send(self._transport, CostReport, "/cost-reports", query=query | options)
