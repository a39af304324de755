"""Training a vocabulary."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokenry.client.jobs import Job, submit
from tokenry.client.methods.base import Methods
from tokenry.contract.inspection import TrainingPreview


class TrainingMethods(Methods):
    def train(self, name: str, *, idempotency_key: str | None = None, **options: Any) -> Job:
        """Start training the next version of `name`, on `corpora` or on `documents`.

        docs/training.md describes the options. Wait for the job that this returns.

        >>> job = client.train("small", documents=["low lower"], eos_token="</s>")
        >>> job.wait().result["vocabulary"]
        'small@1'
        """
        return submit(self._transport, "/vocabularies", {"name": name, **options}, idempotency_key)

    def preview(
        self,
        documents: Sequence[str | Mapping[str, Any]],
        **options: Any,
    ) -> TrainingPreview:
        """Train on a small text at once, and store nothing.

        >>> [row.token.text for row in client.preview(["low low low lower"], max_merges=2).merges]
        ['lo', 'low']
        """
        return self._transport.post(TrainingPreview, "/preview", documents=documents, **options)
