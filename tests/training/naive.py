"""Training and encoding as the manual states them, with no thought for speed: the oracle.

A token is its bytes, and whether it carries </w>. An unmergeable one is its id's spelling.
"""

import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import regex
from tokenizers import normalizers

from kernel.patterns import BYTES, PATTERNS
from tokenry.contract.training import DigitGroups

FORMS = {"nfc": normalizers.NFC(), "nfkc": normalizers.NFKC()}
DIGITS = {"o200k": 3, "cl100k": 3, "llama3": 3, "qwen2": 1}
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
WORD_CHARACTER = regex.compile(r"[\p{L}\p{M}\p{N}]")


class Row(NamedTuple):
    left: tuple
    right: tuple
    pair_count: int
    replacements: int
    corpus_tokens: int
    vocab_size: int
    bytes_per_token: float
    language: str | None
    superword: bool


def pieces_of(text, options, specials=(), joins_words=False):
    longest_first = map(regex.escape, sorted(specials, key=len, reverse=True))
    for part in regex.split("|".join(longest_first), text) if specials else [text]:
        if options.normalize != "none":
            part = FORMS[options.normalize].normalize_str(part)
        if options.lowercase:
            part = "".join(character.lower() for character in part)
        yield from filter(None, (superword_split if joins_words else split)(part, options))


def split(text, options):
    own = options.split
    pattern = PATTERNS[own] if isinstance(own, str) else own.pattern
    for stretch, is_number in around_numbers(text, options.digit_groups):
        for piece in [stretch] if is_number else [m[0] for m in regex.finditer(pattern, stretch)]:
            yield from regex.findall(r"\p{N}|\P{N}+", piece) if options.split_digits else [piece]


def superword_split(text, options):
    """Only digits are cut out, in the groups that the first stage's split makes."""
    size = 1 if options.split_digits else DIGITS.get(str(options.split), 10**9)
    groups = options.digit_groups or DigitGroups(size=size)
    if options.split == "gpt2" and not (options.digit_groups or options.split_digits):
        return regex.split(r"( ?\p{N}+)", text)
    return [stretch for stretch, _ in around_numbers(text, groups)]


def around_numbers(text, groups):
    """Yield each group of digits and each text between them, and whether it is a group."""
    for position, run in enumerate(regex.split(r"(\p{N}+)", text) if groups else [text]):
        if position % 2 == 0:
            yield run, False
            continue
        size = groups.size
        first = len(run) % size if groups.side == "right" else 0
        for start, end in pairwise([0, *range(first, len(run), size), len(run)]):
            yield run[start:end], True


def spell(piece, options):
    if options.mode == "byte_bpe":
        return [(bytes([byte]), False) for byte in piece.encode()]
    is_word_end = options.end_of_word and bool(WORD_CHARACTER.match(piece[-1]))
    return [*((each.encode(), False) for each in piece[:-1]), (piece[-1].encode(), is_word_end)]


def spelled(documents, options, joins_words=False):
    specials = options.special_tokens
    pieces = (p for text in documents for p in pieces_of(text, options, specials, joins_words))
    return [spell(piece, options) for piece in pieces]


def alphabet(words, options):
    if options.mode == "byte_bpe":
        return [(byte, False) for byte in BYTES]
    seen = {(symbol, False) for word in words for symbol, _ in word}
    if options.end_of_word:
        seen |= {(symbol, True) for symbol, _ in seen if WORD_CHARACTER.match(symbol.decode())}
    return [None, *(BYTE_TOKENS if options.byte_fallback else ()), *sorted(seen)]


def joined(left, right):
    return left[0] + right[0], right[1]


def merged(word, left, right):
    result = []
    for token in word:
        if result and (result[-1], token) == (left, right):
            result[-1] = joined(left, right)
        else:
            result.append(token)
    return result


def pair_counts(words):
    return Counter(pair for word in words for pair in pairwise(word))


def crosses_a_character(data):
    one_character = rb"[\x00-\x7f\xc0-\xff]?[\x80-\xbf]*"
    return data.decode(errors="ignore").encode() != data and not regex.fullmatch(
        one_character, data
    )


def best_pair(words, tokens, options, joins_words):
    taken = {*tokens, *((text.encode(), end) for text in options.special_tokens for end in (0, 1))}
    allowed = [
        (-count, pair)
        for pair, count in pair_counts(words).items()
        if count >= options.min_pair_count
        and len(data := joined(*pair)[0]) <= options.max_token_bytes
        and joined(*pair) not in taken
        and not (options.whole_characters and crosses_a_character(data))
        and not (joins_words and len(data.split()) > options.superword_max_words)
    ]
    return min(allowed)[1] if allowed else None


def replayed(word, ledger, tokens, options):
    if options.byte_fallback:
        word = [
            each
            for symbol in word
            for each in ([symbol] if symbol in tokens else [BYTE_TOKENS[b] for b in symbol[0]])
        ]
    for row in ledger:
        word = merged(word, row.left, row.right)
    return word


def train(documents, options, parallel=None):
    """Both are by language. Return the tokens by id, the ledger, frequencies and stop reason."""
    tokens = alphabet(spelled([t for texts in documents.values() for t in texts], options), options)
    ledger, specials = [], len(options.special_tokens)

    def prepared(texts_by_language):
        return {
            tag: [
                replayed(w, ledger, tokens, options) for w in spelled(texts, options, joins_words)
            ]
            for tag, texts in texts_by_language.items()
        }

    def everything():
        return [word for words in corpus.values() for word in words]

    def choose():
        if not parallel or len(ledger) < options.global_merges:
            return best_pair(everything(), tokens, options, joins_words), None
        neediest = sorted(corpus, key=lambda tag: (-sum(map(len, steering[tag])), tag))
        offers = ((best_pair(corpus[tag], tokens, options, joins_words), tag) for tag in neediest)
        return next((offer for offer in offers if offer[0]), (None, None))

    for joins_words in (False, True) if options.superwords_from else (False,):
        corpus, steering = prepared(documents), prepared(parallel or {})
        size = sum(len(symbol) for word in everything() for symbol, _ in word)
        while True:
            pair, language = choose()
            reasons = {
                "vocab_size": len(tokens) + specials == options.vocab_size,
                "max_merges": len(ledger) == options.max_merges,
                "min_pair_count": pair is None,
            }
            is_time = len(tokens) + specials >= (options.superwords_from or math.inf)
            if any(reasons.values()) or (is_time and not joins_words):
                break
            count, before = pair_counts(everything())[pair], sum(map(len, everything()))
            for words in (*corpus.values(), *steering.values()):
                words[:] = [merged(word, *pair) for word in words]
            tokens.append(joined(*pair))
            after = sum(map(len, everything()))
            figures = (count, before - after, after, len(tokens) + specials, size / after)
            ledger.append(Row(*pair, *figures, language, joins_words))
    frequencies = Counter(token for word in everything() for token in word)
    return tokens, ledger, frequencies, next(filter(reasons.get, reasons))


def encode(text, tokens, ledger, options):
    first = len(options.special_tokens) if options.special_tokens_first else 0
    return [
        first + (tokens.index(token) if token in tokens else 0)
        for piece in pieces_of(text, options, joins_words=bool(options.superwords_from))
        for token in replayed(spell(piece, options), ledger, tokens, options)
    ]
