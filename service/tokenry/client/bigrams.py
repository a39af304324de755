"""`client.bigram_models`."""

from collections.abc import AsyncIterator
from typing import Any

from tokenry.client.jobs import AsyncJob, submit
from tokenry.client.transport import Resource, path_of
from tokenry.contract.bigrams import BigramModel, BigramModelQuery, Forecast, PredictRequest
from tokenry.contract.keywords import takes


class BigramModels(Resource):
    """Models that predict the next token from the one before it, as `client.bigram_models`."""

    async def fit(
        self, name: str, vocabulary: str, corpus: str, *, idempotency_key: str | None = None
    ) -> AsyncJob:
        """Start a job that counts which token follows which in a stored corpus.

        >>> job = client.bigram_models.fit("next-token", "demo", corpus="demo").wait()
        >>> client.bigram_models.predict("next-token", "low", top=1).predictions[0].text
        ' '
        """
        body = {"name": name, "vocabulary": vocabulary, "corpus": corpus}
        return await submit(self._transport, "/bigram-models", body, idempotency_key)

    @takes(PredictRequest)
    async def predict(self, name: str, prefix: str, **options: Any) -> Forecast:
        """Return the `top` most likely tokens to follow the last token of `prefix`."""
        path = path_of("/bigram-models/{}/predict", name)
        return await self._transport.post(Forecast, path, prefix=prefix, **options)

    async def get(self, name: str) -> BigramModel:
        """Describe a model."""
        return await self._transport.get(BigramModel, path_of("/bigram-models/{}", name))

    @takes(BigramModelQuery)
    def list(self, **filters: Any) -> AsyncIterator[BigramModel]:
        """Iterate over all models, or over those fitted with one vocabulary."""
        return self._transport.items(BigramModel, "/bigram-models", **filters)

    async def delete(self, name: str) -> None:
        """Delete a model. Its vocabulary and corpus are kept."""
        await self._transport.delete(path_of("/bigram-models/{}", name))
