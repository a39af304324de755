"""BERT's vocab.txt: a WordPiece token on each line, whose id is its line's number from 0."""

import re
from collections.abc import Iterator, Mapping, Sequence

from tokenry.errors import InvalidInput, Notice
from tokenry.formats.checks.notices import about_tokenizer_json
from tokenry.formats.common.files import Clue, Evidence, File
from tokenry.formats.common.interface import Format, Reading, Source
from tokenry.formats.common.refusals import bad_file, check_id, unsupported
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import AddedToken
from tokenry.tokenizer.vocabulary.parts import Part
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json

_ROLES = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "cls", "sep", "pad", "mask")}
_NEEDED_ROLES = ("unk_token", "cls_token", "sep_token")
_UNKNOWN_LINE = re.compile(r"^\[UNK\][ \t]*$", re.MULTILINE)
# The classes of transformers that tokenize as BERT does. Others have a vocab.txt too, such as
# those of Japanese BERT and ESM, and split text in their own ways.
_BERT_CLASSES = re.compile(
    r"(Bert|DistilBert|Electra|MobileBert|ConvBert|SqueezeBert|RetriBert|LayoutLM|Lxmert|Realm"
    r"|DPR\w+|PreTrained)Tokenizer|TokenizersBackend|"
)


def _is_word_list(file: File) -> bool:
    return bool(_UNKNOWN_LINE.search(file.text) or re.fullmatch(r"vocab.*\.txt", file.basename))


def _read(source: Source) -> Reading:
    file, config = source.file, source.config
    if not _BERT_CLASSES.fullmatch(config.tokenizer_class):
        raise unsupported(file.name, f"belongs to a {config.tokenizer_class:.60}")
    # Only ASCII white space is stripped: Chinese BERT has U+2028 as a token.
    lines = [line.rstrip(" \t") for line in file.text.rstrip(" \t\n").split("\n")]
    check_id(file.name, len(lines) - 1, source.max_id)
    vocab = {text: token for token, text in enumerate(lines) if text}
    roles = {role: text for role, text in _ROLES.items() if text in vocab} | config.roles
    for role in _NEEDED_ROLES:
        if (text := roles.get(role, _ROLES[role])) not in vocab:
            reason = f"is not a whole WordPiece vocabulary: no line holds just {text!r:.40}."
            raise bad_file("invalid_vocabulary", file.name, reason)
    pipeline = parts.bert(
        vocab,
        _added_tokens(source, vocab, roles),
        roles,
        lowercase=_lowercase(source, lines),
        strip_accents=config.settings.get("strip_accents"),
        handle_chinese_chars=config.settings.get("tokenize_chinese_chars", True),
    )

    def warnings(tokenizer: Tokenizer) -> Iterator[Notice]:
        yield from about_tokenizer_json(pipeline, tokenizer)
        if lost := sorted({*range(len(lines))} - {*vocab.values()}):
            yield Notice(
                "lines_without_token",
                f"{len(lost):,} lines are blank or repeated later, the first being line "
                f"{lost[0] + 1}. As in BERT, each still takes an id. If an editor added them, "
                "the ids after them are wrong: import the original file.",
            )

    return Reading(read_tokenizer_json(pipeline, roles, config.chat_templates), warnings)


def _lowercase(source: Source, lines: Sequence[str]) -> bool:
    name, asked = source.file.name, source.options.lowercase
    configured: bool | None = source.config.settings.get("do_lower_case")
    if None not in (asked, configured) and asked != configured:
        raise InvalidInput(
            "lowercase_conflict",
            f"tokenizer_config.json has do_lower_case {str(configured).lower():.20}. "
            "Leave lowercase out.",
            "/lowercase",
        )
    if (lowercase := configured if asked is None else asked) is None:
        is_cased = any(line.istitle() and line.isalpha() for line in lines)
        raise InvalidInput(
            "lowercase_required",
            f"{name:.200} does not say whether text is lowercased. Upload its "
            "tokenizer_config.json too, or send lowercase. Its tokens suggest "
            f"{'false' if is_cased else 'true'}.",
            "/lowercase",
            file=name[:200],
            suggested=not is_cased,
        )
    return lowercase


def _added_tokens(source: Source, vocab: Mapping[str, int], roles: Mapping[str, str]) -> list[Part]:
    added = {text: AddedToken(vocab[text], text) for text in roles.values() if text in vocab}
    added = {token.text: token for token in source.config.added_tokens} | added
    return [
        parts.added_token(
            token, **{"normalized": not token.special} | source.config.rules_of(token)
        )
        for token in sorted(added.values())
    ]


FORMAT = Format(
    clues=[Clue("vocab.txt", Evidence.SHAPE, _is_word_list)],
    read=_read,
    filenames=["vocab.txt"],
    options=["lowercase"],
)
