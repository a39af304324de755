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
from tokenry.formats.configuration import Configuration
from tokenry.formats.huggingface import converter, llama_tokenizer
from tokenry.formats.huggingface.from_sentencepiece import for_tokenizers
from tokenry.formats.huggingface.tokenizer_config import export_settings
from tokenry.tokenizer.engines.huggingface.library import library_errors
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import AddedToken, Vocabulary
from tokenry.tokenizer.vocabulary.parts import Part, added_token
from tokenry.tokenizer.vocabulary.pipeline import Json, canonical, model_ids
from tokenry.tokenizer.vocabulary.tokenizer_json import (
    file_of,
    number_added_tokens,
    read_tokenizer_json,
)

_FILENAME = "tokenizer.json"


def _is_tokenizer_json(file: File) -> bool:
    return isinstance(file.fields.get("model"), dict)


def _read(source: Source) -> Reading:
    saved, config = source.file.fields, source.config
    file = _with_configured_tokens(canonical(saved), config)
    if source.options.transformers_ids:
        llama_tokenizer.require_class(source)
        file = llama_tokenizer.rebuild(file, config)

    def warnings(tokenizer: Tokenizer) -> Iterator[Notice]:
        yield from about_tokenizer_json(saved, tokenizer)
        if llama_tokenizer.is_named_by(config) and not source.options.transformers_ids:
            rebuilt = llama_tokenizer.rebuild(file, config)
            if rebuilt != file:
                yield from llama_tokenizer.compare(tokenizer, rebuilt)

    return Reading(read_tokenizer_json(file, config.roles, config.chat_templates), warnings)


def _with_configured_tokens(file: Part, config: Configuration) -> Part:
    """Add the tokens that only the configuration names, as transformers does."""
    entries = list(file.get("added_tokens", ()))
    listed = {entry["content"] for entry in entries}
    if not (missing := [text for text in config.named_tokens if text not in listed]):
        return file
    model, declared = file["model"], {token.text: token for token in config.added_tokens}
    texts = [*(entry["content"] for entry in entries), *missing]
    ids = number_added_tokens(texts, model_ids(model), len(model["vocab"]))
    for text in missing:
        token = declared.get(text, AddedToken(-1, text))
        special = token.special or text in config.roles.values()
        rules = {"normalized": not token.special} | config.rules_of(token)
        entries.append(added_token(AddedToken(ids[text], text, special), **rules))
    return {**file, "added_tokens": entries}


def _write(tokenizer: Tokenizer, _source_settings: Json) -> Files:
    vocabulary = tokenizer.vocabulary
    if vocabulary.library == "sentencepiece":
        vocabulary = for_tokenizers(vocabulary)
    file = canonical(file_of(vocabulary).whole())
    return {_FILENAME: orjson.dumps(converter.without_misleading_decoder(file))}


def _write_folder(tokenizer: Tokenizer, source_settings: Json) -> Files:
    files = _write(tokenizer, source_settings)
    return {**files, **converter.files_for_converter(tokenizer, source_settings)}


def _settings(vocabulary: Vocabulary, source_settings: Json) -> Json:
    settings = export_settings(vocabulary, source_settings)
    return {**settings, **converter.settings_for_converter(vocabulary)}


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
        "huggingface": Exporter(
            "huggingface.zip", ZIP_TYPE, _write_folder, _verify, configure=_settings
        ),
        "tokenizer_json": Exporter(_FILENAME, JSON_TYPE, _write, _verify),
    },
)
