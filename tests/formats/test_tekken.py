"""tekken.json, and the GGUF made of it, against `mistral-common`."""

import json
from base64 import b64encode

import pytest
from mistral_common.tokens.tokenizers.tekken import Tekkenizer

from formats.gguf_files import bpe_gguf, cut_down, spelled_in_bytes
from tokenry.errors import InvalidInput
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of

TOKENS = [*(bytes([byte]) for byte in range(256)), b"lo", b"low", b"11", b"er"]
SPECIAL = [
    {"rank": rank, "token_str": text, "is_control": True}
    for rank, text in enumerate(["<unk>", "<s>", "</s>", "[THINK]"])
]


def small(tokens=TOKENS, special=SPECIAL, **config):
    sizes = {"default_vocab_size": 265, "default_num_special_tokens": 6, "num_vocab_tokens": 260}
    vocab = [
        {"rank": rank, "token_bytes": b64encode(data).decode(), "token_str": None}
        for rank, data in enumerate(tokens)
    ]
    config = {"pattern": r"\p{L}+|\P{L}", "version": "v11", **sizes, **config}
    return json.dumps({"config": config, "vocab": vocab, "special_tokens": special}).encode()


def test_mistrals_file_and_its_gguf_give_the_ids_of_mistral_common(
    mistral_files, reference_data, texts, tmp_path
):
    path = mistral_files / "tekken_240911.json"
    library, imported = Tekkenizer.from_file(path), read_vocabulary({"renamed": path.read_bytes()})
    tokenizer, expected = imported.tokenizer, [library.encode(t, True, False) for t in texts]
    assert [tokenizer.encode(text, add_special=True) for text in texts] == expected
    assert (tokenizer.size, imported.warnings) == (library.n_words, [])
    assert tokenizer.special_tokens == {library.id_to_piece(n): n for n in range(1000)}
    assert [tokenizer.decode(ids, skip_special=True).decode() for ids in expected] == texts

    whole = file_of(imported.vocabulary).whole()
    file, whole_ids = cut_down(whole, spelled_in_bytes("".join(texts)))
    template = (reference_data / "templates/mistralai-Mistral-Nemo-Instruct-2407.jinja").read_text()
    data = bpe_gguf(tmp_path / "a", file, "tekken", bos_token_id=1, chat_template=template)
    from_gguf = read_vocabulary({"a.gguf": data}).tokenizer
    assert [
        [whole_ids[n] for n in from_gguf.encode(t, add_special=True)] for t in texts
    ] == expected


def test_a_later_version_lists_its_special_tokens(tmp_path):
    (path := tmp_path / "tekken.json").write_bytes(small())
    library, imported = Tekkenizer.from_file(path), read_vocabulary({path.name: small()})
    text = "lower 11 [THINK]"
    assert imported.tokenizer.encode(text) == library.encode(text, False, False)
    assert imported.tokenizer.encode("[THINK]<SPECIAL_5>", parse_special=True) == [3, 5]
    assert imported.vocabulary.roles["eos_token"] == "</s>"


@pytest.mark.parametrize(
    ("code", "data"),
    [
        ("file_cut_short", small()[:-50]),
        ("invalid_vocabulary", small(special=None)),
        ("invalid_vocabulary", small(special=SPECIAL[::-1])),
        ("invalid_vocabulary", small(default_num_special_tokens=2)),
        ("invalid_vocabulary", small(TOKENS[:-2])),
        ("invalid_vocabulary", small(TOKENS[::-1])),
        ("invalid_vocabulary", small(pattern="(")),
        ("invalid_vocabulary", small(default_vocab_size="265")),
        ("invalid_vocabulary", small(default_num_special_tokens=266)),
        ("duplicate_token", small([*TOKENS[:257], b"lo", b"11"])),
        ("id_too_large", small(default_vocab_size=2**40)),
        # tiktoken drops the text between a pattern's matches, and `tokenizers` keeps it.
        ("tokenizer_json_required", small(pattern=r"\p{L}+")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(code, data):
    with pytest.raises(InvalidInput) as refusal:
        read_vocabulary({"tekken.json": data})
    assert refusal.value.code == code
