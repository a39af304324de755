"""Training by a recipe, on corpora of any size. A worker and the library both run this."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import compress
from typing import NamedTuple, Protocol

from tokenry.errors import InvalidInput
from tokenry.garbage import collection_paused
from tokenry.pricing.languages import language_name
from tokenry.settings import Settings
from tokenry.tokenizer.corpus_stream import DOCUMENT_END
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.training.corpus_counts import Counts
from tokenry.training.counting import PieceCounter
from tokenry.training.ledger import Trained
from tokenry.training.mix import ALL, FRACTION_UNIT, MAX_WEIGHTED_BYTES, Part, mix_weights
from tokenry.training.recipe import Recipe
from tokenry.training.sample import Windows, plan_windows
from tokenry.training.trainer import Progress, Training


class Measures(NamedTuple):
    bytes: int
    stream_bytes: int
    languages: Sequence[str]


class Corpora(Protocol):
    def measure(self, name: str) -> Measures:
        """Asked only by a training that samples its text."""

    def parallel(self, languages: Iterable[str]) -> Mapping[str, Sequence[str]]:
        """Return the sentences of the corpus that steers parity."""


class CorpusTraining:
    """Add the corpora's text to `counts`, and then `merge`."""

    def __init__(
        self, recipe: Recipe, base: Tokenizer | None, corpora: Corpora, settings: Settings
    ) -> None:
        self.recipe, self.options = recipe, recipe.options
        self.trainer = Training(recipe.options, base, threads=settings.threads)
        self._corpora, self._settings = corpora, settings
        self.tells_languages_apart = (
            bool(recipe.parity_columns) or self.options.language_temperature != 1
        )
        # A method here would make a cycle, and the counts would outlive their job.
        self._group_of = cache(
            partial(_group_of, recipe.parity_columns, self.tells_languages_apart)
        )

    @cached_property
    def counts(self) -> Counts:
        by_corpus = bool(self.recipe.shares)
        return Counts(
            self.trainer, self._group_of, self._windows, self._settings, by_corpus=by_corpus
        )

    def counted_here(self) -> dict[str, PieceCounter]:
        counters = self.counts.counters
        if self.recipe.shares or self.options.language_temperature != 1:
            return self.combined((part, counters.pop(part).dump()) for part in list(counters))
        return {part.language: counter for part, counter in counters.items()}

    def combined(self, dumps: Iterable[tuple[Part, bytes]]) -> dict[str, PieceCounter]:
        """Add counts up by the mix's weights: for each language under parity, or else for all."""
        weights, unit = self._mix
        counters: dict[str, PieceCounter] = defaultdict(
            partial(self._new_counter, self.trainer.counter, unit)
        )
        for part, dumped in dumps:
            counters[self._competitor(part)].absorb(dumped, weights.get(part, unit))
        return dict(counters)

    @collection_paused()
    def merge(self, counters: dict[str, PieceCounter], progress: Progress) -> Trained:
        samples = self._counted_sample() if self.trainer.needs_sample else {}
        sentences, competitors = None, [ALL]
        if self.recipe.parity_corpus is not None:
            competitors = sorted(counters or samples)
            sentences = self._shared_sentences(competitors)
        return self.trainer.run_parity(
            {each: counters.get(each) or self.trainer.counter() for each in competitors},
            sentences,
            progress,
            {each: samples.get(each) or self.trainer.sample_counter() for each in competitors},
        )

    @cached_property
    def _mix(self) -> tuple[dict[Part, int], int]:
        sizes: Counter[Part] = Counter()
        for part, size in self.counts.sizes.items():
            sizes[self.counts.part(*part)] += size
        return mix_weights(sizes, self.recipe.shares, self.options.language_temperature)

    @cached_property
    def _windows(self) -> dict[str, Windows]:
        """Planned before any text is read, from what is known of each corpus as a whole."""
        if not self.trainer.needs_sample:
            return {}
        sizes: Counter[Part] = Counter()
        corpora = {each.name: self._corpora.measure(each.name) for each in self.recipe.corpora}
        for listed in self.recipe.corpora:
            corpus = corpora[listed.name]
            group = self._group_of(min(corpus.languages, default=None)) or ALL
            sizes[Part(listed.name, group)] += corpus.bytes * listed.weight
        weights, _ = mix_weights(sizes, self.recipe.shares, self.options.language_temperature)
        return plan_windows(
            {name: corpus.stream_bytes for name, corpus in corpora.items()},
            {part.corpus: size * weights[part] for part, size in sizes.items()},
            self.trainer.sample_bytes,
        )

    def _counted_sample(self) -> dict[str, PieceCounter]:
        """The sample's counts are scaled up, so that they estimate the whole corpus's."""
        weights, unit = self._mix
        sizes, sampled = self.counts.sizes, self.counts.sample.sizes()
        is_whole = all(each.length == each.stream_bytes for each in self._windows.values())
        has_room = sizes.total() * FRACTION_UNIT <= MAX_WEIGHTED_BYTES
        sample_unit = FRACTION_UNIT if has_room and not is_whole else unit
        counters: dict[str, PieceCounter] = defaultdict(
            partial(self._new_counter, self.trainer.sample_counter, sample_unit)
        )
        for part, text in self.counts.sample.drain():
            if text.strip(DOCUMENT_END):
                scale = Fraction(sizes[part] * sample_unit, sampled[part] * unit)
                weight = round(weights[self.counts.part(*part)] * scale)
                counter = counters[self._competitor(part)]
                counter.add(text, weight)
                counter.flush()
        return dict(counters)

    def _new_counter(self, make: Callable[..., PieceCounter], unit: int) -> PieceCounter:
        settings = self._settings
        counter = make(memory_bytes=settings.training_memory_bytes, threads=settings.threads)
        counter.unit = unit
        return counter

    def _competitor(self, part: Part) -> str:
        return ALL if self.recipe.parity_corpus is None else part.language

    def _shared_sentences(self, groups: Iterable[str]) -> dict[str, list[str]]:
        """For each language with training text, the sentences that all such languages have."""
        columns = {group: self.recipe.parity_columns[group] for group in groups}
        sentences = self._corpora.parallel(columns.values())
        shared = [all(row) for row in zip(*sentences.values(), strict=True)]
        if not any(shared):
            raise InvalidInput(
                "no_shared_sentences",
                f"No sentence of '{self.recipe.parity_corpus}' is there in all of "
                f"{', '.join(sentences)}. Fill in its empty cells.",
            )
        return {
            group: list(compress(sentences[column], shared)) for group, column in columns.items()
        }


def _group_of(
    parity_columns: Mapping[str, str], tells_languages_apart: bool, language: str | None
) -> str | None:
    """Two spellings of one language, such as ja and jpn, are one group."""
    if not (language and tells_languages_apart):
        return None
    if parity_columns:
        own = parity_columns[language]
        return min(tag for tag, column in parity_columns.items() if column == own)
    return language_name(language)
