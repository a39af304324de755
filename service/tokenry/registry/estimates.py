"""The registry's vocabularies and corpora, as an estimate reads them."""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from tokenry.access import current_scope
from tokenry.models.families import FAMILIES, Family
from tokenry.pricing.evidence import Batch, ParallelCorpus, StoredVocabulary
from tokenry.registry import Registry
from tokenry.registry.corpora.texts import require_parallel
from tokenry.registry.database.models import Corpus
from tokenry.registry.families import belongs_to, find_family
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.settings import Settings
from tokenry.tokenizer.corpus_stream import DOCUMENT_END

Value = TypeVar("Value")


@dataclass
class EstimateStore:
    """The `Store` of one request."""

    registry: Registry
    settings: Settings
    resolve: Callable[[str], Resolved]
    check_client: Callable[[], None]

    def check(self) -> None:
        self.check_client()

    def vocabulary(self, reference: str) -> StoredVocabulary:
        resolved = self.resolve(reference)
        copied = (each for each in FAMILIES.values() if belongs_to(self.registry, resolved, each))
        return _stored(resolved, next(copied, None))

    def copy_of(self, family: Family) -> StoredVocabulary:
        return _stored(find_family(self.registry, family), family)

    def corpus(self, name: str) -> ParallelCorpus:
        corpus = self.registry.corpora.get(name)
        require_parallel(corpus, "/corpus")
        return ParallelCorpus(
            name=name,
            digest=corpus.digest,
            languages=corpus.languages,
            size=corpus.bytes,
            sentences=corpus.document_count,
            batches=partial(self._batches, corpus),
            count_leaked=partial(self._count_leaked, corpus),
        )

    def cached(self, key: Hashable, load: Callable[[], tuple[Value, int]]) -> Value:
        """Requests share a load. If another's fails, as when its client leaves, this takes over."""
        is_ours = False

        def own_load() -> tuple[Value, int]:
            nonlocal is_ours
            is_ours = True
            return load()

        while True:
            try:
                return self.registry.cache.get(key, own_load)
            except Exception:
                if is_ours:
                    raise

    def _batches(self, corpus: Corpus, languages: Collection[str]) -> Iterator[Batch]:
        next_row = dict.fromkeys(languages, 0)
        for language, blocks in self.registry.texts.by_language(corpus):
            if language not in next_row:
                continue
            unfinished = b""
            for block in blocks:
                self.check()
                *sentences, unfinished = (unfinished + block).split(DOCUMENT_END)
                yield language, next_row[language], sentences
                next_row[language] += len(sentences)

    def _count_leaked(self, corpus: Corpus, vocabulary: StoredVocabulary) -> int:
        version = self.registry.catalog.find(vocabulary.reference).id
        return self.cached(
            ("leaked", version, corpus.digest, current_scope()),
            lambda: (self.registry.overlap.count_leaked(corpus, version), 256),
        )


def _stored(resolved: Resolved, family: Family | None) -> StoredVocabulary:
    return StoredVocabulary(resolved.reference, resolved.digest, resolved.tokenizer, family)
