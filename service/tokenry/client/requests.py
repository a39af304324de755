"""Counting and fitting a request as it is sent to a model's provider."""

from collections.abc import Mapping
from typing import Any

from tokenry.client.transport import Resource
from tokenry.contract.keywords import takes
from tokenry.contract.requests import (
    FittedRequest,
    RequestCount,
    RequestFormat,
    RequestToCount,
    RequestToFit,
)


class Requests(Resource):
    """Requests to a model's provider, as `client.requests`."""

    @takes(RequestToCount)
    async def count(
        self, format: RequestFormat, request: Mapping[str, Any], **options: Any
    ) -> RequestCount:
        """Count the input tokens of `request`, the body that you would send to the provider.

        `model` takes the place of the request's own, and may name a stored vocabulary that has a
        chat template. Unless `basis` is "exact", the true count is likely between `low` and `high`.

        >>> request = {"model": "gpt-4o", "messages": [{"role": "user", "content": "low"}]}
        >>> counted = client.requests.count("openai_chat", request, vocabulary="demo")
        >>> counted.basis, counted.warnings[0].code
        ('estimated', 'stand_in_vocabulary')
        """
        body = {"format": format, "request": request, **options}
        return await self._transport.post(RequestCount, "/requests/count", **body)

    @takes(RequestToFit)
    async def fit(
        self, format: RequestFormat, request: Mapping[str, Any], **options: Any
    ) -> FittedRequest:
        """Drop the oldest steps and turns until it fits. The result's `request` is ready to send.

        `max_tokens` is by default the context window, less room for the answer. The system text,
        the tools and the last user message stay, or the call raises `cannot_fit`. `trim_results`
        shortens long tool results first.

        >>> turns = [("user", "low " * 500), ("assistant", "lower"), ("user", "low")]
        >>> request = {"model": "gpt-4o", "messages": [dict(role=r, content=c) for r, c in turns]}
        >>> client.requests.fit("openai_chat", request, max_tokens=100, vocabulary="demo").dropped
        [0, 1]
        """
        body = {"format": format, "request": request, **options}
        return await self._transport.post(FittedRequest, "/requests/fit", **body)
