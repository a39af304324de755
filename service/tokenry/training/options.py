"""Completing a request's options: their defaults, what a base decides, and which ones conflict."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import MAX_ADDED_TOKEN_BYTES, SPLIT_PATTERNS
from tokenry.training.fields import DEFAULT_VOCAB_SIZE, ROLES
from tokenry.training.fields import TrainingOptions as TrainingOptions
from tokenry.training.forms.choosing import form_of, new_form, options_beyond_a_table
from tokenry.training.forms.draft import Draft, Form, in_kernel, spelled_like_a_token
from tokenry.training.splits import check_pattern

_NAME_OF_PATTERN = {pattern: name for name, pattern in SPLIT_PATTERNS.items()}
_UNSET_TEXT_OPTIONS = {
    **dict.fromkeys(("split", "digit_groups")),
    **dict.fromkeys(("split_digits", "lowercase", "end_of_word"), False),
    "normalize": "none",
}
# With a base and no corpus, any of these makes a new version by itself.
EDITS = ("special_tokens", *ROLES, "add_bos", "add_eos", "chat_template")


def resolve_options(given: Mapping[str, Any], base: Tokenizer | None = None) -> TrainingOptions:
    """Return the options in full. `given` holds only what was sent, and may hold other fields."""
    names = [field.name for field in fields(TrainingOptions)]
    chosen = {name: given[name] for name in names if given.get(name) is not None}
    roles = [chosen[role] for role in ROLES if role in chosen]
    # A generator lets other threads run, where a very long list would hold the GIL.
    specials = list(dict.fromkeys(text for text in [*chosen.get("special_tokens", ()), *roles]))
    if isinstance(split := chosen.get("split"), dict):
        check_pattern(split["pattern"])
        chosen["split"] = _NAME_OF_PATTERN.get(split["pattern"], split)

    options = TrainingOptions(**chosen | {"special_tokens": specials})
    _check_special_tokens(options)
    if base is None:
        return _from_nothing(options)
    has_text = bool(given.get("corpora") or given.get("documents"))
    return _from_base(options, chosen, base, has_text)


def new_special_tokens(options: TrainingOptions, base: Tokenizer | None) -> list[str]:
    known = {token.text for token in base.added_tokens} if base else set()
    return [text for text in options.special_tokens if text not in known]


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
    )


def _from_nothing(options: TrainingOptions) -> TrainingOptions:
    if options.prune_to is not None:
        raise _conflict("prune_to", "`prune_to` needs a `base` to prune.")
    if options.vocab_size is None and options.max_merges is None:
        options = replace(options, vocab_size=DEFAULT_VOCAB_SIZE)
    if options.split is None:
        options = replace(options, split="o200k" if options.has_byte_tokens else "words")
    _check_agreement(options)
    byte_tokens = 256 if options.has_byte_tokens else 0
    unknown_tokens = 0 if options.mode == "byte_bpe" else 1
    check_room(options, byte_tokens + unknown_tokens, len(options.special_tokens))
    _check_spellings(_final_form(new_form(options), options), options.special_tokens, Draft())
    return options


def _from_base(
    options: TrainingOptions, chosen: Mapping[str, Any], base: Tokenizer, has_text: bool
) -> TrainingOptions:
    form, specials = form_of(base), new_special_tokens(options, base)
    options = replace(options, **_inherited(chosen, form, base))
    has_limit = options.vocab_size is not None or options.max_merges is not None
    if options.prune_to is not None:
        _check_pruning(options, base, has_text)
    elif not has_limit and (has_text or not any(name in chosen for name in EDITS)):
        raise _conflict("vocab_size", "With `base`, send `vocab_size` or `max_merges`.")
    elif has_text:
        check_room(options, base.size, len(specials), has_base=True)
        if form.has_superwords:
            options = replace(options, superwords_from=_inherited_superwords(options, base))
    elif options.superwords_from is not None:
        raise _conflict("superwords_from", "Superwords are learned from text. Send `corpora`.")
    _check_agreement(options)
    _check_special_tokens_stay(options, base, specials)
    _check_takes_effect(chosen, base)
    final = _final_form(form, options)
    if specials:
        _check_spellings(final, specials, form.read(in_kernel(base)))
    return options


def _final_form(form: Form, options: TrainingOptions) -> Form:
    return form if options.superwords_from is None else form.with_superwords()


def _inherited(chosen: Mapping[str, Any], form: Form, base: Tokenizer) -> dict[str, Any]:
    inherited = _UNSET_TEXT_OPTIONS | form.text_options()
    inherited |= {"mode": form.mode, "byte_fallback": form.byte_fallback}
    for name, value in inherited.items():
        if chosen.get(name, value) != value:
            shown = "" if value is None else f", where it is {str(value).lower()}"
            raise _conflict(name, f"`{name}` comes from the base{shown}. Leave it out.")
    # A base goes on adding what it adds, unless the request says otherwise.
    parts = in_kernel(base).parts
    inherited["add_bos"] = chosen.get("add_bos", bool(parts.prefix_ids) or "bos_token" in chosen)
    inherited["add_eos"] = chosen.get("add_eos", bool(parts.suffix_ids))
    return inherited


def _inherited_superwords(options: TrainingOptions, base: Tokenizer) -> int:
    if (options.superwords_from or 0) > base.size:
        raise _conflict(
            "superwords_from",
            "The base has superwords already, so any new merge may join words. Leave it out.",
        )
    return base.size


def _check_pruning(options: TrainingOptions, base: Tokenizer, has_text: bool) -> None:
    for name in ("vocab_size", "max_merges", "superwords_from", "whole_characters"):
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
    if options.prune_to > base.size:
        raise _conflict("prune_to", f"The base has only {base.size:,} ids. Ask for fewer.")


def _check_agreement(options: TrainingOptions) -> None:
    for name in ("end_of_word", "byte_fallback"):
        if getattr(options, name) and options.mode != "char_bpe":
            raise _conflict(name, f"`{name}` needs the mode char_bpe.")
    if options.objective == "parity" and not options.is_bpe:
        raise _conflict("objective", f"Parity chooses merges, and {options.mode} has none.")
    if options.global_merges and options.objective != "parity":
        raise _conflict("global_merges", '`global_merges` needs the objective "parity".')
    if options.split_digits and options.digit_groups:
        raise _conflict("digit_groups", "Send `digit_groups` or `split_digits`, not both.")

    beyond_a_table = options_beyond_a_table(options)
    if options.superwords_from is not None:
        beyond_a_table.append("superwords_from")
        if not options.is_bpe:
            raise _conflict("superwords_from", f"Superwords are merges. {options.mode} has none.")
        if options.vocab_size is not None and options.superwords_from > options.vocab_size:
            raise _conflict(
                "superwords_from",
                f"`superwords_from` is past the size of {options.vocab_size:,}, so no merge would "
                "join words. Lower it, or raise `vocab_size`.",
            )
    if options.end_of_word and beyond_a_table:
        raise _conflict(
            beyond_a_table[0],
            f"This `{beyond_a_table[0]}` is stored in a tokenizer.json, where the kernel does not "
            "run `end_of_word`. Leave one of them out.",
        )


def _check_special_tokens(options: TrainingOptions) -> None:
    if not all(0 < len(text.encode()) <= MAX_ADDED_TOKEN_BYTES for text in options.special_tokens):
        raise InvalidInput(
            "invalid_special_token",
            f"A special token must have 1 to {MAX_ADDED_TOKEN_BYTES:,} bytes.",
            "/special_tokens",
        )


def _check_special_tokens_stay(options: TrainingOptions, base: Tokenizer, new: list[str]) -> None:
    ids = sorted(base.special_tokens.values())
    if options.special_tokens_first and (new or ids != list(range(len(ids)))):
        raise _conflict(
            "special_tokens_first",
            "A base keeps its ids, so special tokens cannot move ahead of them. Leave it out.",
        )


def _check_takes_effect(chosen: Mapping[str, Any], base: Tokenizer) -> None:
    """Refuse what would leave the base as it is, against the request."""
    ordinary = {token.text for token in base.added_tokens if not token.special}
    for text in ordinary.intersection(chosen.get("special_tokens", ())):
        raise InvalidInput(
            "invalid_special_token",
            f"The base has {text!r:.60} as an added token that always matches. It cannot become "
            "special, since texts would change their ids. Leave it out.",
            "/special_tokens",
        )
    added, parts = {token.text for token in base.added_tokens}, in_kernel(base).parts
    for role, ids in (("bos", parts.prefix_ids), ("eos", parts.suffix_ids)):
        has_token = f"{role}_token" in chosen or base.vocabulary.roles.get(f"{role}_token") in added
        if chosen.get(f"add_{role}") and not (ids or has_token):
            detail = f"The base has no {role.upper()} to add. Send `{role}_token` too."
            raise _conflict(f"add_{role}", detail)


def _check_spellings(form: Form, specials: list[str], draft: Draft) -> None:
    for text in form.spelled_like_tokens(specials, draft):
        raise spelled_like_a_token(text)


def _conflict(name: str, detail: str) -> InvalidInput:
    return InvalidInput("conflicting_fields", detail, f"/{name}")
