"""`client.bigram_models`."""

from collections.abc import Iterator
from typing import Any

from tokenry.client.jobs import Job, submit
from tokenry.client.transport import Transport, path_of
from tokenry.contract.bigrams import BigramModel, Forecast


class BigramModels:
    """Models that predict the next token from the one before it, as `client.bigram_models`."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def fit(
        self, name: str, vocabulary: str, corpus: str, *, idempotency_key: str | None = None
    ) -> Job:
        """Start a job that counts which token follows which in a stored corpus.

        >>> job = client.bigram_models.fit("next-token", "demo", corpus="demo").wait()
        >>> client.bigram_models.predict("next-token", "low", top=1).predictions[0].text
        ' '
        """
        body = {"name": name, "vocabulary": vocabulary, "corpus": corpus}
        return submit(self._transport, "/bigram-models", body, idempotency_key)

    def predict(self, name: str, prefix: str, **options: Any) -> Forecast:
        """Return the `top` most likely tokens to follow the last token of `prefix`."""
        path = path_of("/bigram-models/{}/predict", name)
        return self._transport.post(Forecast, path, prefix=prefix, **options)

    def get(self, name: str) -> BigramModel:
        """Describe a model."""
        return self._transport.get(BigramModel, path_of("/bigram-models/{}", name))

    def list(self, *, vocabulary: str | None = None) -> Iterator[BigramModel]:
        """Iterate over all models, or over those fitted with one vocabulary."""
        return self._transport.items(BigramModel, "/bigram-models", vocabulary=vocabulary)

    def delete(self, name: str) -> None:
        """Delete a model. Its vocabulary and corpus are kept."""
        self._transport.delete(path_of("/bigram-models/{}", name))
