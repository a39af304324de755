"""Checks that a response is a well-formed RFC 9457 problem."""

from tokenry.contract.codes import CODES


def problem(response, status, code=None):
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert body["detail"]
    declared = CODES[body["code"]]
    # Under /compat, a problem has the status that the other server would give.
    assert status in declared.statuses or "error" in body, "see contract/codes.py"
    assert code in (None, body["code"]), body
    return body


def faults(response):
    """The details of a 422, by the pointer of the field at fault."""
    return {error["pointer"]: error["detail"] for error in problem(response, 422)["errors"]}
