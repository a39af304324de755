"""No id differs from tiktoken or `tokenizers`: on a sample, or with `--sweep` on everything."""

import base64
import json
from functools import cache, partial
from types import SimpleNamespace

import pytest
import tiktoken
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from tokenizer.samples import ANY_TEXT
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.huggingface.tokenizer import PipelineTokenizer

OPENAI = ["r50k", "p50k", "cl100k", "o200k"]
AS_JSON = [
    *["gpt2", "llama3", "qwen3", "smollm2", "deepseek", "roberta"],
    *["mistral", "gemma3", "bert", "t5", "flan-t5", "xlm-r"],
]
EVERY = [*OPENAI, *AS_JSON]
CONTEXTS = ["{0}", "a{0}b A{0}B", " {0}{0}'s", "'{0} 1{0}23", "\n{0}  {0}\r\n", "e{0}\u0323!{0}/"]


def tiktoken_encoding(path):
    """As tiktoken defines it, with the ranks read from `path` in place of a download."""
    lines = (line.split() for line in path.read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: ranks)
        return tiktoken.Encoding(**getattr(openai_public, path.stem)())


def without_special_tokens(file):
    """A Unigram model that, like SentencePiece's, never makes a special token of ordinary text."""
    special = {entry["content"] for entry in file["added_tokens"] if entry["special"]}
    model = file["model"]
    vocab = [(f"no text {text}" if text in special else text, p) for text, p in model["vocab"]]
    return tokenizers.models.Unigram(vocab, model["unk_id"])


@pytest.fixture(scope="module")
def oracles(published_paths):
    @cache
    def load(name):
        path = published_paths(name)[0]
        if name in OPENAI:
            encoding = tiktoken_encoding(path)
            return SimpleNamespace(
                plain=encoding.encode_ordinary,
                special=lambda text: encoding.encode(text, allowed_special="all"),
                special_texts=sorted(encoding.special_tokens_set),
            )
        library = tokenizers.Tokenizer.from_file(str(path))
        if isinstance(library.model, tokenizers.models.Unigram):
            library.model = without_special_tokens(json.loads(path.read_bytes()))

        def encode(text, special):
            library.encode_special_tokens = not special
            return library.encode(text, add_special_tokens=special).ids

        return SimpleNamespace(
            library=library,
            plain=partial(encode, special=False),
            special=partial(encode, special=True),
            special_texts=sorted(t.content for t in library.get_added_tokens_decoder().values()),
        )

    return load


def agrees(tokenizer, oracle, text, **options):
    """Whether the ids are the oracle's, or the text is rightly refused for a missing byte."""
    try:
        return tokenizer.encode(text, **options) == oracle(text)
    except InvalidInput as error:
        kept = tokenizer.decode(oracle(text))
        return error.code == "byte_without_token" and len(kept) < len(text.encode())


@pytest.mark.parametrize("name", EVERY)
def test_every_published_vocabulary_runs_in_the_kernel(published, name):
    assert published(name).tokenizer.engine == "native"


@pytest.mark.parametrize("name", EVERY)
def test_flores_gets_the_oracles_ids(published, oracles, flores, pytestconfig, name):
    tokenizer, oracle = published(name).tokenizer, oracles(name).plain
    stride = 1 if pytestconfig.getoption("--sweep") else 101
    paths = sorted((flores / "devtest").iterdir())
    assert len(paths) == 204
    for path in paths:
        sentences = path.read_text(encoding="utf-8").split("\n")[::stride]
        assert [text for text in sentences if not agrees(tokenizer, oracle, text)] == []


@pytest.mark.parametrize("name", AS_JSON)
def test_a_long_text_in_every_language_gets_the_oracles_ids_and_decoding(
    published, oracles, flores, pytestconfig, name
):
    """`encode` cuts this text into slices, and the library does not."""
    tokenizer, oracle = published(name).tokenizer, oracles(name)
    length = 15_000 if pytestconfig.getoption("--sweep") else 500
    paths = sorted((flores / "devtest").iterdir())
    text = "\n".join(path.read_text(encoding="utf-8")[:length] for path in paths)
    ids = oracle.plain(text)
    assert tokenizer.encode(text) == tokenizer.encode_spans(text).ids.tolist() == ids
    assert tokenizer.decode(ids).decode() == oracle.library.decode(ids, skip_special_tokens=False)


@pytest.mark.parametrize(
    "name", ["smollm2", "qwen3", "deepseek", "roberta", "mistral", "bert", "t5"]
)
def test_offsets_are_those_of_the_other_engine(published, flores, name):
    native = published(name).tokenizer
    library = PipelineTokenizer(native.vocabulary)
    for path in sorted((flores / "devtest").iterdir()):
        text = path.read_text(encoding="utf-8")[:200]
        assert [*map(list, native.encode_spans(text))] == [*map(list, library.encode_spans(text))]


@pytest.mark.parametrize("name", EVERY)
def test_every_code_point_gets_the_oracles_ids_in_every_context(
    published, oracles, pytestconfig, name
):
    tokenizer, oracle = published(name).tokenizer, oracles(name).plain
    sample = [*range(0x180), *range(0x180, 0x20000, 97), *range(0x20000, 0x110000, 4999)]
    points = range(0x110000) if pytestconfig.getoption("--sweep") else sample
    characters = (chr(point) for point in points if not 0xD800 <= point < 0xE000)
    texts = (" ".join(context.format(each) for context in CONTEXTS) for each in characters)
    assert [text for text in texts if not agrees(tokenizer, oracle, text)] == []


@pytest.mark.parametrize("name", EVERY)
def test_any_text_gets_the_oracles_ids(published, oracles, pytestconfig, name):
    tokenizer, oracle = published(name).tokenizer, oracles(name)

    @settings(max_examples=5000 if pytestconfig.getoption("--sweep") else 100)
    @given(st.lists(ANY_TEXT | st.sampled_from(oracle.special_texts), max_size=4).map("".join))
    def check(text):
        assert agrees(tokenizer, oracle.plain, text)
        assert agrees(tokenizer, oracle.special, text, parse_special=True, add_special=True)

    check()


@pytest.mark.parametrize(
    ("name", "stem"),
    [("gpt2", "gpt-2"), ("llama3", "llama-bpe"), ("qwen3", "qwen2"), ("bert", "bert-bge")],
)
def test_llama_cpps_vectors_pass(published, reference_data, name, stem):
    inputs, outputs = (
        (reference_data / "vectors" / f"{stem}.{kind}").read_bytes().decode()
        for kind in ("inp", "out")
    )
    texts = inputs.split("\n__ggml_vocab_test__\n")[:-1]
    expected = [[int(token) for token in line.split()] for line in outputs.splitlines()]
    assert len(texts) == 46
    assert [published(name).tokenizer.encode(text) for text in texts] == expected


@pytest.mark.parametrize(
    ("text", "gpt2", "cl100k", "o200k"),
    [
        ("Hello, world!", "15496 11 995 0", "9906 11 1917 0", "13225 11 2375 0"),
        ("strawberry", "301 1831 8396", "496 675 15717", "302 1618 19772"),
        (" strawberry", "41236", "73700", "101830"),
        ("The answer is ", "464 3280 318 220", "791 4320 374 220", "976 6052 382 220"),
        (
            " SolidGoldMagikarp",
            "43453",
            "22925 26509 34015 1609 8035",
            "35764 30717 20101 507 11784",
        ),
        ("20261225", "1238 2075 1065 1495", "2366 21018 914", "1323 38189 1161"),
        ("\t't", "197 470", "197 956", "197 1507"),
        ("it'ſ'Tok", "270 6 129 123 6 19042", "275 6 129 123 17773 564", "278 6 70067 6 41032"),
        ("\U000323b0's", *["172 110 236 108 6 82"] * 3),
    ],
)
def test_well_known_texts_get_their_ids(published, text, gpt2, cl100k, o200k):
    for name, ids in {"gpt2": gpt2, "r50k": gpt2, "cl100k": cl100k, "o200k": o200k}.items():
        assert published(name).tokenizer.encode(text) == [int(token) for token in ids.split()]


@pytest.mark.parametrize("name", OPENAI)
def test_openais_files_get_tiktokens_special_tokens_and_size(published, published_paths, name):
    encoding, imported = tiktoken_encoding(published_paths(name)[0]), published(name)
    special = {text: encoding.encode_single_token(text) for text in encoding.special_tokens_set}
    assert imported.tokenizer.special_tokens == special
    assert imported.tokenizer.size == encoding.n_vocab
    assert imported.vocabulary.roles == {"eos_token": "<|endoftext|>"}
