"""Changes that need no corpus: special tokens, their roles, and cutting a vocabulary down."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tokenry.contract.training import TrainingOptions
from tokenry.errors import InvalidInput
from tokenry.formats.exporting import NO_SETTINGS
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import CannotCarry, FixedToken, TokenType, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.tokenizer_json import as_saved
from tokenry.training.ledger import LedgerRow, Trained
from tokenry.training.options import (
    check_room,
    new_added_tokens,
    resolve_options,
)
from tokenry.training.starting import base_vocabulary
from tokenry.training.targets import require_targets
from tokenry.training.wordpiece import completes_bert, with_bert_roles


def edit(trained: Trained, base: Tokenizer, options: TrainingOptions) -> Trained:
    """Add tokens to a version, change their roles, or cut it down.

    Cutting down gives what training would have given, had it stopped sooner.
    """
    dropped, stop_reason = check_edit(trained, base, options)
    vocabulary = with_merges_of(base_vocabulary(base), base.merges())
    trained = trained._replace(vocabulary=vocabulary, stop_reason=stop_reason)
    if dropped:
        last_rows = trained.ledger[-dropped:]
        # By longest match, a dropped token's text may go to any others, so the counts are lost.
        known = trained.frequencies if options.is_bpe else None
        frequencies = _before(last_rows, known) if known else None
        trained = without(trained._replace(frequencies=frequencies), {r.token for r in last_rows})
    return finished(trained, options, new_added_tokens(options, base))


def cut_to_size(trained: Trained, base: Tokenizer, size: int) -> Trained:
    """Return the version that training to `size` would have given."""
    options = resolve_options(TrainingOptions(vocab_size=size), base, has_text=False)
    return edit(trained, base, options)


def check_edit(
    trained: Trained, base: Tokenizer, options: TrainingOptions
) -> tuple[int, str | None]:
    """Refuse what `edit` cannot do. Return how many merges it drops, and the new stop reason."""
    specials = new_added_tokens(options, base)
    learned = sum(row.pair_count is not None for row in trained.ledger)
    by_size = 0 if options.vocab_size is None else base.size - options.vocab_size
    by_merges = 0 if options.max_merges is None else learned - options.max_merges
    if by_size <= 0 and by_merges <= 0:
        check_room(options, base.size, len(specials), has_base=True)
        return 0, "vocab_size" if options.vocab_size == base.size else trained.stop_reason
    if options.mode == "unigram":
        raise InvalidInput(
            "unsuitable_base",
            "A Unigram's tokens are chosen together, so it cannot be cut down without a corpus. "
            "Send `prune_to` and `corpora` to prune it.",
            "/base",
        )
    if trained.frequencies is None and not learned:
        raise InvalidInput(
            "unsuitable_base",
            "Only a vocabulary that was trained here can be cut down, and this one was imported. "
            "Send `prune_to` and `corpora` to prune it.",
            "/base",
        )
    if specials:
        raise InvalidInput(
            "conflicting_fields",
            "Cutting down adds no token, since one would have changed the training. "
            "Add it in a second request.",
            "/added_tokens" if specials[0] in options.added_tokens else "/special_tokens",
        )
    if by_size > learned:
        raise InvalidInput(
            "vocab_size_too_small",
            f"Without any merge that it learned, the base still has {base.size - learned:,} ids. "
            "Ask for at least that many.",
            "/vocab_size",
            minimum=base.size - learned,
        )
    return max(by_size, by_merges), "vocab_size" if by_size >= by_merges else "max_merges"


def with_merges_of(vocabulary: Vocabulary, rows: Sequence[Sequence[Any]]) -> Vocabulary:
    """Give the vocabulary these merges, each of which begins with its left and right ids."""
    return replace(vocabulary, merges=[(row[0], row[1]) for row in rows])


def without(trained: Trained, removed: Collection[int]) -> Trained:
    """Remove tokens, and number the rest from 0 in their order."""
    return reordered(trained, [at for at in range(trained.vocabulary.size) if at not in removed])


def reordered(trained: Trained, old_ids: Sequence[int]) -> Trained:
    """Keep only these tokens, in this order. A merge goes if any of its three tokens does."""
    new, vocabulary = {old: at for at, old in enumerate(old_ids)}, trained.vocabulary
    ledger = [
        LedgerRow(new[row.left], new[row.right], new[row.token], *row[3:])
        for row in trained.ledger
        if row.token in new and row.left in new and row.right in new
    ]
    tokens, scores = vocabulary.with_tokens([]).tokens, list(vocabulary.scores)
    if vocabulary.library == "tokenizers" and scores:
        scores = vocabulary.scores_by_id()
    vocabulary = replace(
        with_merges_of(vocabulary, ledger),
        tokens=[tokens[old] for old in old_ids],
        scores=[scores[old] for old in old_ids if old < len(scores)],
        word_ends=frozenset(new[old] for old in vocabulary.word_ends if old in new),
        unknown_id=None if vocabulary.unknown_id is None else new[vocabulary.unknown_id],
        added_tokens=sorted(token._replace(id=new[token.id]) for token in vocabulary.added_tokens),
        prefix_ids=[new[old] for old in vocabulary.prefix_ids],
        suffix_ids=[new[old] for old in vocabulary.suffix_ids],
    )
    frequencies = trained.frequencies and [trained.frequencies[old] for old in old_ids]
    return Trained(vocabulary, ledger, frequencies, trained.stop_reason)


def finished(
    trained: Trained,
    options: TrainingOptions,
    added: Sequence[str],
    *,
    first: bool = False,
    source_settings: Json = NO_SETTINGS,
) -> Trained:
    """Add the new tokens, with special ones last or `first`, and the roles and templates."""
    special, frequencies = {*options.special_tokens}, trained.frequencies
    vocabulary = trained.vocabulary.with_added_tokens(added, special)
    if completes_bert(trained.vocabulary, special):
        vocabulary = with_bert_roles(vocabulary)
    trained = trained._replace(
        vocabulary=_with_scores(vocabulary)
        if vocabulary.library == "sentencepiece"
        else vocabulary,
        frequencies=None if frequencies is None else [*frequencies, *[0] * len(added)],
    )
    if first:
        ids = {token.text: token.id for token in vocabulary.added_tokens}
        leading = [ids[text] for text in options.special_tokens]
        trained = reordered(trained, list(dict.fromkeys([*leading, *range(vocabulary.size)])))
    vocabulary = runnable(_with_roles(trained.vocabulary, options))
    require_targets(vocabulary, options, source_settings)
    return trained._replace(vocabulary=vocabulary)


def runnable(vocabulary: Vocabulary) -> Vocabulary:
    """Return an edited vocabulary in the terms of its library, with nothing left to work out."""
    if vocabulary.library == "sentencepiece":
        return _with_scores(vocabulary)
    try:
        return as_saved(vocabulary)
    except CannotCarry as clash:
        detail = f"A special token is spelled like an ordinary one: {clash}. Choose another text."
        raise InvalidInput("invalid_special_token", detail, "/special_tokens") from None


def _before(rows: Sequence[LedgerRow], frequencies: Sequence[int]) -> list[int]:
    """Return how often each token of a BPE occurred before these last merges."""
    earlier = list(frequencies)
    for row in reversed(rows):
        earlier[row.left] += earlier[row.token]
        earlier[row.right] += earlier[row.token]
    return earlier


def _with_roles(vocabulary: Vocabulary, options: TrainingOptions) -> Vocabulary:
    roles = {**vocabulary.roles, **options.roles}
    ids = {token.text: token.id for token in vocabulary.added_tokens}

    def ids_added(role: str, inherited: Sequence[int]) -> Sequence[int]:
        if inherited and role not in options.roles:
            return inherited
        return [ids[roles[role]]] if roles.get(role) in ids else []

    template = options.chat_template
    return replace(
        vocabulary,
        roles=roles,
        prefix_ids=ids_added("bos_token", vocabulary.prefix_ids) if options.add_bos else [],
        suffix_ids=ids_added("eos_token", vocabulary.suffix_ids) if options.add_eos else [],
        chat_templates=vocabulary.chat_templates if template is None else {"default": template},
    )


def _with_scores(vocabulary: Vocabulary) -> Vocabulary:
    """SentencePiece has a piece for each id, and merges by score, so each new one scores lower."""
    tokens, scores = list(vocabulary.with_tokens([]).tokens), list(vocabulary.scores)
    added = {token.id: token for token in vocabulary.added_tokens}
    lowest = np.float32(min([*scores, -1]))
    for token in range(len(scores), len(tokens)):
        if tokens[token]:
            lowest = np.nextafter(lowest, np.float32("-inf"))
        scores.append(float(lowest) if tokens[token] else 0.0)
        if token in added:
            kind = TokenType.CONTROL if added[token].special else TokenType.USER_DEFINED
            tokens[token] = FixedToken(added[token].text, kind)
        elif not tokens[token]:
            tokens[token] = FixedToken(f"<unused id {token}>", TokenType.UNUSED)
    return replace(vocabulary, tokens=tokens, scores=scores, merges=())
