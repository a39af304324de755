"""tiktoken's rank files: a token's bytes in base64, and its id, on each line."""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import PurePosixPath
from typing import NamedTuple

import tiktoken

from tokenry.contract.vocabularies import SplitName
from tokenry.errors import InvalidInput
from tokenry.formats.checks.doubts import Doubt, refuse_if_any
from tokenry.formats.common.added_tokens import doubts_about_any_order
from tokenry.formats.common.byte_bpe import (
    bare_bpe,
    by_id,
    byte_level_patterns,
    number_special_tokens,
    taken_whole,
    vocabulary_of,
)
from tokenry.formats.common.files import Clue, Evidence, File
from tokenry.formats.common.interface import (
    TEXT_TYPE,
    Exporter,
    Files,
    Format,
    Reading,
    Reference,
    Source,
)
from tokenry.formats.common.refusals import bad_file, check_id, cut_short
from tokenry.formats.gguf.pre_tokenizers import WITH_SINGLE_DIGITS
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.native.models import recover_merges
from tokenry.tokenizer.vocabulary.definition import SPLIT_PATTERNS, CannotCarry
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.plain import DIGIT, byte_bpe

END_OF_TEXT = "<|endoftext|>"
_FILENAME = "ranks.tiktoken"
_READ_ALIKE = {*SPLIT_PATTERNS.values(), *WITH_SINGLE_DIGITS}  # by tiktoken and by the kernel
_RANK_LINE = re.compile(r"(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}[ \t]+\d+\s")


class Published(NamedTuple):
    name: str
    split: SplitName
    special_tokens: Mapping[str, int]


# OpenAI's encodings, by the SHA-256 of their files.
PUBLISHED = {
    "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930": Published(
        "r50k_base", "gpt2", {END_OF_TEXT: 50256}
    ),
    "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069": Published(
        "p50k_base", "gpt2", {END_OF_TEXT: 50256}
    ),
    "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7": Published(
        "cl100k_base",
        "cl100k",
        {
            END_OF_TEXT: 100257,
            "<|fim_prefix|>": 100258,
            "<|fim_middle|>": 100259,
            "<|fim_suffix|>": 100260,
            "<|endofprompt|>": 100276,
        },
    ),
    "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d": Published(
        "o200k_base", "o200k", {END_OF_TEXT: 199999, "<|endofprompt|>": 200018}
    ),
}


def _is_rank_file(file: File) -> bool:
    return bool(_RANK_LINE.match(file.start + "\n")) or file.basename.endswith(".tiktoken")


def _read(source: Source) -> Reading:
    file, split = source.file, source.options.split
    tokens = by_id(_parse_ranks(file.name, file.text, source.max_id))
    # Hashing the file as we would write it makes line ends, blank lines and order irrelevant.
    published = PUBLISHED.get(sha256(format_ranks(tokens)).hexdigest())
    stem = PurePosixPath(file.name).stem
    if not published and any(stem == each.name for each in PUBLISHED.values()):
        reason = (
            f"is not OpenAI's {stem}: it is cut short or altered. Download it again, or rename it "
            "if you changed it on purpose."
        )
        raise bad_file("file_cut_short", file.name, reason)
    if published and split not in (None, published.split):
        raise InvalidInput(
            "split_conflict",
            f"{file.name} is OpenAI's {published.name}, whose split is {published.split}. "
            "Leave split out.",
            "/split",
            choices=[published.split],
        )
    if not (split := published.split if published else split):
        raise InvalidInput(
            "split_required",
            f"{file.name} is not one of OpenAI's four rank files, or is one cut short or altered. "
            f"Ranks do not say how text is split: send split ({', '.join(SPLIT_PATTERNS)}).",
            "/split",
            choices=list(SPLIT_PATTERNS),
        )
    own = number_special_tokens(published.special_tokens if published else {}, [], 0)
    known = [*own, *source.config.added_tokens]
    added = number_special_tokens(source.options.special_tokens or {}, known, len(tokens))
    bare = byte_bpe(split, tokens, recover_merges(tokens), ignore_merges=True)
    roles = {"eos_token": END_OF_TEXT} if published else {}
    return Reading(vocabulary_of(source, bare, added, roles))


def _parse_ranks(name: str, text: str, max_id: int) -> dict[bytes, int]:
    ranks: dict[bytes, int] = {}
    taken: set[int] = set()
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()):
            continue
        try:
            encoded, digits = fields
            token, rank = b64decode(encoded, validate=True), int(digits)
        except ValueError:
            token, rank = b"", -1
        if number == len(lines) > 1 and (not token or rank in taken):
            raise cut_short(name, f"it breaks off in line {number}")
        if not token:
            reason = f"line {number} is not a token in base64 and its rank: {line!r:.60}."
            raise bad_file("invalid_vocabulary", name, reason)
        if rank in taken:
            reason = f"has a duplicate rank: {rank} comes again in line {number}."
            raise bad_file("duplicate_rank", name, reason)
        if token in ranks:
            reason = f"has a duplicate token: line {number} repeats rank {ranks[token]}'s bytes."
            raise bad_file("duplicate_token", name, reason)
        ranks[token] = check_id(name, rank, max_id)
        taken.add(rank)
    return ranks


def format_ranks(tokens: Sequence[bytes | None]) -> bytes:
    return b"".join(
        b"%s %d\n" % (b64encode(data), rank) for rank, data in enumerate(tokens) if data
    )


def _write(tokenizer: Tokenizer, _source_settings: Json) -> Files:
    """Write the ranks, if they encode as the merges do.

    tiktoken joins any two tokens that make a third, lowest id first. A list of merges joins only
    the pairs on it. For each token, `recover_merges` gives the one pair that tiktoken can make it
    from, so the two agree on every text if the list has all those pairs in the order of their ids.
    """
    bare, vocabulary = bare_bpe(tokenizer), tokenizer.vocabulary
    bare.require_every_byte()
    if bare.patterns not in ([], [DIGIT]) and _READ_ALIKE.isdisjoint(bare.patterns):
        raise CannotCarry("it has patterns of its own, which tiktoken may read otherwise")
    tokens, doubts = bare.tokens, list(bare.doubts)
    if bare.patterns[1:] == [DIGIT] or bare.patterns == [DIGIT]:
        doubts.append(Doubt("it has split_digits, which the format cannot express"))
    elif len(bare.patterns) > 1:
        doubts.append(Doubt("it splits text in several steps, and tiktoken takes one pattern"))
    if ordinary := [token.text for token in vocabulary.added_tokens if not token.special]:
        reason = "it has added tokens that always match, and a rank file has none"
        doubts.append(Doubt(reason, ordinary))
    doubts += doubts_about_any_order(tokenizer.special_tokens)

    listed = iter(vocabulary.merges)
    in_order = all(merge in listed for merge in recover_merges(tokens))
    unmade = [] if vocabulary.ignore_merges else taken_whole(tokenizer, bare)
    if unmade or not in_order:
        doubts.append(Doubt("its merges give other tokens than its ranks alone would", unmade))
    files = {_FILENAME: format_ranks(tokens)}
    refuse_if_any(doubts, tokenizer, lambda: _verify(tokenizer, files))
    return files


def _verify(tokenizer: Tokenizer, files: Files) -> Reference:
    ranks = _parse_ranks("The export", files[_FILENAME].decode(), tokenizer.size)
    return in_tiktoken(ranks, _pattern(tokenizer), tokenizer.special_tokens)


def _pattern(tokenizer: Tokenizer) -> str:
    """Return its pattern. Of several, which are refused, return the one that finds words."""
    patterns = filter(_READ_ALIKE.__contains__, byte_level_patterns(tokenizer.vocabulary))
    return next(patterns, SPLIT_PATTERNS["none"])


def in_tiktoken(
    ranks: dict[bytes, int], pattern: str, special_tokens: Mapping[str, int] = {}
) -> Reference:
    encoding = tiktoken.Encoding(
        "check", pat_str=pattern, mergeable_ranks=ranks, special_tokens=dict(special_tokens)
    )
    return Reference(partial(encoding.encode, allowed_special="all"), bool(special_tokens))


FORMAT = Format(
    clues=[Clue(".tiktoken file", Evidence.SHAPE, _is_rank_file)],
    read=_read,
    filenames=["*.tiktoken"],
    options=["split", "special_tokens"],
    exporters={
        "tiktoken": Exporter(
            _FILENAME, TEXT_TYPE, _write, _verify, "huggingface or tokenry", _pattern
        )
    },
)
