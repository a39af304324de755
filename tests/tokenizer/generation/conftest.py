"""A tokenizer of every family: published ones, and small ones with their rare features."""

import json
from functools import cache
from importlib.resources import files

import pytest
import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers, trainers

from support.vocabularies import SMALL
from tokenizer.samples import DOCUMENTS, byte_level_json, import_json
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.engines.huggingface.tokenizer import PipelineTokenizer


def unigram():
    library = tokenizers.Tokenizer(models.Unigram())
    library.normalizer = normalizers.NFKC()
    library.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    library.decoder = decoders.Metaspace()
    trainer = trainers.UnigramTrainer(
        vocab_size=100, unk_token="<unk>", special_tokens=["<unk>", "</s>"], show_progress=False
    )
    library.train_from_iterator(DOCUMENTS, trainer)
    library.add_special_tokens([tokenizers.AddedToken("<mask>", lstrip=True)])
    return library


def word_suffix():
    library = tokenizers.Tokenizer(models.BPE(unk_token="<unk>", end_of_word_suffix="</w>"))
    library.pre_tokenizer = pre_tokenizers.Whitespace()
    library.decoder = decoders.BPEDecoder()
    trainer = trainers.BpeTrainer(
        vocab_size=150, special_tokens=["<unk>"], end_of_word_suffix="</w>", show_progress=False
    )
    library.train_from_iterator(DOCUMENTS, trainer)
    return library


def added_spaces():
    """As in Gemma, a run of `▁` is both an added token and what the model makes of spaces."""
    library = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
    library.normalizer = normalizers.Replace(" ", "▁")
    library.decoder = decoders.Replace("▁", " ")
    trainer = trainers.BpeTrainer(vocab_size=150, special_tokens=["<unk>"], show_progress=False)
    library.train_from_iterator([*" ".join(DOCUMENTS).split(), *["   "] * 1_000], trainer)
    library.add_tokens([tokenizers.AddedToken("▁▁▁", normalized=False)])
    return library


def normalized_added():
    library = unigram()
    library.normalizer = normalizers.Lowercase()
    library.add_tokens(["low tower"])
    return library


def looking_behind():
    library = tokenizers.Tokenizer.from_str(json.dumps(byte_level_json()))
    split = pre_tokenizers.Split(tokenizers.Regex(r"(?<=o)w(?=er!)"), "isolated")
    library.pre_tokenizer = pre_tokenizers.Sequence([split, library.pre_tokenizer])
    return library


def imported(library):
    return import_json(json.loads(library.to_str()))


def sentencepiece_model():
    file = files("mistral_common") / "data/mistral_instruct_tokenizer_240323.model.v3"
    return read_vocabulary({"tokenizer.model": file.read_bytes()}).tokenizer


BUILT = {
    "unigram": lambda: imported(unigram()).tokenizer,
    "unigram on tokenizers": lambda: PipelineTokenizer(imported(unigram()).vocabulary),
    "word suffix": lambda: PipelineTokenizer(imported(word_suffix()).vocabulary),
    "added spaces": lambda: imported(added_spaces()).tokenizer,
    "sentencepiece": sentencepiece_model,
}
RARE = {
    "normalized added": lambda: imported(normalized_added()).tokenizer,
    "looking behind": lambda: imported(looking_behind()).tokenizer,
}
TRAINING_TEXTS = [
    *DOCUMENTS,
    "1987 23987 987 123987 21 21",
    '"The lowest tower is!!" the tower is!!',
]
TRAINED = {
    "waiting pattern": {"split": {"pattern": r'[a-z ]+!!|"[^"]*"|[a-z]+|[\s\S]'}},
    "NFKC characters": {"mode": "char_bpe", "byte_fallback": True, "normalize": "nfkc"},
    "superwords": {"superwords_from": 300},
    "digits from the right": {"digit_groups": {"size": 3, "from": "right"}},
}


@pytest.fixture(scope="session")
def family_named(load, train):
    @cache
    def named(name):
        if name in TRAINED:
            return train(TRAINING_TEXTS * 3, vocab_size=420, **TRAINED[name])
        build = (BUILT | RARE).get(name)
        return build() if build else load(name)

    return named


@pytest.fixture(
    scope="session", params=[*SMALL, *BUILT, *TRAINED, "gpt2", "o200k", "qwen3", "bert", "mistral"]
)
def family(request, family_named):
    return family_named(request.param)
