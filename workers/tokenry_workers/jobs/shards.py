"""Divides the corpora of a training into shards that can be counted apart.

A shard begins only at a safe cut, so the counts of the shards add up to
those of the whole, however many there are.
"""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tokenry.contract.vocabularies import TrainingCorpus
from tokenry.registry import Registry
from tokenry.registry.database.models import Corpus
from tokenry.settings import MIB
from tokenry.tokenizer.corpus_stream import DOCUMENT_END
from tokenry.training.counting import CorpusSplitter

_SEARCH_BYTES = 1 * MIB


@dataclass(frozen=True)
class Span:
    """A range of a corpus's stream."""

    corpus: Corpus
    weight: int
    start: int
    end: int
    # When deduplicating: whether to count each document, from the one that `start` lies in.
    counted: NDArray[np.bool_] | None = None
    continues: bool = False  # whether `start` lies inside a document

    @property
    def name(self) -> str:
        return str(self.corpus.name)

    @property
    def size(self) -> int:
        return self.end - self.start

    def to_json(self) -> dict[str, Any]:
        fields = {"corpus": self.corpus.name, "weight": self.weight}
        if self.counted is not None:
            fields["counted"] = base64.b64encode(np.packbits(self.counted).tobytes()).decode()
        return fields | {"start": self.start, "end": self.end, "continues": self.continues}

    @classmethod
    def from_json(cls, registry: Registry, fields: Mapping[str, Any]) -> Self:
        counted = None
        if "counted" in fields:
            bits = np.frombuffer(base64.b64decode(fields["counted"]), np.uint8)
            counted = np.unpackbits(bits).astype(bool)
        corpus = registry.corpora.get(fields["corpus"])
        start, end, continues = fields["start"], fields["end"], fields.get("continues", False)
        return cls(corpus, fields["weight"], start, end, counted, continues)


def _summed_weights(weighted: Sequence[TrainingCorpus], *, deduplicate: bool) -> dict[str, int]:
    """Heaviest first, so that a document in several corpora is counted at its highest weight."""
    weights: dict[str, int] = {}
    for each in sorted(weighted, key=lambda each: -each.weight):
        if not (deduplicate and each.name in weights):
            weights[each.name] = weights.get(each.name, 0) + each.weight
    return weights


def whole_corpora(
    registry: Registry, weighted: Sequence[TrainingCorpus], *, deduplicate: bool
) -> list[Span]:
    weights = _summed_weights(weighted, deduplicate=deduplicate)
    corpora = [(registry.corpora.get(name), weight) for name, weight in weights.items()]
    spans = [Span(corpus, weight, 0, corpus.stream_bytes) for corpus, weight in corpora]
    if not deduplicate:
        return spans
    firsts = registry.overlap.first_occurrences([span.corpus for span in spans])
    return [
        span if counted.all() else replace(span, counted=counted)
        for span, counted in zip(spans, firsts, strict=True)
        if counted.any()
    ]


def divide(registry: Registry, spans: Sequence[Span], splitter: CorpusSplitter) -> list[list[Span]]:
    """Shards of about equal size, as few as `shard_bytes` allows."""
    total = sum(span.size for span in spans)
    count = -(-total // registry.settings.shard_bytes)
    goal = -(-total // count)
    shards: list[list[Span]] = [[] for _ in range(count)]
    before = 0
    for span in spans:
        wanted = range(goal - before % goal, span.size, goal)
        continues = {0: False, **dict(_safe_cuts(registry, span.corpus, wanted, splitter))}
        for start, end in pairwise(sorted({*continues, span.size})):
            part = replace(_part(registry, span, start, end), continues=continues[start])
            shards[(before + start) // goal].append(part)
        before += span.size
    return [shard for shard in shards if shard]


def _safe_cuts(
    registry: Registry, corpus: Corpus, offsets: range, splitter: CorpusSplitter
) -> Iterator[tuple[int, bool]]:
    """The first safe cut between each offset and the next, and whether it is inside a document."""
    for offset in offsets:
        entry = registry.texts.next_entry_point(corpus, offset)
        if entry.is_known_document_start:
            yield entry.offset, False
            continue
        # Windows need not overlap: any safe cut will do, and one that is missed costs nothing.
        for start in range(offset, min(offset + offsets.step, corpus.stream_bytes), _SEARCH_BYTES):
            window = b"".join(
                registry.texts.read(corpus, start, start + min(offsets.step, _SEARCH_BYTES))
            )
            if (found := splitter.find_safe_cut(window)) is not None:
                yield start + found, window[found - 1 : found] != DOCUMENT_END
                break


def _part(registry: Registry, span: Span, start: int, end: int) -> Span:
    counted = span.counted
    if counted is not None:
        first = registry.texts.document_at(span.corpus, start)
        counted = counted[first : registry.texts.document_at(span.corpus, end - 1) + 1]
    return replace(span, start=start, end=end, counted=counted)
