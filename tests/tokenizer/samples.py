"""Small vocabularies made by the libraries themselves, and model-written text to try them on."""

import json
from base64 import b64encode

import tokenizers
from hypothesis import strategies as st
from tokenizers import decoders, models, pre_tokenizers, trainers

from tokenry.formats.importing import read_vocabulary

DOCUMENTS = [
    "The lowest tower is lower than the newest tower, and it's wider.\n\nIt was built in 1987.",
    "def lowerCase(words):\n    return [word.lower() for word in words]  # 1987, 1988\n",
    "Ｔｈｅ café's ﬁrst cafe\u0301 opened.  ΟΔΟΣ İstanbul ½ ١٢٣ 今日は晴れ、今日は雨。 😀😀",
] * 2
TEXTS = [
    *DOCUMENTS[:3],
    "",
    " ",
    "slower towers  \r\n\t in 19871988, THE LOWEST'S",
    "雪 snow 😀🙂 \x00 <unk> </w> low</w>",
    "<s>low</s> <pad><s> <|end|>",
]
FRAGMENTS = [
    *" \t\r\n'/.,-<>|aesSdlL019",
    "  ",
    "'ll",
    "'ſ",
    "the",
    "é",
    "e\u0301",
    "雪",
    "😀",
    "½",
]
ANY_TEXT = st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=30).map(
    "".join
)


def byte_level_json():
    library = tokenizers.Tokenizer(models.BPE())
    library.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    library.decoder = decoders.ByteLevel()
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    trainer = trainers.BpeTrainer(vocab_size=340, initial_alphabet=alphabet, show_progress=False)
    library.train_from_iterator(DOCUMENTS, trainer)
    library.add_special_tokens(["<|end|>"])
    return json.loads(library.to_str())


def added_token(token, text, **flags):
    rules = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": token, "content": text, "special": True, **rules, **flags}


def rank_file(*later_tokens):
    tokens = [*(bytes([byte]) for byte in range(256)), *later_tokens]
    return b"".join(b64encode(token) + b" %d\n" % rank for rank, token in enumerate(tokens))


def merge_files(file):
    vocab = file["model"]["vocab"] | {t["content"]: t["id"] for t in file["added_tokens"]}
    lines = ["#version: 0.2", *map(" ".join, file["model"]["merges"]), ""]
    return {"vocab.json": json.dumps(vocab).encode(), "merges.txt": "\n".join(lines).encode()}


def import_json(file, **config):
    files = {"tokenizer.json": json.dumps(file).encode()}
    if config:
        files["tokenizer_config.json"] = json.dumps(config).encode()
    return read_vocabulary(files)


def library_of(file, *, parse_special=True):
    library = tokenizers.Tokenizer.from_str(json.dumps(file))
    library.encode_special_tokens = not parse_special
    return library


def codes(notices):
    return [notice.code for notice in notices]
