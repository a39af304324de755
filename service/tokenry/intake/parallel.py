"""Keeps the languages of a parallel corpus distinct, and their sentences in step."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count, repeat

from tokenry.errors import InvalidInput, Notice
from tokenry.intake.documents import Fragment, check_language_count
from tokenry.pricing.languages import check_language, parse_language
from tokenry.pricing.scripts import SAMPLE_CHARACTERS, script_warning


class Alignment:
    """Holds blank sentences back until text follows, so that a file's trailing ones are dropped."""

    def __init__(self, warnings: list[Notice]) -> None:
        self._warnings = warnings
        self._lengths: dict[str, int] = {}  # up to each language's last sentence with text
        self._waiting: Counter[str] = Counter()
        self._empty: Counter[str] = Counter()
        self._first_with_tag: dict[object, str] = {}
        self._samples: dict[str, str] = {}  # the start of each language's text

    def add_language(self, label: str, source: str) -> str:
        """Return the name to store it under: `spa`, and `spa-x-2` for a second one."""
        check_language_count(len(self._lengths) + 1)
        name = check_language(label)
        numbered = (f"{label}-x-{number}" for number in count(2))
        while name in self._lengths:
            name = next(numbered)
        self._lengths[name], self._samples[name] = 0, ""
        first = self._first_with_tag.setdefault(parse_language(label) or label, name)
        if first != name:
            detail = f"{source} repeats the language of {first}. Both are kept, this one as {name}."
            self._warnings.append(Notice("duplicate_language", detail))
        return name

    def add_sentence(self, language: str, data: bytes) -> Iterator[Fragment]:
        if not data.strip():
            self._waiting[language] += 1
            return
        if blanks := self._waiting.pop(language, 0):
            yield from self._blanks(language, blanks)
        self._lengths[language] += 1
        if len(self._samples[language]) < SAMPLE_CHARACTERS:
            self._samples[language] += data.decode()[:SAMPLE_CHARACTERS]
        yield Fragment(data, language, True)

    def finish(self) -> Iterator[Fragment]:
        if len(self._lengths) < 2:
            raise InvalidInput(
                "too_few_languages",
                "A parallel corpus needs at least two languages; this has "
                f"{', '.join(self._lengths) or 'none'}.",
            )
        for language, sample in self._samples.items():
            if mislabelled := script_warning(language, sample):
                raise InvalidInput(mislabelled.code, mislabelled.detail)
        longest = max(self._lengths.values())
        totals = {name: length + self._waiting[name] for name, length in self._lengths.items()}
        if min(totals.values()) < longest:
            raise unequal_languages({name: min(n, longest) for name, n in totals.items()})
        for language, length in self._lengths.items():
            yield from self._blanks(language, longest - length)
        if gaps := ", ".join(f"{n:,} in {name}" for name, n in self._empty.items() if n):
            detail = (
                f"Some sentences are empty, and are left out of that language's premium: {gaps}."
            )
            self._warnings.append(Notice("empty_sentences", detail))

    def _blanks(self, language: str, number: int) -> Iterator[Fragment]:
        self._lengths[language] += number
        self._empty[language] += number
        return repeat(Fragment(b"", language, True), number)


def unequal_languages(lengths: Mapping[str, int]) -> InvalidInput:
    counts = ", ".join(f"{name[:80]} has {length}" for name, length in lengths.items())
    return InvalidInput(
        "unequal_languages",
        f"Every language needs the same number of sentences, but {counts}. "
        "Leave a sentence empty where its translation is missing.",
        lengths={name[:80]: length for name, length in lengths.items()},
    )
