"""Changes that need no corpus: special tokens, their roles, and cutting a vocabulary down."""

from collections.abc import Sequence
from dataclasses import replace

from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.training.forms.choosing import form_of
from tokenry.training.forms.draft import Draft, Form, NewIds, ids_without, in_kernel
from tokenry.training.ledger import LedgerRow, Trained
from tokenry.training.options import (
    TrainingOptions,
    check_room,
    new_special_tokens,
    resolve_options,
)


def edit(trained: Trained, base: Tokenizer, options: TrainingOptions) -> Trained:
    """Add special tokens to a version, change their roles, or cut it down.

    Cutting down gives what training would have given, had it stopped sooner.
    """
    form, specials = form_of(base), new_special_tokens(options, base)
    dropped, stop_reason = check_edit(trained, base, options)
    draft, ledger, frequencies = form.read(in_kernel(base)), trained.ledger, trained.frequencies
    if dropped and frequencies is not None:
        frequencies = list(frequencies)
        for row in reversed(ledger[-dropped:]):
            frequencies[row.left] += frequencies[row.token]
            frequencies[row.right] += frequencies[row.token]
        new_ids = ids_without(draft.size, {row.token for row in ledger[-dropped:]})
        draft, ledger, frequencies = _renumbered(draft, ledger[:-dropped], frequencies, new_ids)
    if frequencies is not None:
        frequencies = [*frequencies, *[0] * len(specials)]
    vocabulary = finished(form, draft.with_special_tokens(specials), options, base)
    return Trained(vocabulary, ledger, frequencies, stop_reason)


def cut_to_size(trained: Trained, base: Tokenizer, size: int) -> Trained:
    """Return the version that training to `size` would have given."""
    return edit(trained, base, resolve_options({"vocab_size": size}, base))


def check_edit(
    trained: Trained, base: Tokenizer, options: TrainingOptions
) -> tuple[int, str | None]:
    """Refuse what `edit` cannot do. Return how many merges it drops, and the new stop reason."""
    specials = new_special_tokens(options, base)
    learned = sum(row.pair_count is not None for row in trained.ledger)
    by_size = 0 if options.vocab_size is None else base.size - options.vocab_size
    by_merges = 0 if options.max_merges is None else learned - options.max_merges
    if by_size <= 0 and by_merges <= 0:
        check_room(options, base.size, len(specials), has_base=True)
        return 0, "vocab_size" if options.vocab_size == base.size else trained.stop_reason
    if trained.frequencies is None:
        raise InvalidInput(
            "unsuitable_base",
            "Only a vocabulary that was trained here can be cut down, and this one was imported. "
            "Send `prune_to` and `corpora` to prune it.",
            "/base",
        )
    if specials:
        raise InvalidInput(
            "conflicting_fields",
            "Cutting down adds no special token, since one would have changed the training. "
            "Add it in a second request.",
            "/special_tokens",
        )
    if by_size > learned:
        raise InvalidInput(
            "vocab_size_too_small",
            f"Without any merge that it learned, the base still has {base.size - learned:,} ids. "
            "Ask for at least that many.",
            "/vocab_size",
        )
    return max(by_size, by_merges), "vocab_size" if by_size >= by_merges else "max_merges"


def finished(
    form: Form, draft: Draft, options: TrainingOptions, base: Tokenizer | None
) -> Vocabulary:
    """Return the vocabulary. Roles and templates that the options lack come from the base."""
    roles = {**(base.vocabulary.roles if base else {}), **options.roles}
    ids = {token.text: token.id for token in draft.added_tokens}

    def added(role: str, inherited: Sequence[int]) -> Sequence[int]:
        if not getattr(options, f"add_{role}"):
            return []
        if inherited and f"{role}_token" not in options.roles:
            return inherited
        text = roles.get(f"{role}_token", "")
        return [ids[text]] if text in ids else []

    prefix_ids, suffix_ids = added("bos", draft.prefix_ids), added("eos", draft.suffix_ids)
    templates = dict(base.vocabulary.chat_templates) if base else {}
    if options.chat_template is not None:
        templates = {"default": options.chat_template}
    definition = form.write(replace(draft, prefix_ids=prefix_ids, suffix_ids=suffix_ids))
    return Vocabulary(definition, roles, templates)


def with_special_tokens_first(
    draft: Draft, ledger: Sequence[LedgerRow], frequencies: Sequence[int]
) -> tuple[Draft, list[LedgerRow], list[int]]:
    """Move a new vocabulary's special tokens, which are its last ids, to the front."""
    count = len(draft.added_tokens)
    return _renumbered(draft, ledger, frequencies, [*range(count, draft.size), *range(count)])


def _renumbered(
    draft: Draft, ledger: Sequence[LedgerRow], frequencies: Sequence[int], new_ids: NewIds
) -> tuple[Draft, list[LedgerRow], list[int]]:
    moved = {old: new for old, new in enumerate(new_ids) if new is not None}
    rows = [LedgerRow(moved[r.left], moved[r.right], moved[r.token], *r[3:]) for r in ledger]
    in_order = [frequencies[old] for old in sorted(moved, key=moved.__getitem__)]
    return draft.renumbered(new_ids), rows, in_order
