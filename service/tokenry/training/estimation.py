"""Training a Unigram: finding candidates, and then estimating their scores and pruning them.

Merging finds the candidates, which Kudo (2018) offers in place of a suffix array. No step then
needs more than the corpus's distinct pieces.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tokenry import _kernel
from tokenry.contract.training import TrainingOptions
from tokenry.tokenizer.vocabulary.definition import MAX_ID, Vocabulary
from tokenry.training.alphabet import with_alphabet
from tokenry.training.counting import PieceCounter, token_frequencies
from tokenry.training.editing import runnable
from tokenry.training.ledger import Trained
from tokenry.training.options import check_room
from tokenry.training.stage import Stage, StagePlan, by_frequency

# Digests rest on both. More candidates, or smaller steps, take longer and save no tokens.
_CANDIDATES_PER_TOKEN = 2
_PERCENT_KEPT = 75  # by each round of pruning


def train_unigram(
    start: Vocabulary,
    counter: PieceCounter,
    options: TrainingOptions,
    specials: Sequence[str],
    *,
    threads: int,
    progress: Callable[[int, int], None],
) -> Trained:
    """Add tokens to `start`, likeliest first. Its own keep their ids and scores."""
    size = (options.vocab_size or MAX_ID) - len(specials)
    letters = with_alphabet(start, options, [counter], size)
    check_room(options, letters.size, len(specials))
    wanted = size - letters.size
    merges = min(_CANDIDATES_PER_TOKEN * wanted, MAX_ID - letters.size)
    steps = 2 * merges  # merging is about half of the work
    pieces = counter.pieces(threads)

    plan = StagePlan(joins_words=False, end=merges)
    stage = Stage(letters, options, specials, [], plan, lambda done: progress(done, steps))
    candidates, frequencies = _candidates(stage, counter)
    trainer = _kernel.UnigramTrainer(
        pieces,
        candidates,
        required=letters.size,
        fixed_scores=start.scores_by_id(),
        frequencies=frequencies,
        unit=counter.unit,
    )
    rounds = _sizes_between(len(candidates) - letters.size, wanted)
    for done, learned in enumerate(rounds):
        progress(merges + merges * done // len(rounds), steps)
        trainer.estimate()
        trainer.prune(letters.size + learned)
    trainer.estimate()

    vocabulary = runnable(_with_chosen(start, candidates, trainer))
    frequencies = token_frequencies(vocabulary, [pieces], counter.unit)
    stop_reason = "vocab_size" if vocabulary.size == size else "min_pair_count"
    return Trained(vocabulary, [], frequencies, stop_reason)


def _candidates(stage: Stage, counter: PieceCounter) -> tuple[list[bytes | None], list[int]]:
    """Return the tokens after merging, by id, and how often each then occurs."""
    corpus = stage.open(counter, only_best=True)
    stage.merge(by_frequency(corpus), [corpus])
    return stage.vocabulary.ordinary_tokens(), corpus.frequencies()


def _sizes_between(candidates: int, wanted: int) -> list[int]:
    """Return how many candidates are left after each round of pruning."""
    sizes = []
    while candidates > wanted:
        candidates = max(wanted, candidates * _PERCENT_KEPT // 100)
        sizes.append(candidates)
    return sizes


def _with_chosen(
    start: Vocabulary, candidates: Sequence[bytes | None], trainer: _kernel.UnigramTrainer
) -> Vocabulary:
    scores = dict(zip(trainer.ids(), trainer.scores(), strict=True))
    new = sorted(list(scores)[start.size :], key=lambda token: (-scores[token], token))
    grown = start.with_tokens([candidates[token] for token in new])
    return replace(grown, scores=[*start.scores_by_id(), *(scores[token] for token in new)])
