"""Completing a request's options: their defaults, what a base decides, and which ones conflict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tokenry.contract.declaring import fields_of
from tokenry.contract.training import (
    DEFAULT_VOCAB_SIZE,
    ROLES,
    SplitPattern,
    TrainingOptions,
    VocabularyOptions,
)
from tokenry.errors import InvalidInput
from tokenry.formats.huggingface.tokenizer_config import roles_of
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import MAX_ADDED_TOKEN_BYTES, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.plain import NAME_OF_PATTERN, named_split
from tokenry.training.added_tokens import check_added_tokens, check_takes_new_ids
from tokenry.training.split_limits import cuts_at_marks
from tokenry.training.splits import check_pattern
from tokenry.training.starting import (
    base_vocabulary,
    has_superwords,
    new_vocabulary,
    spelled_like_tokens,
    with_superwords,
)
from tokenry.training.targets import picked_for_targets, refuse_conflicts
from tokenry.training.wordpiece import completes_bert

_EDITS = ("special_tokens", "added_tokens", *ROLES, "add_bos", "add_eos", "chat_template")
_NOT_FOR_MODE = {
    "unigram": {
        "split": "it has none, as in SentencePiece, and its tokens stay inside words",
        "digit_groups": "it has no split to group them. Send `split_digits` for single digits",
        "max_merges": "it has scores in place of merges. Send `vocab_size`",
        "superwords_from": "its tokens stay inside words, as in SentencePiece",
    },
    "wordpiece": {
        "split": "it has BERT's, since decoding puts a space between any two pieces",
        "superwords_from": "it drops the spaces between words, so no token can join two",
    },
}


def resolve_options(
    asked: VocabularyOptions, base: Tokenizer | None = None, *, has_text: bool = True
) -> TrainingOptions:
    """Return the options in full, or refuse those that conflict. `asked` may be a whole request."""
    names = {declared.name for declared in fields_of(TrainingOptions)}.intersection(asked.sent)
    chosen = {name: getattr(asked, name) for name in names}
    # A generator lets other threads run, where a very long list would hold the GIL.
    specials = dict.fromkeys(text for text in [*asked.special_tokens, *asked.roles.values()])
    if isinstance(split := asked.split, SplitPattern):
        check_pattern(split.pattern)
        chosen["split"] = NAME_OF_PATTERN.get(split.pattern, split)

    if base is None:
        chosen = picked_for_targets(asked) | chosen
    if base is None and asked.mode == "unigram":
        chosen.setdefault("byte_fallback", True)

    added = list(dict.fromkeys(asked.added_tokens))
    options = replace(TrainingOptions(**chosen), special_tokens=list(specials), added_tokens=added)
    _check_special_tokens(options)
    _check_mode(options, base.mode if base else options.mode)
    refuse_conflicts(options, base)
    start = base_vocabulary(base) if base else new_vocabulary(options)
    check_added_tokens(options, start)
    if options.marks_in_words and not (base and has_text and cuts_at_marks(start)):
        raise _conflict(
            "marks_in_words",
            "`marks_in_words` is for extending a base whose split cuts at marks as GPT-2's, "
            "Llama 3's and Qwen 3's do. Leave it out.",
        )
    if completes_bert(start, specials):
        chosen = {"add_bos": True, "add_eos": True} | chosen
        options = replace(options, add_eos=chosen["add_eos"])
    if base is None:
        return _from_nothing(options)
    return _from_base(replace(options, **_inherited(chosen, start)), asked, base, has_text)


def is_edit(asked: VocabularyOptions) -> bool:
    """Whether the options make a new version of a base by themselves, with no corpus."""
    return any(name in asked.sent for name in _EDITS)


def new_added_tokens(options: TrainingOptions, base: Tokenizer | None) -> list[str]:
    """Return the special tokens that are new, and then the other added tokens that are."""
    start = base or (new_vocabulary(options) if options.searches or options.marks_spaces else None)
    known = {token.text for token in start.added_tokens} if start else set()
    return [text for text in (*options.special_tokens, *options.added_tokens) if text not in known]


def check_room(options: TrainingOptions, ids: int, specials: int, has_base: bool = False) -> None:
    if options.vocab_size is None or options.vocab_size >= ids + specials:
        return
    start = "base" if has_base else "alphabet"
    way_out = " To cut a base down, send no corpus. To prune it, send prune_to." if has_base else ""
    raise InvalidInput(
        "vocab_size_too_small",
        f"vocab_size is {options.vocab_size:,}, but the {start} needs {ids:,} ids and the special "
        f"tokens {specials:,}. Ask for at least {ids + specials:,}.{way_out}",
        "/vocab_size",
        value=options.vocab_size,
        minimum=ids + specials,
    )


def _from_nothing(options: TrainingOptions) -> TrainingOptions:
    if options.prune_to is not None:
        raise _conflict("prune_to", "`prune_to` needs a `base` to prune.")
    if options.vocab_size is None and options.max_merges is None:
        options = replace(options, vocab_size=DEFAULT_VOCAB_SIZE)
    if options.split is None and not (options.searches or options.marks_spaces):
        options = replace(options, split=options.default_split)
    _check_agreement(options)
    byte_tokens = 256 if options.has_byte_tokens else 0
    unknown_tokens = 0 if options.mode == "byte_bpe" else 1
    specials = new_added_tokens(options, None)
    check_room(options, byte_tokens + unknown_tokens, len(specials))
    _check_start(new_vocabulary(options), options, specials)
    return options


def _from_base(
    options: TrainingOptions, asked: VocabularyOptions, base: Tokenizer, has_text: bool
) -> TrainingOptions:
    start, specials = base_vocabulary(base), new_added_tokens(options, base)
    if specials or (has_text and options.prune_to is None):
        check_takes_new_ids(start)
    has_limit = options.vocab_size is not None or options.max_merges is not None
    if options.prune_to is not None:
        _check_pruning(options, options.prune_to, base, has_text)
    elif not has_limit and (has_text or not is_edit(asked)):
        raise _conflict("vocab_size", "With `base`, send `vocab_size` or `max_merges`.")
    elif has_text:
        check_room(options, base.size, len(specials), has_base=True)
        if has_superwords(start):
            options = replace(options, superwords_from=_inherited_superwords(options, base))
    elif options.superwords_from is not None:
        raise _conflict("superwords_from", "Superwords are learned from text. Send `corpora`.")
    _check_agreement(options)
    _check_special_tokens_stay(options, base, specials)
    _check_takes_effect(asked, start)
    _check_start(start, options, specials)
    return options


def _inherited(chosen: dict[str, Any], base: Vocabulary) -> dict[str, Any]:
    named = named_split(base) if base.library == "tokenry" else None
    split, split_digits = named or (None, False)
    inherited = {
        "mode": base.mode,
        "split": split,
        "split_digits": split_digits,
        "digit_groups": None,
        "normalize": base.normal_form,
        "lowercase": base.lowercases,
        "end_of_word": bool(base.word_ends),
        "byte_fallback": base.byte_fallback,
    }
    for name, value in inherited.items():
        if chosen.get(name, value) != value:
            shown = "" if value is None else f", where it is {str(value).lower()}"
            raise _conflict(
                name, f"`{name}` comes from the base{shown}. Leave it out.", base_value=value
            )
    # A base goes on adding what it adds, unless the request says otherwise.
    inherited["add_bos"] = chosen.get("add_bos", bool(base.prefix_ids) or "bos_token" in chosen)
    inherited["add_eos"] = chosen.get("add_eos", bool(base.suffix_ids))
    return inherited


def _inherited_superwords(options: TrainingOptions, base: Tokenizer) -> int:
    if (options.superwords_from or 0) > base.size:
        raise _conflict(
            "superwords_from",
            "The base has superwords already, so any new merge may join words. Leave it out.",
        )
    return base.size


def _check_pruning(options: TrainingOptions, size: int, base: Tokenizer, has_text: bool) -> None:
    for name in (
        "vocab_size",
        "max_merges",
        "superwords_from",
        "whole_characters",
        "marks_in_words",
    ):
        if getattr(options, name) not in (None, False):
            detail = f"Pruning learns no merge, so it takes no `{name}`. Prune first, then extend."
            raise _conflict(name, detail)
    if options.objective == "parity":
        raise _conflict(
            "objective",
            "Parity chooses merges, and pruning learns none. "
            "Even out the languages with `language_temperature`.",
        )
    if not has_text:
        raise InvalidInput(
            "no_corpus", "Pruning keeps the tokens that a text needs. Send `corpora`.", "/corpora"
        )
    if size > base.size:
        raise _conflict(
            "prune_to", f"The base has only {base.size:,} ids. Ask for fewer.", maximum=base.size
        )


def _check_mode(options: TrainingOptions, mode: str) -> None:
    for name, reason in _NOT_FOR_MODE.get(mode, {}).items():
        if getattr(options, name) is not None:
            raise _conflict(name, f"The mode {mode} takes no `{name}`: {reason}.")


def _check_agreement(options: TrainingOptions) -> None:
    if options.end_of_word and options.mode != "char_bpe":
        raise _conflict("end_of_word", "`end_of_word` needs the mode char_bpe.")
    if options.byte_fallback and options.mode not in ("char_bpe", "unigram"):
        raise _conflict("byte_fallback", "`byte_fallback` needs the mode char_bpe or unigram.")
    if options.objective == "parity" and not options.has_ledger:
        raise _conflict("objective", f"Parity chooses merges, and {options.mode} has none.")
    if options.global_merges and options.objective != "parity":
        raise _conflict("global_merges", '`global_merges` needs the objective "parity".')
    if options.split_digits and options.digit_groups:
        raise _conflict("digit_groups", "Send `digit_groups` or `split_digits`, not both.")
    if options.superwords_from is not None:
        _check_superwords(options, options.superwords_from)


def _check_superwords(options: TrainingOptions, size: int) -> None:
    if not options.is_bpe:
        raise _conflict("superwords_from", f"Superwords are merges. {options.mode} has none.")
    if options.end_of_word:
        raise _conflict(
            "superwords_from",
            "`end_of_word` marks where a piece ends, and superwords drop the cuts between words. "
            "Leave one of them out.",
        )
    if options.vocab_size is not None and size > options.vocab_size:
        raise _conflict(
            "superwords_from",
            f"`superwords_from` is past the size of {options.vocab_size:,}, so no merge would "
            "join words. Lower it, or raise `vocab_size`.",
            maximum=options.vocab_size,
        )


def _check_special_tokens(options: TrainingOptions) -> None:
    if not all(0 < len(text.encode()) <= MAX_ADDED_TOKEN_BYTES for text in options.special_tokens):
        raise InvalidInput(
            "invalid_special_token",
            f"A special token must have 1 to {MAX_ADDED_TOKEN_BYTES:,} bytes.",
            "/special_tokens",
            limit=MAX_ADDED_TOKEN_BYTES,
        )


def _check_special_tokens_stay(options: TrainingOptions, base: Tokenizer, new: list[str]) -> None:
    ids = sorted(base.special_tokens.values())
    adds_special = not {*new}.isdisjoint(options.special_tokens)
    if options.special_tokens_first and (adds_special or ids != list(range(len(ids)))):
        raise _conflict(
            "special_tokens_first",
            "A base keeps its ids, so special tokens cannot move ahead of them. Leave it out.",
        )


def check_template_roles(options: TrainingOptions, base: Vocabulary, source_settings: Json) -> None:
    """Refuse a chat template that would print a role in transformers, and nothing for it here."""
    if not (template := options.chat_template):
        return
    named = {**base.roles, **options.roles}
    with_template = replace(base, chat_templates={"default": template})
    for role, text in roles_of(with_template, source_settings).items():
        if role in template and role not in named:
            detail = (
                f"The chat template uses `{role}`, which the base's files do not name. "
                f"Send `{role}` too: transformers assumes {text!r}."
            )
            raise _conflict("chat_template", detail)


def _check_takes_effect(asked: VocabularyOptions, base: Vocabulary) -> None:
    """Refuse what would leave the base as it is, against the request."""
    ordinary = {token.text for token in base.added_tokens if not token.special}
    for text in ordinary.intersection(asked.special_tokens):
        raise InvalidInput(
            "invalid_special_token",
            f"The base has {text!r:.60} as an added token that always matches. It cannot become "
            "special, since texts would change their ids. Leave it out.",
            "/special_tokens",
            value=text[:60],
        )
    added = {token.text for token in base.added_tokens}
    for role, ids in (("bos", base.prefix_ids), ("eos", base.suffix_ids)):
        has_token = f"{role}_token" in asked.sent or base.roles.get(f"{role}_token") in added
        is_wanted = f"add_{role}" in asked.sent and getattr(asked, f"add_{role}")
        if is_wanted and not (ids or has_token):
            detail = (
                f"The base's files name no {role.upper()} to add, though transformers may assume "
                f"one. Send `{role}_token` too, with one of its special tokens or a new one."
            )
            raise _conflict(f"add_{role}", detail)


def _check_start(start: Vocabulary, options: TrainingOptions, specials: Sequence[str]) -> None:
    if options.superwords_from is not None:
        start = with_superwords(start, options, specials)
    for text in spelled_like_tokens(start, specials):
        raise InvalidInput(
            "invalid_special_token",
            f"The special token {text!r:.60} is spelled like an ordinary token, and the base's "
            f"library, `{start.library}`, could not tell the two apart. Choose another text.",
            "/special_tokens",
            value=text[:60],
        )


def _conflict(name: str, detail: str, **parameters: Any) -> InvalidInput:
    return InvalidInput("conflicting_fields", detail, f"/{name}", **parameters)
