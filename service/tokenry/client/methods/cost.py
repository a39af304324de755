"""Cost estimates, comparisons of models, and reports of what was spent."""

from collections.abc import Sequence
from typing import Any

from tokenry.client.methods.base import Methods
from tokenry.client.uploads import OnProgress, Source, Upload
from tokenry.contract.cost import CostComparison, CostEstimate, CostReport


class CostMethods(Methods):
    def estimate_cost(self, vocabulary: str | None = None, **options: Any) -> CostEstimate:
        """Estimate what one request costs in each language.

        Describe the request by `input_tokens`, a `text` or `translations`. With a `model` and no
        `vocabulary`, the premiums are that model's own.

        >>> estimate = client.estimate_cost(model="gpt-4o", input_tokens=1000, languages=["hi"])
        >>> [(each.name, each.input_tokens) for each in estimate.languages]
        [('English', 1000), ('Hindi', 1574)]
        """
        path = "/cost-estimate"
        return self._transport.post(CostEstimate, path, vocabulary=vocabulary, **options)

    def compare_costs(self, models: Sequence[str], **options: Any) -> CostComparison:
        """Price the same content with each model, and find the cheapest in each language.

        Token counts are in the first model's tokens. `cheapest` is None for a language where the
        models' ranges overlap, or the cheapest is not known to fit.

        >>> models = ["gpt-5", "claude-haiku-4-5"]
        >>> client.compare_costs(models, input_tokens=1000, languages=["hi"]).cheapest
        {'eng_Latn': 'claude-haiku-4-5', 'hin_Deva': 'gpt-5'}
        """
        return self._transport.post(CostComparison, "/cost-comparison", models=models, **options)

    def report_costs(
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
        return upload.send(self._transport, CostReport, "/cost-reports", query=query | options)
