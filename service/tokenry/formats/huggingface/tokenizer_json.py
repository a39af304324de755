"""tokenizer.json: imported whole, and exported alone or with its tokenizer_config.json."""

from collections.abc import Iterator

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
from tokenry.formats.configuration import write_configuration
from tokenry.formats.huggingface import llama_tokenizer
from tokenry.formats.huggingface.from_sentencepiece import sentencepiece_as_json
from tokenry.formats.huggingface.from_table import table_as_json
from tokenry.tokenizer.engines.huggingface.library import library_errors
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import Pipeline, Table, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import plain

# Under any model's own class, transformers would put that model's split in place of ours.
TOKENIZER_CLASS = "PreTrainedTokenizerFast"
_FILENAME = "tokenizer.json"


def _is_tokenizer_json(file: File) -> bool:
    return isinstance(file.fields.get("model"), dict)


def _read(source: Source) -> Reading:
    saved, config = source.file.fields, source.config
    file = plain(saved)
    if source.options.transformers_ids:
        llama_tokenizer.require_class(source)
        file = llama_tokenizer.rebuild(file, config)

    def warnings(tokenizer: Tokenizer) -> Iterator[Notice]:
        yield from about_tokenizer_json(saved, tokenizer)
        if llama_tokenizer.is_named_by(config) and not source.options.transformers_ids:
            yield from llama_tokenizer.compare(tokenizer, llama_tokenizer.rebuild(file, config))

    return Reading(Vocabulary(Pipeline(file), config.roles, config.chat_templates), warnings)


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
