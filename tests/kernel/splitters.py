"""The kernel's splitter for some options of training."""

from tokenry.tokenizer.engines.native.splitter import Preparation
from tokenry.tokenizer.vocabulary.plain import empty_vocabulary, split_patterns


def splitter_of(split, specials=(), *, split_digits=False, **normalizing):
    vocabulary = empty_vocabulary("byte_bpe", split_patterns(split, split_digits), **normalizing)
    return Preparation(
        vocabulary.with_tokens([b"a"]).with_added_tokens(specials, specials)
    ).splitter
