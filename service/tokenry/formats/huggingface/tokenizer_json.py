"""tokenizer.json: imported whole, and exported alone or with its tokenizer_config.json."""

from collections.abc import Iterator
from itertools import count

import orjson
import tokenizers

from tokenry.errors import Notice
from tokenry.formats.checks.notices import about_tokenizer_json
from tokenry.formats.common.files import Clue, Evidence, File
from tokenry.formats.common.interface import (
    JSON_TYPE,
    ZIP_TYPE,
    Exporter,
    Files,
    Format,
    Reading,
    Reference,
    Source,
)
from tokenry.formats.common.steps import Part, added_token
from tokenry.formats.configuration import Configuration, write_configuration
from tokenry.formats.huggingface import llama_tokenizer
from tokenry.formats.huggingface.from_sentencepiece import sentencepiece_as_json
from tokenry.formats.huggingface.from_table import table_as_json
from tokenry.tokenizer.engines.huggingface.library import library_errors
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import AddedToken, Pipeline, Table, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import model_ids, plain

# Under any model's own class, transformers would put that model's split in place of ours.
TOKENIZER_CLASS = "PreTrainedTokenizerFast"
_FILENAME = "tokenizer.json"


def _is_tokenizer_json(file: File) -> bool:
    return isinstance(file.fields.get("model"), dict)


def _read(source: Source) -> Reading:
    saved, config = source.file.fields, source.config
    file = _with_configured_tokens(plain(saved), config)
    if source.options.transformers_ids:
        llama_tokenizer.require_class(source)
        file = llama_tokenizer.rebuild(file, config)

    def warnings(tokenizer: Tokenizer) -> Iterator[Notice]:
        yield from about_tokenizer_json(saved, tokenizer)
        if llama_tokenizer.is_named_by(config) and not source.options.transformers_ids:
            yield from llama_tokenizer.compare(tokenizer, llama_tokenizer.rebuild(file, config))

    return Reading(Vocabulary(Pipeline(file), config.roles, config.chat_templates), warnings)


def _with_configured_tokens(file: Part, config: Configuration) -> Part:
    """Add the tokens that only the configuration names, as transformers does."""
    entries = list(file.get("added_tokens", ()))
    listed = {entry["content"] for entry in entries}
    if not (missing := [text for text in config.named_tokens if text not in listed]):
        return file
    own, declared = model_ids(file["model"]), {token.text: token for token in config.added_tokens}
    new_ids = count(len(file["model"]["vocab"]) + len(listed - own.keys()))
    for text in missing:
        token = declared.get(text, AddedToken(-1, text))
        special = token.special or text in config.roles.values()
        rules = {"normalized": not token.special} | config.rules_of(token)
        numbered = AddedToken(own[text] if text in own else next(new_ids), text, special)
        entries.append(added_token(numbered, **rules))
    return {**file, "added_tokens": entries}


def _write(tokenizer: Tokenizer) -> Files:
    definition = tokenizer.vocabulary.definition
    if isinstance(definition, Pipeline):
        file = plain(definition.tokenizer_json)
    elif isinstance(definition, Table):
        file = table_as_json(definition)
    else:
        file = sentencepiece_as_json(definition)
    return {_FILENAME: orjson.dumps(file)}


def _write_with_configuration(tokenizer: Tokenizer) -> Files:
    config = write_configuration(tokenizer, {"tokenizer_class": TOKENIZER_CLASS})
    return {**_write(tokenizer), "tokenizer_config.json": config}


def _verify(_: Tokenizer, files: Files) -> Reference:
    with library_errors():
        library = tokenizers.Tokenizer.from_buffer(files[_FILENAME])
    return Reference(lambda text: library.encode(text).ids, parse_special=True, add_special=True)


FORMAT = Format(
    clues=[Clue(_FILENAME, Evidence.JSON_FIELD, _is_tokenizer_json)],
    read=_read,
    filenames=[_FILENAME],
    options=["transformers_ids"],
    supersedes=["vocab.json", "merges.txt"],
    exporters={
        "huggingface": Exporter("huggingface.zip", ZIP_TYPE, _write_with_configuration, _verify),
        "tokenizer_json": Exporter(_FILENAME, JSON_TYPE, _write, _verify),
    },
)
