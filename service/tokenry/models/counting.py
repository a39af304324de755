"""Counting a conversation for a hosted model. A new provider is one module and one row here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from tokenry.chat.conversation import Conversation, Pdf
from tokenry.contract import limits
from tokenry.errors import Notice
from tokenry.models.names import Identity
from tokenry.models.pdfs import PdfContents, read_pdfs
from tokenry.models.providers import anthropic, claude_counter, gemini, openai
from tokenry.models.readers import FORMATS
from tokenry.models.tally import Count, CountTexts, Tally, TextError
from tokenry.settings import Settings
from tokenry.tokenizer.engines.interface import Tokenizer

_RULES = {
    "openai": openai.tally_request,
    "anthropic": anthropic.tally_request,
    "google": gemini.tally_request,
}
# The latest version of each maker's models whose recorded counts agree with its family.
_LATEST_RECORDED = {"openai": (5, 6), "anthropic": (5, 0), "google": (3, 5)}
_TEXTS_AT_ONCE = 5_000


@dataclass
class HostedCounter:
    """Counts one request, and each shortened form of it. A text or a PDF is read only once."""

    model: Identity
    count_texts: CountTexts
    stand_in: str = ""  # the vocabulary that counts, if it is not the model's own
    check: Callable[[], None] = lambda: None  # raises to stop long work
    _counts: dict[str, int] = field(default_factory=dict)
    _pdfs: dict[str, PdfContents | None] = field(default_factory=dict)

    def __call__(self, conversation: Conversation) -> Count:
        model, size = self.model, len(conversation.messages)
        self._read_pdfs(conversation)
        tally = Tally(size, self._pdfs)
        tally.uncounted += conversation.uncounted
        _RULES[model.provider](conversation, model, tally)
        text_error: TextError | None = None
        if FORMATS[conversation.format].provider != model.provider:
            tally.widen(below=2 * size, above=2 * size + 5 * len(conversation.tools))
            tally.uncounted += [tool.pointer for tool in conversation.client_tools]
            tally.warnings.append(_translated(conversation, model))
        if model.is_assumed:
            tally.widen(below=size, above=2 * size + 20 * bool(conversation.tools))
            tally.warnings.append(_assumed(model))
            is_recorded = model.version <= _LATEST_RECORDED[model.provider]
            text_error = _error_of_recorded_family if is_recorded else _error_of_new_model
        if self.stand_in:
            tally.is_exact = False
            tally.warnings.insert(0, stand_in_warning(model.name, self.stand_in))
            text_error = error_of_stand_in
        counted = tally.total(self._count_once, text_error)
        if conversation.provider_may_shorten:
            shortenable = sum(counted.parts.messages) + counted.parts.media
            return replace(counted, low=max(counted.low - shortenable, 0))
        return counted

    def _count_once(self, texts: Sequence[str]) -> list[int]:
        new = [text for text in dict.fromkeys(texts) if text not in self._counts]
        self._counts.update(zip(new, self.count_texts(new), strict=True))
        return [self._counts[text] for text in texts]

    def _read_pdfs(self, conversation: Conversation) -> None:
        pdfs = (part for part in conversation.all_parts() if isinstance(part, Pdf))
        if new := {pdf.data: pdf for pdf in pdfs if pdf.data not in self._pdfs}:
            self._pdfs.update(zip(new, read_pdfs([*new.values()], self.check), strict=True))


def with_tokenizer(tokenizer: Tokenizer) -> CountTexts:
    """Providers read the text of a special token as ordinary text, and so does this."""

    def count_texts(texts: Sequence[str]) -> list[int]:
        return [
            len(ids)
            for start in range(0, len(texts), _TEXTS_AT_ONCE)
            for ids in tokenizer.encode_arrays(texts[start : start + _TEXTS_AT_ONCE])
        ]

    return count_texts


def with_ctok(model: Identity, settings: Settings, check: Callable[[], None]) -> CountTexts:
    def count_texts(texts: Sequence[str]) -> list[int]:
        limits.CLAUDE_TEXT.check(sum(len(text.encode()) for text in texts), settings)
        return claude_counter.count_texts(texts, "{}.{}".format(*model.version), check)

    return count_texts


def error_of_stand_in(text: str, tokens: int) -> tuple[float, float]:
    """Bound any published vocabulary's count of a text, from another's.

    In ASCII they differ by up to 2.2 times, for Indonesian. In other scripts, one may take a token
    for each byte.
    """
    other_bytes = len(text.encode()) - len(text.encode("ascii", errors="ignore"))
    least = min(tokens / 2.5, len(text) / 8)
    return tokens - least, 1.5 * tokens + other_bytes


def stand_in_warning(model: str, vocabulary: str) -> Notice:
    return Notice(
        "stand_in_vocabulary",
        f"ROUGH ESTIMATE: {vocabulary} is not known to be the vocabulary of {model:.140}, so rely "
        "only on `low` and `high`. If it is, send it as `model`, or say so in PUT /models/{name}.",
    )


def _error_of_recorded_family(text: str, tokens: int) -> tuple[float, float]:
    return 0.02 * tokens, 0.05 * tokens


def _error_of_new_model(text: str, tokens: int) -> tuple[float, float]:
    """Allow for a change of vocabulary, such as Claude 4.7's, which added about a third."""
    return 0.1 * tokens, 0.35 * tokens


def _assumed(model: Identity) -> Notice:
    return Notice(
        "model_assumed",
        f"Nothing published says how {model.name} counts. It is counted with {model.family.title} "
        "and the rule of its maker's nearest model, with a wider range.",
    )


def _translated(conversation: Conversation, model: Identity) -> Notice:
    return Notice(
        "format_translated",
        f"{model.name} does not take the format {conversation.format}. This count assumes that a "
        "gateway translates the request and adds nothing to it.",
    )
