"""A vocabulary that is stored as a table: one with a named split and no other steps."""

from collections.abc import Sequence
from dataclasses import asdict

from tokenry import _kernel
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.native.splitter import Splitter
from tokenry.tokenizer.engines.native.tokenizer import NativeTokenizer
from tokenry.tokenizer.vocabulary.definition import UNKNOWN_TEXT, AddedToken, Table
from tokenry.training.forms.draft import Draft, Form
from tokenry.training.forms.pipeline import new_pipeline
from tokenry.training.splits import superword_patterns


class TableForm(Form):
    def __init__(self, table: Table) -> None:
        self.mode, self._table = table.mode, table

    def text_options(self) -> dict[str, object]:
        return {"end_of_word": bool(self._table.word_ends), **asdict(self._table.preparation)}

    def read(self, tokenizer: NativeTokenizer) -> Draft:
        table, unknown = self._table, tokenizer.unknown_id
        return Draft(
            table.tokens,
            tokenizer.merges(),
            table.added_tokens,
            {} if unknown is None else {unknown: UNKNOWN_TEXT},
            unknown,
            table.word_ends,
            table.prefix_ids,
            table.suffix_ids,
        )

    def write(self, draft: Draft) -> Table:
        return Table(
            self.mode,
            self._table.preparation,
            draft.tokens,
            [merge[:2] for merge in draft.merges],
            draft.added_tokens,
            draft.word_ends,
            self._table.ignore_merges,
            draft.prefix_ids,
            draft.suffix_ids,
        )

    def splitter(self, new_special_tokens: Sequence[str]) -> _kernel.Splitter:
        added = [*self._table.added_tokens, *(AddedToken(0, text) for text in new_special_tokens)]
        return Splitter(self._table.preparation, added).kernel

    def with_superwords(self) -> Form:
        preparation = self._table.preparation
        if preparation.split == "none":
            raise InvalidInput(
                "conflicting_fields",
                "With the split `none`, merges join words from the start. "
                "Choose another split, or leave `superwords_from` out.",
                "/superwords_from",
            )
        patterns = superword_patterns(Splitter(preparation).kernel)
        return new_pipeline(self.mode, preparation, patterns, added=self._table.added_tokens)
