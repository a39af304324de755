"""The bodies and answers of /requests/count and /requests/fit."""

from marshmallow import fields

from tokenry.api.http.fields import Array, Choice, Integer, Reference, Strings, Text
from tokenry.api.http.schemas import Answer, Notice, Request
from tokenry.api.resources.text.chat_fields import JsonObject
from tokenry.models.readers import FORMATS


class RequestToCount(Request):
    format = Choice(FORMATS, required=True)
    request = JsonObject("The body as it would be sent to the provider.", required=True)
    model = Text(
        "In place of the request's own: a published name, in any gateway's spelling, or a stored "
        "vocabulary that has a chat template."
    )
    vocabulary = Reference("Counts with this one, and not the earliest that has the model's ids.")


class RequestToFit(RequestToCount):
    max_tokens = Integer(
        "By default the context window less the output that the request asks for, or the "
        "provider's cap on input if that is lower.",
        minimum=1,
    )


class RequestParts(Answer):
    system = Integer("System text that the format keeps outside its list of messages.")
    messages = Array({"type": "integer"}, "One for each message of the request, without images.")
    tools = Integer()
    schema = Integer()
    media = Integer()
    overhead = Integer()


class Certainty(Answer):
    basis = Choice(("exact", "estimated"))
    low = Integer()
    high = Integer("Null if anything is uncounted.", allow_none=True)
    uncounted = Strings("JSON Pointers to what only the provider can count.")
    warnings = fields.List(fields.Nested(Notice))


class CountedRequest(Certainty):
    count = Integer("Input tokens, as the provider bills them.")
    parts = fields.Nested(RequestParts, metadata={"description": "They add up to `count`."})
    model = Text()
    vocabulary = Text("The version that counted. Null for Claude.", allow_none=True)
    digest = Text(allow_none=True)
    counter = Text("For Claude, the library that counted and its version.", allow_none=True)
    context_window = Integer(allow_none=True)
    cost = Text("Of the input, in US dollars, with none of it cached.", allow_none=True)


class FittedRequest(CountedRequest):
    request = JsonObject("Ready to send.")
    dropped = Array({"type": "integer"}, "The indexes of the messages that were left out.")
