"""Times one peer's trainer on one file, with GPT-2's split."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import memory_bytes

VOCAB_SIZE = 32_000
GPT2_PATTERN = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"

Train = Callable[[Path], int]  # gives the vocabulary's size


def tokenizers() -> Train:
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    def train(path: Path) -> int:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=VOCAB_SIZE, initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train([str(path)], trainer)
        return tokenizer.get_vocab_size()

    return train


def rustbpe() -> Train:
    from rustbpe import Tokenizer

    def train(path: Path) -> int:
        tokenizer = Tokenizer()
        with path.open(encoding="utf-8") as lines:
            tokenizer.train_from_iterator(lines, VOCAB_SIZE, pattern=GPT2_PATTERN)
        return len(tokenizer.get_mergeable_ranks())

    return train


def gigatoken() -> Train:
    from gigatoken import train_bpe

    return lambda path: len(train_bpe(path, VOCAB_SIZE, [], separator=b"\n")[0])


def gigabpe() -> Train:
    from gigabpe import train_bpe

    def train(path: Path) -> int:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return len(train_bpe([*map(str, files)], VOCAB_SIZE, pretokenizer="bytelevel")[0])

    return train


TRAINERS = {each.__name__: each for each in (tokenizers, rustbpe, gigatoken, gigabpe)}

if __name__ == "__main__":
    train = TRAINERS[sys.argv[1]]()
    began = time.perf_counter()
    size = train(Path(sys.argv[2]))
    print(json.dumps([time.perf_counter() - began, memory_bytes("VmHWM"), size]))
