"""Pruning: removing the tokens that a corpus needs least.

For a BPE it is the leaf-based pruning of Purason et al., "Teaching Old Tokenizers New Words"
(2025). Only a token that no other token is built from can go, so every token that stays is made as
before.
"""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence

from tokenry import _kernel
from tokenry.contract.training import TrainingOptions
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.native.models import load_model
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.training.alphabet import with_alphabet
from tokenry.training.counting import PieceCounter, token_frequencies
from tokenry.training.editing import runnable, without
from tokenry.training.ledger import Trained
from tokenry.training.options import new_added_tokens
from tokenry.training.starting import base_vocabulary

_SMALLEST_ROUND = 256  # a round removes at least this part of the tokens, so there are at most nine


def prune(
    start: Trained,
    base: Tokenizer,
    counter: PieceCounter,
    options: TrainingOptions,
    size: int,
    threads: int,
) -> Trained:
    """Cut `start`, which is the base, down to `size` ids with its new special tokens."""
    vocabulary, specials = start.vocabulary, len(new_added_tokens(options, base))
    kept = _always_kept(vocabulary, size, specials)
    pieces = counter.pieces(threads)
    unreachable = set(base.unreachable_ids())
    candidates = [
        token
        for token, data in enumerate(vocabulary.tokens)
        if data and token not in kept and token not in unreachable
    ]
    surplus = len(kept) + len(candidates) + specials - size
    model = load_model(_complete(vocabulary, counter, options)).model
    if options.searches:
        removed = _least_used(candidates, model, pieces, surplus)
    else:
        frequencies = pieces.frequencies(model)
        frequencies += [0] * (vocabulary.size - len(frequencies))
        parts = {token: (left, right) for left, right, token in _kernel.last_merges(model)}
        removed = _least_needed(candidates, parts, frequencies, surplus)
    if len(removed) < surplus:  # added tokens are built from the rest
        raise _too_small(size + surplus - len(removed))
    staying = kept | {*candidates} - removed

    pruned = without(start, {*range(vocabulary.size)} - staying)
    frequencies = token_frequencies(
        _complete(pruned.vocabulary, counter, options), [pieces], counter.unit
    )
    return pruned._replace(frequencies=frequencies[: len(staying)], stop_reason="prune_to")


def check_pruning(base: Tokenizer, options: TrainingOptions, size: int) -> None:
    """Refuse a size that is too small whatever the corpus."""
    _always_kept(base_vocabulary(base), size, len(new_added_tokens(options, base)))


def _always_kept(vocabulary: Vocabulary, size: int, new_added_tokens: int) -> set[int]:
    """Return the ids that always stay: the alphabet, and fixed and added tokens."""

    def symbols_in(data: bytes) -> int:
        if vocabulary.mode == "byte_bpe":
            return len(data)
        return len(data.decode().removeprefix(vocabulary.spelling.prefix))

    tokens = enumerate(vocabulary.ordinary_tokens())
    kept = {token for token, data in tokens if data and symbols_in(data) == 1}
    kept.update(vocabulary.fixed_tokens(), vocabulary.prefix_ids, vocabulary.suffix_ids)
    kept.update(token.id for token in vocabulary.added_tokens)
    if size < (least := len(kept) + new_added_tokens):
        raise _too_small(least)
    return kept


def _complete(
    vocabulary: Vocabulary, counter: PieceCounter, options: TrainingOptions
) -> Vocabulary:
    """Return the vocabulary in a form that can encode all of the corpus."""
    if options.is_bpe:
        # Text that a BPE cannot spell must not stop the count, so it gets tokens of its own.
        vocabulary = with_alphabet(vocabulary, options, [counter], room=0)
    return runnable(vocabulary)


def _least_used(
    candidates: Sequence[int], model: _kernel.Model, pieces: _kernel.PieceList, number: int
) -> set[int]:
    """Remove `number` of the rarest tokens from a Unigram or a WordPiece.

    Other tokens take over their text, so each round removes half of what must go and counts again.
    """
    staying, removed = sorted(candidates, reverse=True), set[int]()
    fewest = len(candidates) // _SMALLEST_ROUND + 1
    while (surplus := number - len(removed)) > 0:
        rarest = sorted(staying, key=pieces.frequencies(model).__getitem__)
        going = rarest[: min(surplus, max(surplus // 2, fewest))]
        model.withhold(going)
        removed.update(going)
        staying = [token for token in staying if token not in removed]
    return removed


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
        minimum=least,
    )
