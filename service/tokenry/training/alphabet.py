"""The tokens that training starts from, before any merge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tokenry import _kernel
from tokenry.contract.training import TrainingOptions
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.plain import FALLBACK_TOKENS
from tokenry.training.counting import PieceCounter
from tokenry.training.unigram import characters_for_sentencepiece
from tokenry.training.wordpiece import spellings_of_characters


def with_alphabet(
    vocabulary: Vocabulary, options: TrainingOptions, counters: Sequence[PieceCounter], room: int
) -> Vocabulary:
    """Add the bytes or characters that the vocabulary, which may be empty, lacks."""
    if vocabulary.mode == "byte_bpe":
        symbols = [(bytes([byte]), False) for byte in range(256)]
    elif vocabulary.mode == "wordpiece":
        spellings = spellings_of_characters(vocabulary, _characters(counters))
        added = {token.text for token in vocabulary.added_tokens}
        symbols = [(text.encode(), False) for text in spellings if text not in added]
    else:
        is_new = not any(vocabulary.ordinary_tokens())
        vocabulary = vocabulary if vocabulary.size else _with_fallback_tokens(vocabulary)
        counts = _missing_characters(vocabulary, counters)
        if is_new and options.marks_spaces:
            counts = characters_for_sentencepiece(counts, options)
        if vocabulary.library == "sentencepiece" and (options.targets or options.marks_spaces):
            counts.pop("\0", None)  # `sentencepiece` and llama.cpp load no token that holds it
        if vocabulary.byte_fallback:
            least = 0 if is_new else options.min_pair_count * counters[0].unit
            ids_each = 2 if options.end_of_word else 1
            counts = _worth_an_id(counts, least, (room - vocabulary.size) // ids_each)
        symbols = []
        for character in sorted(counts):
            symbols.append((character.encode(), False))
            if options.end_of_word and _kernel.is_word_character(ord(character)):
                symbols.append((character.encode(), True))
    known = {(data, token in vocabulary.word_ends) for token, data in enumerate(vocabulary.tokens)}
    new = [symbol for symbol in symbols if symbol not in known]
    word_ends = [token for token, (_, is_end) in enumerate(new, vocabulary.size) if is_end]
    return vocabulary.with_tokens([data for data, _ in new], word_ends)


def with_words(empty: Vocabulary, counter: PieceCounter, room: int) -> tuple[Vocabulary, bool]:
    """Add <unk> and the commonest pieces in `room` ids. Also return whether any was left out."""
    words = counter.kernel.most_common(room)
    tokens = [word.encode() for word in words[: room - 1]]
    return _with_fallback_tokens(empty).with_tokens(tokens), len(words) == room


def _with_fallback_tokens(empty: Vocabulary) -> Vocabulary:
    tokens = FALLBACK_TOKENS if empty.byte_fallback else FALLBACK_TOKENS[:1]
    return replace(empty, tokens=tokens, unknown_id=0)


def _characters(counters: Sequence[PieceCounter]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for counter in counters:
        counts.update({chr(code): count for code, count in counter.kernel.characters()})
    return counts


def _missing_characters(vocabulary: Vocabulary, counters: Sequence[PieceCounter]) -> dict[str, int]:
    counts, fixed = _characters(counters), vocabulary.fixed_tokens().values()
    known = {*vocabulary.tokens, *(token.spelling.encode() for token in fixed)}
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
