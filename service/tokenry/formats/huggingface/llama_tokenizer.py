"""The ids of transformers 5's `LlamaTokenizer`, which are not always those of the model's files.

That class keeps only the tokens and merges, and puts its own steps around them. They add no prefix
space to a text that begins with a space, so Mistral v1 has " Hello" as [22557] there, and as
[28705, 22557] by its own files.
"""

from collections.abc import Iterator
from contextlib import suppress

from tokenry.errors import InvalidInput, Notice
from tokenry.formats.checks.probe import PROBES
from tokenry.formats.common.interface import Source
from tokenry.formats.configuration import Configuration
from tokenry.formats.huggingface.from_sentencepiece import merges_of
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import AddedToken, Vocabulary
from tokenry.tokenizer.vocabulary.parts import Part
from tokenry.tokenizer.vocabulary.pipeline import model_type, step_types
from tokenry.tokenizer.vocabulary.sentencepiece import spellings_of, user_defined_tokens
from tokenry.tokenizer.vocabulary.spelling import BYTE_TOKENS, SPACE_MARK
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json, spelled_ids


def is_named_by(config: Configuration) -> bool:
    return config.tokenizer_class == "LlamaTokenizer"


def require_class(source: Source) -> None:
    if not is_named_by(source.config):
        raise InvalidInput(
            "option_not_applicable",
            f"transformers_ids needs a tokenizer_config.json whose tokenizer_class is "
            f"LlamaTokenizer, and {source.file.name:.200} came with none. Upload it too, or leave "
            "transformers_ids out.",
            "/transformers_ids",
        )


def rebuild(file: Part, config: Configuration) -> Part:
    """Return the tokenizer.json that the class makes of `file`."""
    model = file["model"]
    if model_type(model) != "BPE" or "ByteLevel" in step_types(file.get("pre_tokenizer")):
        return file  # transformers loads such a file as it is, as it does DeepSeek's
    adds_prefix = config.settings.get("add_prefix_space") is not False
    scheme = "always" if config.settings.get("legacy") else "first"
    # The class names no unknown token. That changes nothing where every byte has a token.
    unknown = model.get("unk_token") if model["vocab"].keys() >= {*BYTE_TOKENS} else None
    return file | {
        "normalizer": None,
        "pre_tokenizer": {
            "type": "Metaspace",
            "replacement": SPACE_MARK,
            "prepend_scheme": scheme if adds_prefix else "never",
            "split": False,
        },
        "decoder": parts.space_mark_decoder(strip_prefix=adds_prefix),
        "model": parts.bpe(
            model["vocab"], model["merges"], unk_token=unknown, fuse_unk=True, byte_fallback=True
        ),
    }


def convert(model: Vocabulary, config: Configuration) -> Part:
    """Return the tokenizer.json that the class makes of a .model file. It merges in id order."""
    spellings = spellings_of(model)
    vocab = spelled_ids(dict(enumerate(spellings)), model.added_tokens)
    merges = merges_of(spellings, vocab)
    merges.sort(key=lambda pair: (vocab[pair[0] + pair[1]], len(pair[0])))
    user_defined = {
        token: AddedToken(token, text, special=False)
        for token, text in user_defined_tokens(model).items()
    }
    added = user_defined | {token.id: token for token in model.added_tokens}
    prefix_ids = model.prefix_ids if config.settings.get("add_bos_token") else ()
    suffix_ids = model.suffix_ids if config.settings.get("add_eos_token") else ()
    unknown = spellings[model.unknown_id or 0]
    file = parts.tokenizer_json(
        parts.bpe(vocab, merges, unk_token=unknown),
        [parts.added_token(token) for token in sorted(added.values())],
        post_processor=parts.template_of_ids(vocab, prefix_ids, suffix_ids),
    )
    return rebuild(file, config)


def compare(tokenizer: Tokenizer, rebuilt: Part) -> Iterator[Notice]:
    """Warn, with an example, if `rebuilt` gives other ids than `tokenizer`."""
    after_added = [f"{token.text}Hello" for token in tokenizer.added_tokens[:3]]
    with suppress(InvalidInput):  # transformers cannot load or encode it either
        theirs = load_tokenizer(read_tokenizer_json(rebuilt))
        for text in (" Hello", *after_added, *PROBES):
            here, there = (
                each.encode(text, parse_special=True, add_special=True)
                for each in (tokenizer, theirs)
            )
            if here != there:
                yield Notice(
                    "transformers_differs",
                    "transformers 5's LlamaTokenizer replaces the steps of this vocabulary with "
                    f"its own: {text!r:.60} is {there!s:.80} there, and {here!s:.80} here. For "
                    "its ids, import with transformers_ids.",
                )
                return
