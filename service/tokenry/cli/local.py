"""The client's tokenizing methods for a vocabulary that is a path, answered with no server."""

from typing import Any

from tokenry.contract.tokenizing import Count, Decoded, Encoded, EncodedChat, EncodeRequest
from tokenry.library.options import checked
from tokenry.library.tokenizer import Tokenizer
from tokenry.tokenizer.engines.offsets import placed_tokens
from tokenry.tokenizer.generation.healing import heal


class LocalClient:
    """Each method takes the path again, as the client's takes a reference."""

    def __init__(self, path: str) -> None:
        self._tokenizer = tokenizer = Tokenizer.from_file(path)
        self._provenance: Any = {"vocabulary": tokenizer.vocabulary, "digest": tokenizer.digest}

    def tokenizer(self, path: str) -> Tokenizer:
        return self._tokenizer

    def encode(self, path: str, text: str, **options: Any) -> Encoded:
        request = checked(EncodeRequest, {"vocabulary": path, "text": text, **options})
        special: Any = {"parse_special": request.parse_special, "add_special": request.add_special}
        if not (request.heal or request.details):
            ids = self._tokenizer.encode(text, **special)
            return Encoded(**self._provenance, ids=ids, count=len(ids))
        engine = self._tokenizer._engine
        members: dict[str, Any] = {}
        if request.heal:
            members = heal(engine, text, **special)._asdict()
        spans = members.pop("spans", None) or engine.encode_spans(text, **special)
        if request.details:
            members["tokens"] = placed_tokens(engine, text, spans, request.offsets)
        return Encoded(**self._provenance, **members, ids=spans.ids.tolist(), count=len(spans.ids))

    def encode_messages(self, path: str, **request: Any) -> EncodedChat:
        return self._tokenizer.encode_chat(**request)

    def decode(self, path: str, ids: list[int], **options: Any) -> Decoded:
        data = self._tokenizer.decode_bytes(ids, **options)
        text = data.decode(errors="replace")
        is_valid = text.encode() == data
        exact = None if is_valid else data.hex()
        return Decoded(**self._provenance, text=text, valid_utf8=is_valid, hex=exact)

    def count_messages(self, path: str, **request: Any) -> Count:
        return Count.of(self._tokenizer.encode_chat(**request))
