"""Explaining, comparing and evaluating."""

from collections.abc import Sequence
from typing import Any

from tokenry.client.jobs import Job, submit
from tokenry.client.methods.base import Methods
from tokenry.contract.evaluations import Comparison
from tokenry.contract.inspection import Explanation


class AnalysisMethods(Methods):
    def explain(self, vocabulary: str, text: str, **options: Any) -> Explanation:
        """Show how a text is encoded: its pieces, each merge applied, and the final tokens.

        >>> [step.token.text for step in client.explain("demo", "lower").steps]
        ['lo', 'low']
        """
        return self._ask(Explanation, "/explain", vocabulary, text=text, **options)

    def compare(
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
        return self._transport.post(
            Comparison, "/compare", vocabularies=vocabularies, **sample, **options
        )

    def evaluate(
        self,
        vocabularies: Sequence[str],
        corpus: str | Sequence[str],
        *,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Job:
        """Start a job that compares vocabularies on a stored corpus, or on a list of them.

        With `sizes`, each result has a `curve`: its tokens when cut down to each of those sizes.

        >>> job = client.evaluate(["demo"], corpus="demo", sizes=[258, 259]).wait()
        >>> [point["token_count"] for point in job.result["results"][0]["curve"]]
        [17, 13]
        """
        corpora = {"corpus" if isinstance(corpus, str) else "corpora": corpus}
        body = {"vocabularies": vocabularies, **corpora, **options}
        return submit(self._transport, "/evaluations", body, idempotency_key)
