"""GPT-2's pair of files: vocab.json gives each token's id, and merges.txt the merges in order."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
import tokenizers
from tokenizers.pre_tokenizers import ByteLevel

from tokenry.errors import InvalidInput
from tokenry.formats.common.byte_bpe import (
    bare_bpe,
    by_id,
    number_special_tokens,
    taken_whole,
    vocabulary_of,
)
from tokenry.formats.common.files import Clue, Evidence, File
from tokenry.formats.common.interface import (
    ZIP_TYPE,
    Exporter,
    Files,
    Format,
    Reading,
    Reference,
    Source,
)
from tokenry.formats.common.refusals import bad_file, check_id, cut_short, unsupported
from tokenry.formats.huggingface.tokenizer_config import common_settings
from tokenry.formats.ranks import END_OF_TEXT
from tokenry.tokenizer.engines.huggingface.library import library_errors
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import (
    SPLIT_PATTERNS,
    AddedToken,
    CannotCarry,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.plain import NAME_OF_PATTERN, byte_bpe
from tokenry.tokenizer.vocabulary.spelling import read_bytes, spell_bytes
from tokenry.tokenizer.vocabulary.tokenizer_json import spelled_ids

_LOOKS_SPECIAL = re.compile(r"<.+>|\[.+\]")
# These classes of transformers put tokens around a text, which neither file records.
_ADDS_OWN_TOKENS = re.compile(r"(Roberta|Bart|Longformer|LED|Deberta|Blenderbot|Whisper)Tokenizer")
_MAX_STRAY_TOKENS = 100  # RoBERTa has three tokens that no merge makes
# Even GPT-2 has a few tokens that its split cuts when they stand alone, such as the `'r` of `'re`.
_MAX_CUT_SHARE, _MAX_CUT_TOKENS = 0.005, 20


def _is_vocab(file: File) -> bool:
    is_named = file.basename.startswith("vocab") and file.start.startswith("{")
    return is_named or {*map(type, file.fields.values())} == {int}


def _is_merges(file: File) -> bool:
    is_named = re.fullmatch(r"merges.*\.txt|.*\.bpe", file.basename)
    return bool(is_named) or file.start.startswith("#version")


def _read(source: Source) -> Reading:
    (vocab, merges), config = source.files, source.config
    if _ADDS_OWN_TOKENS.fullmatch(config.tokenizer_class):
        raise unsupported(vocab.name, f"belongs to a {config.tokenizer_class}")
    split, special = source.options.split, source.options.special_tokens or {}
    is_qwen = config.tokenizer_class == "Qwen2Tokenizer"
    split = split or ("qwen2" if is_qwen else None)
    ids = _read_ids(vocab, source.max_id)
    pairs = _read_pairs(merges, ids)
    made = {left + right for left, right in pairs}
    unmade = [spelling for spelling in ids if len(spelling) > 1 and spelling not in made]

    declared = {token.text for token in config.added_tokens}
    named = {*special, *config.roles.values()} - declared
    inferred = {text for text in unmade if _LOOKS_SPECIAL.fullmatch(text)} - declared
    known = [*config.added_tokens, *(AddedToken(ids[t], t) for t in (named | inferred) & {*ids})]
    added = number_special_tokens(special, known, max(ids.values(), default=-1) + 1)
    only_added = {token.text for token in added}.intersection(unmade)

    tokens = by_id({_bytes_of(vocab, s): ids[s] for s in ids if s not in only_added})
    _check_complete(merges, pairs, ids, {ids[s] for s in unmade if s not in only_added})
    if split is None:
        _check_gpt2_split(vocab, tokens)
    id_pairs = [(ids[left], ids[right]) for left, right in pairs]
    bare = byte_bpe(split or "gpt2", tokens, id_pairs, normalize="nfc" if is_qwen else "none")
    roles = {"eos_token": END_OF_TEXT} if END_OF_TEXT in inferred else {}
    return Reading(vocabulary_of(source, bare, added, roles))


def _read_ids(vocab: File, max_id: int) -> Mapping[str, int]:
    ids: dict[str, int] = vocab.fields
    if not ids:
        raise bad_file("empty_file", vocab.name, "has no tokens.")
    owners: dict[int, str] = {}
    for spelling, token in ids.items():
        if (owner := owners.setdefault(check_id(vocab.name, token, max_id), spelling)) != spelling:
            reason = f"has a duplicate id: {owner!r:.40} and {spelling!r:.40} are both {token}."
            raise bad_file("duplicate_rank", vocab.name, reason)
    return ids


def _read_pairs(merges: File, ids: Mapping[str, int]) -> list[tuple[str, str]]:
    pairs: dict[tuple[str, str], None] = {}
    lines = merges.text.split("\n")
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()) or line.startswith("#version"):
            continue
        missing = [spelling for spelling in (*fields, "".join(fields)) if spelling not in ids]
        if len(fields) != 2 and number == len(lines):
            raise cut_short(merges.name, f"it breaks off in line {number}")
        if len(fields) != 2:
            reason = f"line {number} is not two tokens and a space between: {line!r:.60}."
            raise bad_file("invalid_vocabulary", merges.name, reason)
        if missing:
            reason = (
                f"has a merge of a missing token: line {number} needs {missing[0]!r:.40}, which "
                "vocab.json lacks. The files do not belong together, or one is cut short."
            )
            raise bad_file("merge_of_missing_token", merges.name, reason)
        pairs.pop((fields[0], fields[1]), None)  # of repeats, `tokenizers` keeps the last
        pairs[fields[0], fields[1]] = None
    return list(pairs)


def _bytes_of(vocab: File, spelling: str) -> bytes:
    data = read_bytes(spelling)
    if not data or spelling.endswith("</w>"):
        reason = (
            f"is not plain byte-level BPE: it has the token {spelling!r:.40}. "
            "Upload the tokenizer.json."
        )
        raise bad_file("tokenizer_json_required", vocab.name, reason)
    return data


def _check_complete(
    merges: File, pairs: Sequence[tuple[str, str]], ids: Mapping[str, int], stray: set[int]
) -> None:
    """A merges.txt that ends early, even between lines, leaves the later tokens with no merge."""
    following = ids["".join(pairs[-1])] + 1 if pairs else min(stray, default=0)
    if following in stray or len(stray) > _MAX_STRAY_TOKENS:
        raise cut_short(merges.name, f"no merge makes {len(stray):,} of vocab.json's tokens")


def _check_gpt2_split(vocab: File, tokens: Sequence[bytes | None]) -> None:
    """The files do not say how text is split, but tokens that cross GPT-2's cuts rule it out."""
    splitter = ByteLevel(add_prefix_space=False)
    texts = [data.decode() for data in tokens if data and data.isascii()]
    cut = [text for text in texts if len(splitter.pre_tokenize_str(text)) > 1]
    if len(cut) > max(_MAX_CUT_SHARE * len(texts), _MAX_CUT_TOKENS):
        raise InvalidInput(
            "split_required",
            f"{vocab.name} was not made with GPT-2's split, which would never give tokens such as "
            f"{cut[0]!r:.40}. Upload the tokenizer.json, or send split.",
            "/split",
            choices=list(SPLIT_PATTERNS),
        )


def _write(tokenizer: Tokenizer, _source_settings: Json) -> Files:
    bare, vocabulary = bare_bpe(tokenizer), tokenizer.vocabulary
    bare.require_every_byte()
    if bare.doubts:
        raise CannotCarry(bare.doubts[0].reason)
    if bare.patterns != [SPLIT_PATTERNS["gpt2"]]:
        names = (NAME_OF_PATTERN.get(pattern, pattern) for pattern in bare.patterns)
        split = " then ".join(names) or "none"
        raise CannotCarry(f"its split is {split:.60}, and the format implies gpt2")
    if vocabulary.ignore_merges and taken_whole(tokenizer, bare):
        raise CannotCarry("it takes some tokens whole that its merges do not make")
    spellings = {
        at: spell_bytes(data) for at, data in enumerate(vocabulary.ordinary_tokens()) if data
    }
    lines = ["#version: 0.2", *(f"{spellings[a]} {spellings[b]}" for a, b in vocabulary.merges)]
    return {
        "vocab.json": orjson.dumps(spelled_ids(spellings, vocabulary.added_tokens)),
        "merges.txt": "".join(f"{line}\n" for line in lines).encode(),
    }


def _settings(vocabulary: Vocabulary, source_settings: Json) -> Json:
    settings = common_settings(vocabulary, source_settings)
    settings |= {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": False}
    special_ids = {token.text: token.id for token in vocabulary.added_tokens if token.special}
    for role, ids in (("bos_token", vocabulary.prefix_ids), ("eos_token", vocabulary.suffix_ids)):
        own = special_ids.get(settings[role])
        if list(ids) not in ([], [own]):
            raise CannotCarry("add_special adds other tokens than its BOS and EOS")
        settings[f"add_{role}"] = bool(ids)
    settings["added_tokens_decoder"] = {
        str(token): {"content": text, "special": special, "normalized": False}
        for token, text, special in vocabulary.added_tokens
    }
    return settings


def _verify(tokenizer: Tokenizer, files: Files) -> Reference:
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("vocab.json", "merges.txt")]
        for path in paths:
            path.write_bytes(files[path.name])
        with library_errors():
            library = tokenizers.Tokenizer(tokenizers.models.BPE.from_file(*map(str, paths)))
    library.pre_tokenizer = ByteLevel(add_prefix_space=False)
    library.add_tokens([token.text for token in tokenizer.added_tokens])
    return Reference(lambda text: library.encode(text).ids, parse_special=True)


FORMAT = Format(
    clues=[
        Clue("vocab.json", Evidence.SHAPE, _is_vocab),
        Clue("merges.txt", Evidence.TEXT_MARK, _is_merges),
    ],
    read=_read,
    filenames=["vocab.json", "merges.txt", "encoder.json", "vocab.bpe"],
    options=["split", "special_tokens"],
    exporters={
        "gpt2": Exporter(
            "gpt2.zip", ZIP_TYPE, _write, _verify, "huggingface or tokenry", configure=_settings
        )
    },
)
