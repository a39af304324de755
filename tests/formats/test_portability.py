"""What portability says of seeded vocabularies, held to the real programs.

Small alphabets and shuffled merges make the rare cases common: tokens that no merge reaches, added
tokens that overlap, and ties. `--sweep` tries many more seeds.
"""

import random
from collections import Counter
from dataclasses import replace

import pytest

from formats import programs
from tokenry.formats import exporting, ranks, sentencepiece
from tokenry.formats.checks import probe
from tokenry.formats.exporting import FORMAT_OF
from tokenry.formats.gguf import writing
from tokenry.formats.gguf.pre_tokenizers import PORTABLE_PATTERN, PRE_TOKENIZERS, WRITTEN_NAMES
from tokenry.formats.portability import status_in
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import SPLIT_PATTERNS, AddedToken, TokenType
from tokenry.tokenizer.vocabulary.sentencepiece import from_pieces
from tokenry.tokenizer.vocabulary.spelling import BYTE_TOKENS, spell_bytes
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json

LETTERS = [*"aabbs  AÉé1٣'.~</>\n\r\t\u0301\u3000雪।", "  ", "▁"]
ADDED = [
    "<s>",
    "</s>",
    "<s><s>",
    "<a>",
    "a>",
    "ab",
    "ba",
    "aba",
    "\n\n",
    "  ",
    "▁▁",
    "Ġa",
    "<|end|>",
]
SPLITS = [
    *([SPLIT_PATTERNS[name]] for name in ("cl100k", "words")),
    [PORTABLE_PATTERN],
    [SPLIT_PATTERNS["llama3"], r"\p{N}"],
    *(PRE_TOKENIZERS[name].patterns for name in WRITTEN_NAMES),
]


def random_text(chance, length, extra=()):
    return "".join(chance.choices([*LETTERS, *extra], k=length))


def random_merges(chance, spell):
    """Return merges that a text would teach. Some lists are then shuffled, or given a stray."""
    symbols, merges = list(spell(random_text(chance, 400))), {}
    for _ in range(chance.randint(20, 120)):
        at = chance.randrange(len(symbols) - 1)
        pair = tuple(symbols[at : at + 2])
        if "".join(pair) not in map("".join, merges):
            merges[pair] = None
            symbols = (
                "\0".join(["", *symbols, ""])
                .replace(f"\0{pair[0]}\0{pair[1]}\0", f"\0{pair[0]}{pair[1]}\0")
                .split("\0")[1:-1]
            )
    merges = list(map(list, merges))
    for _ in range(chance.choice([0, 0, 0, 1, 5])):
        merges.insert(chance.randrange(len(merges)), merges.pop(chance.randrange(len(merges))))
    return merges


def with_added_tokens(chance, model, **steps):
    vocab, entries = model["vocab"], []
    for text in ["<s>", *chance.sample(ADDED[1:], chance.choice([0, 0, 1, 2, 3]))]:
        token = AddedToken(vocab.setdefault(text, len(vocab)), text, chance.random() < 0.7)
        rules = {rule: chance.random() < 0.04 for rule in ("lstrip", "single_word", "normalized")}
        entries.append(parts.added_token(token, **rules))
    start = [AddedToken(vocab["<s>"], "<s>")] * chance.randint(0, 1)
    file = parts.tokenizer_json(model, entries, post_processor=parts.template(start, []), **steps)
    return read_tokenizer_json(file)


def numbered(*groups):
    tokens = dict.fromkeys(token for group in groups for token in group)
    return {token: number for number, token in enumerate(tokens)}


def byte_bpe(chance):
    merges = random_merges(chance, lambda text: spell_bytes(text.encode()))
    vocab = numbered(spell_bytes(bytes(range(256))), map("".join, merges))
    splits = [*map(parts.split, chance.choice(SPLITS)), parts.byte_level()]
    return with_added_tokens(
        chance,
        parts.bpe(vocab, merges, ignore_merges=chance.random() < 0.3),
        normalizer={"type": "NFC"} if chance.random() < 0.1 else None,
        pre_tokenizer=parts.sequence("pretokenizers", splits),
        decoder=parts.byte_level(),
    )


def char_bpe(chance):
    merges = random_merges(chance, lambda text: text.replace(" ", "▁"))
    letters = sorted({"▁", *"".join(map("".join, merges))})
    vocab = numbered(["<unk>"], BYTE_TOKENS, letters, map("".join, merges))
    prefix = [{"type": "Prepend", "prepend": "▁"}] * chance.randint(0, 1)
    steps = {"normalizer": parts.sequence("normalizers", [*prefix, parts.replace(" ", "▁")])}
    if chance.random() < 0.2:
        scheme = chance.choice(["never", "first", "always"])
        marking = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme}
        steps = {"pre_tokenizer": marking | {"split": chance.random() < 0.3}}
    model = parts.bpe(vocab, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    decoder = parts.space_mark_decoder(strip_prefix=bool(prefix))
    return with_added_tokens(chance, model, decoder=decoder, **steps)


def pieces(chance):
    merges = random_merges(chance, lambda text: text.replace(" ", "▁"))
    algorithm = chance.choice(["bpe", "unigram"])
    has_bytes = chance.random() < (0.9 if algorithm == "bpe" else 0.4)
    types = {"<unk>": TokenType.UNKNOWN, "<s>": TokenType.CONTROL}
    types |= dict.fromkeys(BYTE_TOKENS * has_bytes, TokenType.BYTE)
    added = [AddedToken(0, "<unk>"), AddedToken(1, "<s>")]
    for text in chance.sample(["<a>", "a>>", "▁▁▁▁▁", "</s>"], chance.choice([0, 0, 1, 2])):
        added += [AddedToken(len(types), text, special=False)] * chance.randint(0, 1)
        types[text] = TokenType.USER_DEFINED
    tokens = list(
        numbered(types, sorted({"▁", *"".join(map("".join, merges))}), map("".join, merges))
    )
    if algorithm == "bpe":
        scores = [-float(at) for at in range(len(tokens))]
        scores = [score // 4 for score in scores] if chance.random() < 0.3 else scores
    else:
        step = chance.choice([1 / 2, 1 / 128, 0.1])
        scores = [-chance.randint(1, 30) * step - 1 for _ in tokens]
    model = from_pieces(
        algorithm,
        tokens,
        scores,
        [types.get(token, TokenType.NORMAL) for token in tokens],
        byte_fallback=has_bytes,
        add_dummy_prefix=chance.random() < 0.4,
        remove_extra_whitespaces=chance.random() < 0.1,
    )
    return replace(model, added_tokens=added, prefix_ids=[1] * chance.randint(0, 1))


def opened(target, tokenizer, folder, monkeypatch):
    """Load the export in its program, even one that would be refused."""
    format = FORMAT_OF[target] if target != "transformers" else "tokenizer_json"
    with monkeypatch.context() as patch:
        for module in (writing, ranks, sentencepiece):
            patch.setattr(module, "refuse_if_any", lambda *_: None)
        patch.setattr(exporting, "first_difference", lambda *_: None)
        file = exporting.export(tokenizer, format)
    return programs.load(target, file.data, folder, file.split_pattern, tokenizer.special_tokens)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "make"),
    [
        ("llama.cpp", byte_bpe),
        ("llama.cpp", char_bpe),
        ("llama.cpp", pieces),
        ("sentencepiece", char_bpe),
        ("sentencepiece", pieces),
        ("tiktoken", byte_bpe),
        ("transformers", pieces),
    ],
)
def test_same_holds_for_any_text_and_each_example_differs(
    target, make, request, tmp_path, monkeypatch
):
    # Only the argument may say `same`: the probes that back it up are switched off.
    monkeypatch.setattr(exporting, "first_difference", lambda *_: None)
    monkeypatch.setattr(probe, "PROBES", probe.PROBES[:15])
    statuses = Counter()
    for seed in range(300 if request.config.getoption("--sweep") else 16):
        chance = random.Random(seed)
        tokenizer = load_tokenizer(make(chance))
        found = status_in(target, tokenizer)
        statuses[found.status] += 1
        if found.status == "unsupported":
            continue
        encode = opened(target, tokenizer, tmp_path, monkeypatch)
        tokens = [tokenizer.token_text(token) for token in range(tokenizer.size)]
        extra = [
            *ADDED,
            "<0x41>",
            "<unk>",
            "🦙",
            "'S",
            "'ll",
            *(t for t in tokens if "\\" not in t),
        ]
        parts_of_text = [random_text(chance, n % 12, extra * (n % 2)) for n in range(2_000)]
        text = found.example or "<s>".join(parts_of_text) + "".join(parts_of_text)
        is_same = encode(text) == tokenizer.encode(text, **programs.FLAGS[target])
        assert is_same == (found.status == "same"), (seed, found)
    assert len(statuses) > 1
    assert statuses["same"] >= 2
