"""Encoding, decoding and counting."""

from collections.abc import Sequence
from typing import Any

from tokenry.client.methods.base import Methods
from tokenry.client.options import Json
from tokenry.contract.tokenizing import (
    Count,
    Decoded,
    DecodedBatch,
    Encoded,
    EncodedBatch,
    EncodedChat,
)

Ids = Sequence[int] | memoryview


class TokenizingMethods(Methods):
    def encode(self, vocabulary: str, text: str, **options: Any) -> Encoded:
        """Turn a text into ids. With `details`, `tokens` gives each one's spelling and offsets.

        The text of a special token, such as `<|endoftext|>`, is ordinary text unless
        `parse_special` is true. `add_special` adds the vocabulary's BOS and EOS.

        `heal` leaves out the final tokens that more text could change. `remainder` is then their
        text, and `allowed_ids` are the tokens that may come next.

        >>> encoded = client.encode("demo", "lower")
        >>> client.decode("demo", encoded.ids).text
        'lower'
        """
        return self._ask(Encoded, "/encode", vocabulary, text=text, **options)

    def encode_batch(self, vocabulary: str, texts: Sequence[str], **options: Any) -> EncodedBatch:
        """Encode several texts in one request. `results` has one entry for each, in order."""
        return self._ask(EncodedBatch, "/encode", vocabulary, texts=texts, **options)

    def encode_messages(
        self, vocabulary: str, messages: Sequence[Json], **options: Any
    ) -> EncodedChat:
        """Return the ids of the prompt that the vocabulary's chat template makes of a chat.

        No message can write a special token or be left out, unless `parse_special` is true.
        With `assistant_mask`, the answer marks the ids that the model would have generated, and
        `message_spans` says which ids each message has.
        """
        return self._ask(EncodedChat, "/encode", vocabulary, messages=messages, **options)

    def decode(self, vocabulary: str, ids: Ids, **options: Any) -> Decoded:
        """Turn ids into text. If they hold only part of a character, `hex` has the exact bytes.

        For a stream, `start` gives only the text that `ids[start:]` add. The next call's `start` is
        `len(ids) - pending`, and the last call sets `final`.

        >>> client.decode("demo", client.encode("demo", "low").ids).text
        'low'
        """
        return self._ask(Decoded, "/decode", vocabulary, ids=ids, **options)

    def decode_batch(self, vocabulary: str, batch: Sequence[Ids], **options: Any) -> DecodedBatch:
        """Decode several lists of ids in one request."""
        return self._ask(DecodedBatch, "/decode", vocabulary, batch=batch, **options)

    def count(self, vocabulary: str, text: str, **options: Any) -> Count:
        """Count a text's tokens, without receiving their ids.

        >>> client.count("demo", "lower").count == len(client.encode("demo", "lower").ids)
        True
        """
        return self._ask(Count, "/token-count", vocabulary, text=text, **options)

    def count_batch(self, vocabulary: str, texts: Sequence[str], **options: Any) -> Count:
        """Count several texts in one request. `counts` has each one's, and `count` their sum."""
        return self._ask(Count, "/token-count", vocabulary, texts=texts, **options)

    def count_messages(self, vocabulary: str, messages: Sequence[Json], **options: Any) -> Count:
        """Count the prompt that the vocabulary's chat template makes of a chat.

        For a model of OpenAI, Anthropic or Google, use `client.requests.count`.
        """
        return self._ask(Count, "/token-count", vocabulary, messages=messages, **options)
