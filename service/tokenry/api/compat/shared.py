"""What the routes that imitate other servers share: their forms of error."""

from collections.abc import Mapping
from typing import Any, TypeVar

import orjson
import werkzeug

from tokenry.api.http.problems import title_of

Result = TypeVar("Result")
WithHeaders = tuple[Result, dict[str, str]]


def with_members(problem: werkzeug.Response, status: int, **members: Any) -> werkzeug.Response:
    """Give a problem document the status and fields that the other server's clients read."""
    restated = {"title": title_of(status), "status": status, **members}
    problem.set_data(orjson.dumps(orjson.loads(problem.get_data()) | restated))
    problem.status_code = status
    return problem


def detail_of(problem: werkzeug.Response) -> str:
    return str(orjson.loads(problem.get_data())["detail"])


def with_openai_error(
    problem: werkzeug.Response, types: Mapping[int, str], **members: Any
) -> werkzeug.Response:
    """vLLM and llama.cpp both nest an error as OpenAI does, and call a bad request a 400."""
    status = 400 if problem.status_code == 422 else problem.status_code
    kind = types.get(status, types[400 if status < 500 else 500])
    error = {"message": detail_of(problem), "type": kind, "code": status, **members}
    return with_members(problem, status, error=error)
