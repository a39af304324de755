from collections.abc import Iterator

from tokenry.client.jobs import Job, submit
from tokenry.client.results.analysis import BigramModel, Forecast
from tokenry.client.transport import Transport, path_of


class BigramModels:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def fit(
        self, name: str, vocabulary: str, corpus: str, *, idempotency_key: str | None = None
    ) -> Job:
        body = {"name": name, "vocabulary": vocabulary, "corpus": corpus}
        return submit(self._transport, "/bigram-models", body, idempotency_key)

    def predict(self, name: str, prefix: str, *, top: int | None = None) -> Forecast:
        path = path_of("/bigram-models/{}/predict", name)
        return self._transport.post(Forecast, path, prefix=prefix, top=top)

    def get(self, name: str) -> BigramModel:
        return self._transport.get(BigramModel, path_of("/bigram-models/{}", name))

    def list(self, *, vocabulary: str | None = None) -> Iterator[BigramModel]:
        return self._transport.items(BigramModel, "/bigram-models", vocabulary=vocabulary)

    def delete(self, name: str) -> None:
        self._transport.delete(path_of("/bigram-models/{}", name))
