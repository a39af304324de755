"""What intake yields, and the checks that every corpus passes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tokenry.contract.corpora import CorpusKind
from tokenry.contract.cost import MAX_LANGUAGES
from tokenry.errors import InvalidInput, Notice
from tokenry.pricing.languages import check_language

_MOST_LISTED = 30
# A linked corpus is read again by every job, so it keeps the rules by which it was linked. Those
# of revision 2 find records and chats by content, pass over side files, and refuse a second sheet.
REVISION = 2


class Fragment(NamedTuple):
    """Whole UTF-8 characters of one document. A document's fragments come one after another."""

    data: bytes
    language: str | None
    ends_document: bool


class Chat(Fragment):
    """A whole chat, in the form that `chats.read_chat` gives."""

    __slots__ = ()


class Record(NamedTuple):
    source: str  # what messages call its file
    line: int  # on which it starts, from 1; in Parquet and xlsx, its row
    fields: Any


class Intake:
    """A corpus's documents. Nothing is read, and no error is raised, until `fragments` is iterated.

    In a parallel corpus the k-th document of each language is sentence k, and a missing
    translation is an empty document. `kind` and `warnings` hold once `fragments` is exhausted.
    """

    def __init__(
        self,
        fragments: Iterable[Fragment],
        *,
        parallel: bool = False,
        warnings: Sequence[Notice] = (),
    ) -> None:
        self.fragments = self._checked(fragments)
        self.parallel, self.warnings = parallel, warnings
        self.kind: CorpusKind = "text"

    def _checked(self, fragments: Iterable[Fragment]) -> Iterator[Fragment]:
        """Pass the fragments on, refusing a bad language, too many languages or an empty corpus."""
        languages: set[str | None] = {None}
        has_text = False
        for fragment in fragments:
            if (language := fragment.language) not in languages:
                languages.add(check_language(language or ""))
                check_language_count(len(languages) - 1)
            if not has_text and fragment.data:
                has_text, self.kind = True, kind_of(fragment)
            yield fragment
        if not has_text:
            raise InvalidInput("empty_corpus", "The corpus is empty. Send at least one text.")


def kind_of(fragment: Fragment) -> CorpusKind:
    return "chats" if isinstance(fragment, Chat) else "text"


def check_one_kind(sources: dict[CorpusKind, str]) -> None:
    """`sources` names a place where each kind of document was found."""
    if len(sources) > 1:
        raise InvalidInput(
            "mixed_corpus",
            f"{sources['chats']} has a chat, but {sources['text']} has text. A corpus holds one "
            "or the other, so send them apart.",
        )


def check_language_count(count: int) -> None:
    if count > MAX_LANGUAGES:
        raise InvalidInput(
            "too_many_languages",
            f"A corpus may have at most {MAX_LANGUAGES:,} languages. Check that `language` holds "
            "a language, and not an id or a text.",
            limit=MAX_LANGUAGES,
        )


def encoded(text: str, pointer: str | None = None) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InvalidInput(
            "lone_surrogate",
            f"A text has the lone surrogate U+{ord(text[error.start]):04X} at position "
            f"{error.start}. Remove it, or send the whole pair.",
            pointer,
        ) from None


def first_names(names: Sequence[str]) -> list[str]:
    """Return as much of users' names as an error repeats."""
    return [name[:60] for name in names[:_MOST_LISTED]]


def listed(names: Sequence[str]) -> str:
    """Users' names for a message, quoted and of bounded length."""
    shown = ", ".join(map(repr, first_names(names)))
    more = len(names) - _MOST_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown or "none"


def skipped_empty(source: str, count: int, field: str) -> Notice:
    return Notice(
        "empty_documents", f"{source}: rows with nothing in {field!r} were skipped: {count:,}."
    )
