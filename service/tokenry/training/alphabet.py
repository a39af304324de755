"""The tokens that training starts from, before any merge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tokenry import _kernel
from tokenry.tokenizer.vocabulary.definition import UNKNOWN_ID, UNKNOWN_TEXT
from tokenry.training.counting import PieceCounter
from tokenry.training.fields import TrainingOptions
from tokenry.training.forms.draft import Draft, Form
from tokenry.training.forms.pipeline import BYTE_TOKENS


def with_alphabet(
    base: Draft, form: Form, options: TrainingOptions, counters: Sequence[PieceCounter], room: int
) -> Draft:
    """Return the base, which may be empty, and then the bytes or characters that it lacks."""
    if form.mode == "byte_bpe":
        symbols = [(bytes([byte]), False) for byte in range(256)]
    else:
        is_new = not base.size
        base = _unmergeable_only(form.byte_fallback) if is_new else base
        counts = _missing_characters(base, counters)
        if form.byte_fallback:
            least = 0 if is_new else options.min_pair_count * counters[0].unit
            counts = _worth_an_id(counts, least, room - base.size)
        symbols = []
        for character in sorted(counts):
            symbols.append((character.encode(), False))
            if options.end_of_word and _kernel.is_word_character(ord(character)):
                symbols.append((character.encode(), True))
    known = {(data, token in base.word_ends) for token, data in enumerate(base.tokens)}
    new = [symbol for symbol in symbols if symbol not in known]
    word_ends = [token for token, (_, is_end) in enumerate(new, base.size) if is_end]
    return base.with_tokens([data for data, _ in new], word_ends)


def with_words(counter: PieceCounter, room: int) -> tuple[Draft, bool]:
    """Return <unk> and the commonest pieces in `room` ids, and whether any piece was left out."""
    words = counter.kernel.most_common(room)
    tokens = [word.encode() for word in words[: room - 1]]
    return _unmergeable_only(False).with_tokens(tokens), len(words) == room


def _unmergeable_only(byte_fallback: bool) -> Draft:
    spellings = [UNKNOWN_TEXT, *(BYTE_TOKENS if byte_fallback else ())]
    draft = Draft([None] * len(spellings), unknown_id=UNKNOWN_ID)
    return replace(draft, unmergeable=dict(enumerate(spellings)))


def _missing_characters(base: Draft, counters: Sequence[PieceCounter]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for counter in counters:
        counts.update({chr(code): count for code, count in counter.kernel.characters()})
    known = {*base.tokens, *(spelling.encode() for spelling in base.unmergeable.values())}
    return {each: count for each, count in counts.items() if each.encode() not in known}


def _worth_an_id(counts: dict[str, int], least: int, room: int) -> dict[str, int]:
    """With byte fallback no character needs a token, so rare ones make way for merges.

    `least` is 0 for a new vocabulary, which keeps every character if they all fit.
    """
    if not least and len(counts) <= room:
        return counts
    # In a base, a token for a one-byte character would change its id and save nothing.
    wanted = [c for c, count in counts.items() if not least or (count >= least and not c.isascii())]
    wanted.sort(key=lambda character: (-counts[character], character))
    return {character: counts[character] for character in wanted[: max(room // 2, 0)]}
