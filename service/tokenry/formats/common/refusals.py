"""The refusals that several formats share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tokenry.errors import InvalidInput


class BadFile(InvalidInput):
    """A refusal whose detail names the file at fault."""


def bad_file(code: str, name: str, reason: str, **parameters: Any) -> BadFile:
    return BadFile(code, f"{name:.200} {reason}", "/files", file=name[:200], **parameters)


def cut_short(name: str, evidence: str) -> BadFile:
    return bad_file("file_cut_short", name, f"is cut short: {evidence}. Download it again.")


def unsupported(name: str, feature: str) -> BadFile:
    reason = f"{feature}, which tokenry does not support. Upload the model's tokenizer.json."
    return bad_file("tokenizer_json_required", name, reason)


def check_id(name: str, token: object, max_id: int) -> int:
    if type(token) is not int or token < 0:
        reason = f"has the id {token!r:.40}. An id is a whole number, 0 or more."
        raise bad_file("invalid_vocabulary", name, reason)
    if token > max_id:
        reason = f"has the id {token}, past the limit of {max_id:,} (TOKENRY_MAX_VOCAB_SIZE)."
        raise bad_file("id_too_large", name, reason, limit=max_id, setting="TOKENRY_MAX_VOCAB_SIZE")
    return token


def refuse_duplicates(name: str, tokens: Sequence[object]) -> None:
    if len(set(tokens)) < len(tokens):
        token, _ = Counter(tokens).most_common(1)[0]
        raise bad_file("duplicate_token", name, f"has the token {token!r:.40} more than once.")


@contextmanager
def refusing_bad_fields(name: str) -> Iterator[None]:
    """Refuse a file whose content has another shape than the code inside expects."""
    try:
        yield
    except RecursionError:
        raise bad_file("invalid_vocabulary", name, "is nested too deeply.") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        reason = f"has a field that is missing or of the wrong type ({error!r:.80})."
        raise bad_file("invalid_vocabulary", name, reason) from None
