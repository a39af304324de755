"""Finds identical documents by their hashes, without reading any text.

Hashes are taken in several passes, by their first bytes, when one pass would need too much memory.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from tokenry.access import current_scope
from tokenry.registry.corpora.rows import document_hasher
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Corpus, DocumentHashes, Version
from tokenry.registry.vocabularies.store import corpora_behind

DOCUMENTS_PER_PASS = 4_000_000

Hashes = NDArray[np.uint64]  # two columns


class Overlap:
    def __init__(self, database: Database, documents_per_pass: int = DOCUMENTS_PER_PASS) -> None:
        self._database = database
        self._documents_per_pass = documents_per_pass

    def first_occurrences(self, corpora: Sequence[Corpus]) -> list[NDArray[np.bool_]]:
        """For each document of each corpus, whether no identical one comes before it."""
        counts = [corpus.document_count for corpus in corpora]
        is_first = np.zeros(sum(counts), bool)
        passes = self._passes(sum(counts))
        for turn in range(passes):
            indexes, hashes = self._share([corpus.id for corpus in corpora], turn, passes)
            order = np.lexsort((hashes[:, 1], hashes[:, 0]))  # stable, so the earliest is first
            hashes = hashes[order]
            leads = np.ones(len(order), bool)
            leads[1:] = (hashes[1:] != hashes[:-1]).any(axis=1)
            is_first[indexes[order[leads]]] = True
        return np.split(is_first, np.cumsum(counts)[:-1])

    def count_leaked(self, corpus: Corpus, version_id: int) -> int:
        """How many of the corpus's documents, empty ones aside, the version learned from.

        This may be too few unless `can_count_leaked`.
        """
        behind, _ = self._trained_on(version_id)
        if corpus.source:
            return corpus.document_count if corpus.digest in {c.digest for c in behind} else 0
        if not (trained_on := [each.id for each in behind]):
            return 0
        empty = np.frombuffer(document_hasher().digest(), "<u8")[0]
        passes, leaked = self._passes(corpus.document_count), 0
        for turn in range(passes):
            # Half of a hash is plenty for a figure that is shown as a share.
            own = self._share([corpus.id], turn, passes)[1][:, 0]
            distinct, repeats = np.unique(own[own != empty], return_counts=True)
            if not len(distinct):
                continue
            is_seen = np.zeros(len(distinct), bool)
            for hashes in self._read(trained_on):
                places = np.searchsorted(distinct, hashes[:, 0]) % len(distinct)
                is_seen[places[distinct[places] == hashes[:, 0]]] = True
            leaked += int(repeats[is_seen].sum())
        return leaked

    def can_count_leaked(self, corpus: Corpus, version_id: int) -> bool:
        """A linked corpus has no document hashes, so it is only recognised as a whole."""
        behind, is_all = self._trained_on(version_id)
        if not is_all:
            return False
        if not behind or corpus.digest in {each.digest for each in behind}:
            return True
        return not any(each.source for each in [corpus, *behind])

    def _trained_on(self, version_id: int) -> tuple[Sequence[Corpus], bool]:
        """Return the corpora behind a version that the actor may see, and whether that is all."""
        with self._database.read() as session:
            ids = corpora_behind(session, version_id)
            behind = session.scalars(select(Corpus).where(Corpus.id.in_(ids))).all()
            if current_scope() and (version := session.get(Version, version_id)):
                # A deleted corpus has no name, so only the version says whose it was.
                listed = {each["digest"] for each in version.corpora}
                behind = [each for each in behind if each.name or each.digest in listed]
        return behind, len(behind) == len(ids)

    def _passes(self, documents: int) -> int:
        return -(-documents // self._documents_per_pass)

    def _share(
        self, corpus_ids: Sequence[int], turn: int, passes: int
    ) -> tuple[NDArray[np.intp], Hashes]:
        """The hashes that one pass handles, each with its document's index."""
        indexes, chosen, before = [np.empty(0, np.intp)], [np.empty((0, 2), np.uint64)], 0
        for hashes in self._read(corpus_ids):
            within = np.flatnonzero(hashes[:, 0] % passes == turn)
            indexes.append(within + before)
            chosen.append(hashes[within])
            before += len(hashes)
        return np.concatenate(indexes), np.concatenate(chosen)

    def _read(self, corpus_ids: Sequence[int]) -> Iterator[Hashes]:
        for corpus_id in corpus_ids:
            rows = select(DocumentHashes).filter_by(corpus_id=corpus_id)
            rows, after = rows.order_by(DocumentHashes.start).limit(4), -1
            while True:
                with self._database.read() as session:
                    batch = session.scalars(rows.where(DocumentHashes.start > after)).all()
                if not batch:
                    break
                after = batch[-1].start
                yield np.frombuffer(b"".join(row.data for row in batch), "<u8").reshape(-1, 2)
