"""Counting a conversation for a hosted model. A new provider is one module and one row here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from tokenry.chat.conversation import Conversation
from tokenry.errors import InvalidInput, Notice
from tokenry.models.names import Identity
from tokenry.models.providers import anthropic, claude_counter, gemini, openai
from tokenry.models.readers import FORMATS
from tokenry.models.tally import CountTexts, RequestCount, Tally
from tokenry.tokenizer.engines.interface import Tokenizer

_RULES = {
    "openai": openai.tally_request,
    "anthropic": anthropic.tally_request,
    "google": gemini.tally_request,
}
_TEXTS_AT_ONCE = 5_000


@dataclass
class HostedCounter:
    """Counts one request, and each shortened form of it. A text is counted only once."""

    model: Identity
    count_texts: CountTexts
    stand_in: str = ""  # the vocabulary that counts, if it is not the model's own
    _counts: dict[str, int] = field(default_factory=dict)

    def __call__(self, conversation: Conversation) -> RequestCount:
        model, size = self.model, len(conversation.messages)
        tally = Tally(size)
        tally.uncounted += conversation.uncounted
        _RULES[model.provider](conversation, model, tally)
        text_error: Callable[[str], tuple[float, float]] | None = None
        if FORMATS[conversation.format].provider != model.provider:
            tally.widen(2 * size, 2 * size + 5 * len(conversation.tools))
            tally.warnings.append(_translated(conversation, model))
        if model.is_assumed:
            tally.widen(size, 2 * size + 20 * bool(conversation.tools))
            tally.warnings.append(_assumed(model))
            text_error = _error_of_assumed_family
        if self.stand_in:
            tally.is_exact = False
            tally.warnings.insert(0, stand_in_warning(model, self.stand_in))
            text_error = _error_of_stand_in
        counted = tally.total(self._count_once, text_error)
        if conversation.provider_may_shorten:
            shortenable = sum(counted.parts.messages) + counted.parts.media
            return replace(counted, low=max(counted.low - shortenable, 0))
        return counted

    def _count_once(self, texts: Sequence[str]) -> list[int]:
        new = [text for text in dict.fromkeys(texts) if text not in self._counts]
        self._counts.update(zip(new, self.count_texts(new), strict=True))
        return [self._counts[text] for text in texts]


def with_tokenizer(tokenizer: Tokenizer) -> CountTexts:
    """Providers read the text of a special token as ordinary text, and so does this."""

    def count_texts(texts: Sequence[str]) -> list[int]:
        return [
            len(ids)
            for start in range(0, len(texts), _TEXTS_AT_ONCE)
            for ids in tokenizer.encode_arrays(texts[start : start + _TEXTS_AT_ONCE])
        ]

    return count_texts


def with_ctok(model: Identity, max_bytes: int, check: Callable[[], None]) -> CountTexts:
    def count_texts(texts: Sequence[str]) -> list[int]:
        if (size := sum(len(text.encode()) for text in texts)) > max_bytes:
            raise InvalidInput(
                "too_much_text",
                f"At most {max_bytes:,} bytes of text are counted for Claude in one request, and "
                f"this has {size:,}. Send less, or raise TOKENRY_MAX_CLAUDE_BYTES.",
            )
        return claude_counter.count_texts(texts, "{}.{}".format(*model.version), check)

    return count_texts


def _error_of_assumed_family(text: str) -> tuple[float, float]:
    return 0.02, 0.05


def _error_of_stand_in(text: str) -> tuple[float, float]:
    """Claude 4.7 takes 1.5 times o200k's tokens for English, and Claude 2.5 times for Hindi."""
    return 0.5, 1.0 if text.isascii() else 2.5


def stand_in_warning(model: Identity, vocabulary: str) -> Notice:
    return Notice(
        "stand_in_vocabulary",
        f"ROUGH ESTIMATE: {vocabulary} is not the vocabulary of {model.name}. The true count may "
        "be twice this for English, and over three times for other languages. Do not bill by it.",
    )


def _assumed(model: Identity) -> Notice:
    return Notice(
        "model_assumed",
        f"Nothing published says how {model.name} counts. It is counted with {model.family.title} "
        "and the rule of its maker's nearest model. If it differs, the range may not hold.",
    )


def _translated(conversation: Conversation, model: Identity) -> Notice:
    return Notice(
        "format_translated",
        f"{model.name} does not take the format {conversation.format}. This count assumes that a "
        "gateway translates the request and adds nothing to it.",
    )
