"""The refusals that several formats share."""

from tokenry.errors import InvalidInput


def bad_file(code: str, name: str, reason: str) -> InvalidInput:
    return InvalidInput(code, f"{name:.200} {reason}", "/files")


def cut_short(name: str, evidence: str) -> InvalidInput:
    return bad_file("file_cut_short", name, f"is cut short: {evidence}. Download it again.")


def check_id(name: str, token: object, max_id: int) -> int:
    if type(token) is not int or token < 0:
        reason = f"has the id {token!r:.40}. An id is a whole number, 0 or more."
        raise bad_file("invalid_vocabulary", name, reason)
    if token > max_id:
        reason = f"has the id {token}, past the limit of {max_id:,} (TOKENRY_MAX_VOCAB_SIZE)."
        raise bad_file("id_too_large", name, reason)
    return token


class CannotCarry(Exception):
    """Why a format would change a vocabulary's ids, as a clause."""
