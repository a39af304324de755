"""Pruning: removing the tokens that a corpus needs least.

This is the leaf-based pruning of Purason et al., "Teaching Old Tokenizers New Words" (2025). Only a
token that no other token is built from can go, so every token that stays is made as before.
"""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence

from tokenry import _kernel
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.training.alphabet import with_alphabet
from tokenry.training.counting import PieceCounter, in_whole_counts, within_budget
from tokenry.training.editing import finished
from tokenry.training.forms.choosing import form_of
from tokenry.training.forms.draft import Draft, Form, ids_without, in_kernel
from tokenry.training.ledger import LedgerRow, Trained
from tokenry.training.options import TrainingOptions, new_special_tokens


def prune(
    base: Tokenizer, form: Form, draft: Draft, counter: PieceCounter, options: TrainingOptions
) -> Trained:
    specials = new_special_tokens(options, base)
    kept = _always_kept(form, draft, options.prune_to, len(specials))
    frequencies, parts = _use(form, draft, counter, options)
    unreachable = set(base.unreachable_ids())
    candidates = [
        token
        for token, data in enumerate(draft.tokens)
        if data and token not in kept and token not in unreachable
    ]
    surplus = len(kept) + len(candidates) + len(specials) - options.prune_to
    removed = _least_needed(candidates, parts, frequencies, surplus)
    if len(removed) < surplus:  # added tokens are built from the rest
        raise _too_small(options.prune_to + surplus - len(removed))
    staying = kept | {*candidates} - removed

    pruned = draft.renumbered(ids_without(draft.size, {*range(draft.size)} - staying))
    frequencies = _use(form, pruned, counter, options)[0][: pruned.size] + [0] * len(specials)
    return Trained(
        finished(form, pruned.with_special_tokens(specials), options, base),
        [LedgerRow(*merge) for merge in pruned.merges],
        in_whole_counts(frequencies, counter.unit),
        "prune_to",
    )


def check_pruning(base: Tokenizer, options: TrainingOptions) -> None:
    """Refuse a size that is too small whatever the corpus."""
    form, specials = form_of(base), new_special_tokens(options, base)
    _always_kept(form, form.read(in_kernel(base)), options.prune_to, len(specials))


def _always_kept(form: Form, draft: Draft, size: int, new_special_tokens: int) -> set[int]:
    """Return the ids that always stay: the alphabet, and special and added tokens."""
    symbols_in = len if form.mode == "byte_bpe" else lambda data: len(data.decode())
    kept = {token for token, data in enumerate(draft.tokens) if data and symbols_in(data) == 1}
    kept.update(draft.unmergeable, draft.prefix_ids, draft.suffix_ids)
    kept.update(token.id for token in draft.added_tokens)
    if size < (least := len(kept) + new_special_tokens):
        raise _too_small(least)
    return kept


def _use(
    form: Form, draft: Draft, counter: PieceCounter, options: TrainingOptions
) -> tuple[list[int], dict[int, tuple[int, int]]]:
    """Return how often each token occurs, and the two tokens that encoding builds it from."""
    # Text that the vocabulary cannot spell must not stop the count, so it gets tokens of its own.
    complete = with_alphabet(draft, form, options, [counter], 0)
    model = form.model(complete)
    with within_budget():
        frequencies = _kernel.token_frequencies(counter.kernel, model)
    frequencies += [0] * (draft.size - len(frequencies))
    return frequencies, {token: (left, right) for left, right, token in _kernel.last_merges(model)}


def _least_needed(
    candidates: Sequence[int],
    parts: Mapping[int, tuple[int, int]],
    frequencies: list[int],
    number: int,
) -> set[int]:
    """Remove the rarest leaf, `number` times. Its two parts take over its occurrences."""
    removable, removed = set(candidates), set[int]()
    users = Counter(part for pair in parts.values() for part in pair)

    def priority(token: int) -> tuple[int, bool, int]:
        return frequencies[token], token in parts, -token

    leaves = [priority(token) for token in candidates if not users[token]]
    heapq.heapify(leaves)
    while len(removed) < number and leaves:
        frequency, _, negated = heapq.heappop(leaves)
        removed.add(-negated)
        for part in parts.get(-negated, ()):
            frequencies[part] += frequency
            users[part] -= 1
            if not users[part] and part in removable:
                heapq.heappush(leaves, priority(part))
    return removed


def _too_small(least: int) -> InvalidInput:
    return InvalidInput(
        "vocab_size_too_small",
        f"The base's alphabet and special tokens need {least:,} ids. Ask for at least that many.",
        "/prune_to",
    )
