"""Mistral's tekken.json: tiktoken's ranks and a pattern, with the special tokens' ids first."""

from base64 import b64decode

from tokenry.formats.common.files import Clue, Evidence, File
from tokenry.formats.common.interface import Format, Reading, Source
from tokenry.formats.common.refusals import bad_file, check_id, refuse_duplicates
from tokenry.formats.ranks import in_tiktoken
from tokenry.tokenizer.engines.native.models import recover_merges
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import AddedToken
from tokenry.tokenizer.vocabulary.spelling import spell_bytes
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json

# Files up to version 7 list no special tokens, and `mistral-common` supplies these.
_LAST_VERSION_WITHOUT_SPECIAL_TOKENS = 7
_EARLY_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]"),
    *("[IMG_END]", "[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"),
    "[TOOL_CONTENT]",
)
_ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}


def _is_tekken(file: File) -> bool:
    config = file.fields.get("config")
    return isinstance(config, dict) and "pattern" in config and "vocab" in file.fields


def _read(source: Source) -> Reading:
    file, config = source.file, source.file.fields["config"]
    size = _count(file, "default_vocab_size", source.max_id)
    special = _special_tokens(file, _count(file, "default_num_special_tokens", source.max_id))
    tokens = _tokens(file, max(0, size - len(special)))
    spellings = [spell_bytes(data) for data in tokens]
    refuse_duplicates(file.name, [*special, *spellings])

    model = parts.bpe(
        {text: token for token, text in enumerate([*special, *spellings])},
        [[spellings[left], spellings[right]] for left, right in recover_merges(tokens)],
        ignore_merges=True,
    )
    added = [AddedToken(token, text) for token, text in enumerate(special)]
    pipeline = parts.tokenizer_json(
        model,
        [parts.added_token(token) for token in added],
        pre_tokenizer=parts.sequence(
            "pretokenizers", [parts.split(config["pattern"]), parts.byte_level()]
        ),
        post_processor=parts.template([t for t in added if t.text == _ROLES["bos_token"]], []),
        decoder=parts.byte_level(),
    )
    roles = {role: text for role, text in _ROLES.items() if text in special} | source.config.roles
    ranks = {data: token for token, data in enumerate(tokens, len(special))}
    return Reading(
        read_tokenizer_json(pipeline, roles, source.config.chat_templates),
        # tiktoken and `tokenizers` read some patterns differently.
        reference=in_tiktoken(ranks, config["pattern"]),
    )


def _count(file: File, field: str, max_id: int) -> int:
    count = file.fields["config"].get(field)
    if type(count) is not int or count < 1:
        reason = f"has {count!r:.40} as its {field}, which must be a whole number above 0."
        raise bad_file("invalid_vocabulary", file.name, reason)
    return check_id(file.name, count - 1, max_id) + 1


def _special_tokens(file: File, count: int) -> list[str]:
    """Return the texts of the first `count` ids. One that has no name is `<SPECIAL_n>`."""
    if (listed := file.fields.get("special_tokens")) is not None:
        _check_ranks(file, [entry["rank"] for entry in listed])
        named = [entry["token_str"] for entry in listed]
    elif int(file.fields["config"]["version"].lstrip("v")) <= _LAST_VERSION_WITHOUT_SPECIAL_TOKENS:
        named = list(_EARLY_SPECIAL_TOKENS)
    else:
        raise bad_file("invalid_vocabulary", file.name, "does not list its special tokens.")
    if len(named) > count:
        reason = f"has {len(named):,} special tokens, and room for {count:,}."
        raise bad_file("invalid_vocabulary", file.name, reason)
    return [*named, *(f"<SPECIAL_{token}>" for token in range(len(named), count))]


def _tokens(file: File, count: int) -> list[bytes]:
    """The file lists more tokens than the model uses, so only the first `count` are taken."""
    entries = file.fields["vocab"][:count]
    if len(entries) < count:
        reason = f"has {len(entries):,} tokens, where its config promises {count:,}."
        raise bad_file("invalid_vocabulary", file.name, reason)
    _check_ranks(file, [entry["rank"] for entry in entries])
    tokens = [b64decode(entry["token_bytes"], validate=True) for entry in entries]
    if tokens[:256] != [bytes([byte]) for byte in range(256)] or b"" in tokens:
        reason = "must begin with the 256 bytes in order, and have no empty token."
        raise bad_file("invalid_vocabulary", file.name, reason)
    return tokens


def _check_ranks(file: File, ranks: list[int]) -> None:
    for position, rank in enumerate(ranks):
        if rank != position:
            reason = f"has the rank {rank!r:.40} where {position} should be."
            raise bad_file("invalid_vocabulary", file.name, reason)


FORMAT = Format(
    clues=[Clue("tekken.json", Evidence.JSON_FIELD, _is_tekken)],
    read=_read,
    filenames=["tekken*.json"],
)
