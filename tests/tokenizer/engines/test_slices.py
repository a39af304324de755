"""On the `tokenizers` engine, a text that is cut into slices gets the ids of the whole."""

import json
import random

import pytest
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, trainers

from tokenizer.samples import FRAGMENTS, library_of
from tokenry.tokenizer.engines.huggingface import slices as pipeline_slices
from tokenry.tokenizer.engines.huggingface.slices import Slicer
from tokenry.tokenizer.engines.huggingface.tokenizer import PipelineTokenizer
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json

SENTENCEPIECE = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
NORMALIZERS = [
    normalizers.NFC(),
    normalizers.NFKD(),
    normalizers.Lowercase(),
    normalizers.StripAccents(),
    normalizers.BertNormalizer(),
    normalizers.Replace(tokenizers.Regex(" {2,}"), " "),
    normalizers.Strip(),
]
PRE_TOKENIZERS = [
    pre_tokenizers.ByteLevel(add_prefix_space=False),
    pre_tokenizers.ByteLevel(add_prefix_space=True),
    pre_tokenizers.ByteLevel(use_regex=False),
    pre_tokenizers.Digits(individual_digits=True),
    pre_tokenizers.Metaspace(),
    pre_tokenizers.Metaspace(prepend_scheme="first"),
    pre_tokenizers.Metaspace(prepend_scheme="first", split=False),
    pre_tokenizers.Punctuation("merged_with_next"),
    pre_tokenizers.BertPreTokenizer(),
    pre_tokenizers.Whitespace(),
    pre_tokenizers.WhitespaceSplit(),
    pre_tokenizers.Split(tokenizers.Regex(r"\w+ \w+"), "isolated"),
]
# Letters that normalizers turn into several, into a space and a mark, or into punctuation.
WORDS = ["a", "b", "ab", "B", "é", "雪", "Σ", "\u037a", "\u0140", "\ufdfa", "Ⅷ", "<s>"]


def random_text(chance):
    return "".join(
        chance.choice(WORDS) + " " if chance.random() < 0.7 else chance.choice(FRAGMENTS)
        for _ in range(300)
    )


def random_file(chance):
    library = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
    is_sentencepiece = chance.random() < 0.25
    if is_sentencepiece:
        library.normalizer = normalizers.Sequence(SENTENCEPIECE)
        library.pre_tokenizer = chance.choice([None, *[pre_tokenizers.Metaspace()] * 3])
    else:
        library.normalizer = normalizers.Sequence(chance.sample(NORMALIZERS, chance.randint(0, 2)))
        chosen = chance.sample(PRE_TOKENIZERS, chance.randint(1, 2))
        library.pre_tokenizer = pre_tokenizers.Sequence(chosen)
    trainer = trainers.BpeTrainer(vocab_size=120, special_tokens=["<unk>"], show_progress=False)
    library.train_from_iterator([random_text(chance)], trainer)
    if is_sentencepiece:
        library.pre_tokenizer = None
    flags = {flag: chance.random() < 0.2 for flag in ("rstrip", "single_word")}
    flags |= {flag: chance.random() < 0.5 for flag in ("lstrip", "normalized", "special")}
    text = chance.choice(["<s>", "<s>", "ab", "ab", "B", "a b", " a", "\u037a"])
    library.add_tokens([tokenizers.AddedToken(text, **flags)])
    file = json.loads(library.to_str())
    if flags["special"]:  # the library would make it of ordinary text, and tokenry never does
        file["model"]["merges"] = [
            pair for pair in file["model"]["merges"] if "".join(pair) != text
        ]
    return file


def count_slices(file, text):
    return len(list(Slicer(file, library_of(file)).slices(text)))


@pytest.mark.slow
def test_slices_get_the_ids_of_the_whole_in_any_pipeline(monkeypatch):
    monkeypatch.setattr(pipeline_slices, "_SLICE", 16)
    chance, cut = random.Random(11), 0
    for _ in range(300):
        file, text = random_file(chance), random_text(chance)
        tokenizer = PipelineTokenizer(read_tokenizer_json(file))
        for parse_special in (False, True):
            expected = library_of(file, parse_special=parse_special).encode(text).ids
            assert tokenizer.encode(text, parse_special=parse_special) == expected
        cut += count_slices(file, text) > 1
    assert 50 < cut < 300


@pytest.mark.parametrize("name", ["smollm2", "bert"])
def test_long_texts_in_every_language_get_the_ids_of_the_whole(published_paths, flores, name):
    paths = sorted((flores / "devtest").iterdir())
    text = "\n".join(path.read_text(encoding="utf-8")[:1_500] for path in paths)
    file = json.loads(published_paths(name)[0].read_bytes())
    texts = [text, "", "a short one", text[::-1][:50_000]]
    tokenizer = PipelineTokenizer(read_tokenizer_json(file))
    found = tokenizer.encode_arrays(texts, parse_special=True, add_special=True)
    expected = library_of(file).encode_batch(texts)
    assert [ids.tolist() for ids in found] == [each.ids for each in expected]
    assert count_slices(file, text) > 30
