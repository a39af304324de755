"""What a training is to do, and the checks of a request that the server and the library share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from tokenry.contract.common import JsonObject
from tokenry.contract.json_form import from_json
from tokenry.contract.training import TrainingOptions, WeightedCorpus
from tokenry.contract.vocabularies import TrainingCorpus
from tokenry.errors import InvalidInput
from tokenry.pricing.languages import match_language
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.training.options import is_edit


@dataclass(frozen=True)
class Recipe:
    """As a worker is told it. Its names cannot change their meaning while the job lasts."""

    options: TrainingOptions
    corpora: list[TrainingCorpus]  # none for an edit
    base: str | None
    parity_corpus: str | None
    parity_columns: dict[str, str]  # for each language of the corpora, the parallel corpus's

    @classmethod
    def read(cls, details: JsonObject) -> Self:
        # Release 0.1.0 always added EOS, and the jobs that it queued do not name the option.
        return from_json(cls, details | {"options": {"add_eos": True} | details["options"]})

    @property
    def shares(self) -> dict[str, float]:
        return shares_by_name(self.corpora)


def shares_by_name(entries: Sequence[WeightedCorpus | TrainingCorpus]) -> dict[str, float]:
    return {entry.name: entry.share for entry in entries if entry.share is not None}


def check_needs_no_text(
    sent: TrainingOptions, base: Tokenizer | None, options: TrainingOptions, text_fields: str
) -> None:
    """Refuse a request that has no text, unless it edits its base or cuts it down."""
    cuts = base and options.vocab_size is not None and options.vocab_size <= base.size
    if base is None or not (cuts or is_edit(sent)):
        way_out = ", or a smaller `vocab_size` to cut the base down" if base else ""
        raise InvalidInput(
            "no_corpus", f"There is nothing to train on. Send {text_fields}{way_out}.", "/corpora"
        )


def check_parity(options: TrainingOptions, parity_corpus: object) -> None:
    if (options.objective == "parity") != (parity_corpus is not None):
        raise InvalidInput(
            "conflicting_fields",
            'The objective "parity" and `parity_corpus` go together. Send both or neither.',
            "/parity_corpus",
        )


def parity_columns(
    sources: Iterable[tuple[str, str, Sequence[str | None]]], parallel: str, offered: Sequence[str]
) -> dict[str, str]:
    """Match each language trained on with one that the corpus `parallel` has `offered`.

    A source is what a message calls some text, its pointer, and its languages.
    """
    columns = {}
    for source, pointer, labels in sources:
        for language in labels:
            if language is None:
                raise InvalidInput(
                    "language_required",
                    f"{source} has documents with no language, and parity must know each one's. "
                    "Give them a `language`.",
                    pointer,
                )
            try:
                columns[language] = match_language(language, offered)
            except InvalidInput as error:
                detail = f"parity_corpus '{parallel}' must have every language trained on."
                raise InvalidInput(
                    error.code, f"{detail} {error}", "/parity_corpus", **error.parameters
                ) from None
    return columns
