"""Which pair to merge next. Each objective is a stream of choices, read one for each merge."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tokenry._kernel import Trainer


class Choice(NamedTuple):
    left: int
    right: int
    language: str | None = None


def by_frequency(corpus: Trainer) -> Iterator[Choice]:
    while pair := corpus.best():
        yield Choice(*pair)


def by_parity(corpora: Mapping[str, Trainer], parallel: Mapping[str, Trainer]) -> Iterator[Choice]:
    """The best pair of the language that needs the most tokens for the same sentences.

    This is the rule of Foroutan et al., "Parity-aware Byte-Pair Encoding" (2025).
    """
    while True:
        for language in sorted(corpora, key=lambda tag: (-parallel[tag].token_count, tag)):
            if pair := corpora[language].best():
                yield Choice(*pair, language)
                break
        else:
            return
