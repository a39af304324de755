"""Keeps the wording of stored errors and warnings from a key that may not read corpora.

A message may quote a file's row, key or column. So only those that are known not to are shown,
whichever release stored them.
"""

from collections.abc import Mapping

from tokenry.api.http.context import caller

_WITHHELD = "The details may quote a corpus, so they are shown only to a writer or an admin."
_QUOTING_NOTHING = {
    *("empty_corpus", "empty_documents", "empty_file", "empty_sentences", "json_as_text"),
    *("title_rows", "corpus_exists", "dataset_exists", "dataset_too_large", "destination_taken"),
    *("file_changed", "file_missing", "no_files", "too_many_files", "location_not_allowed"),
    *("storage_disabled", "storage_refused", "storage_unreachable", "workers_disagree"),
    *("internal_error", "memory_budget_exceeded", "out_of_memory", "out_of_space"),
}


def may_read_corpora() -> bool:
    return caller().role != "reader"


def as_shown(message: Mapping[str, str]) -> Mapping[str, str]:
    """Return a stored error or warning as this request's caller may see it."""
    if may_read_corpora() or message["code"] in _QUOTING_NOTHING:
        return message
    return {"code": message["code"], "detail": _WITHHELD}
