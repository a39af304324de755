"""The programs that exports are for, each as a function from a text to its ids."""

import json
import subprocess
from base64 import b64decode
from functools import partial

import tiktoken
import tokenizers
from sentencepiece import SentencePieceProcessor

from support.processes import PATIENCE
from support.services import program

# How `/encode` is asked for the ids that each program gives.
FLAGS = {
    "transformers": {"parse_special": True, "add_special": True},
    "tiktoken": {"parse_special": True},
    "sentencepiece": {},
    "llama.cpp": {"parse_special": True, "add_special": True},
}


def llama_tokenize(path, text):
    command = [program("llama-tokenize"), "--model", path, "--ids", "--no-escape", "--stdin"]
    ended = subprocess.run(command, input=text.encode(), capture_output=True, timeout=PATIENCE)
    assert ended.returncode == 0, ended.stderr.decode(errors="replace")[-2000:]
    return json.loads(ended.stdout)


def load(target, data, folder, pattern=None, special_tokens=()):
    """Open an export. For transformers, `data` is the tokenizer.json."""
    if target == "llama.cpp":
        (path := folder / "export.gguf").write_bytes(data)
        return partial(llama_tokenize, path)
    if target == "sentencepiece":
        return SentencePieceProcessor(model_proto=data).encode
    if target == "tiktoken":
        ranks = {b64decode(token): int(rank) for token, rank in map(bytes.split, data.splitlines())}
        encoding = tiktoken.Encoding(
            "export", pat_str=pattern, mergeable_ranks=ranks, special_tokens=dict(special_tokens)
        )
        return partial(encoding.encode, allowed_special="all")
    library = tokenizers.Tokenizer.from_buffer(data)
    return lambda text: library.encode(text).ids
