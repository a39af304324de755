"""A recorded request with one value replaced is counted and fitted, or refused with a pointer."""

import copy
import json
import random

from tokenry.errors import InvalidInput
from tokenry.models.counting import HostedCounter
from tokenry.models.fitting import fit_request
from tokenry.models.names import identify_model
from tokenry.models.open_models import TemplateCounter
from tokenry.models.readers import read_request
from tokenry.models.readers.guessing import guess_format

ODD = [None, True, -1, 1.5, "", "a", "system", [], [None], [[]], ["a"], {}, {"a": {}}, [{}]]
MODELS = (
    "gpt-4o",
    "gpt-5",
    "claude-opus-4-8",
    "gemini-2.0-flash",
    "gemini-2.5-pro",
    "gemini-3-pro",
)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def test_no_damage_raises_anything_but_a_refusal(reference_data, with_published):
    lines = (reference_data / "requests/recorded.jsonl").read_text().splitlines()
    counters = [HostedCounter(identify_model(name), lambda t: [*map(len, t)]) for name in MODELS]
    counters.append(TemplateCounter(with_published("Qwen3-Coder")))
    chance, refusals = random.Random(0), []
    for recorded in map(json.loads, lines * 10):
        request, count = recorded["request"], chance.choice(counters)
        holder, key = chance.choice([*places(request)])
        holder[key] = copy.deepcopy(chance.choice(ODD))
        guess_format(request)

        def read(request, format=recorded["format"]):
            return read_request(format, request, 1000, "/request")

        try:
            limit = count(read(request)).high - 1
            options = {"max_tokens": limit, "uncounted_tokens": 0, "may_trim": True}
            assert fit_request(request, read(request), read, count, **options).counted.high <= limit
        except InvalidInput as error:
            refusals.append(error.pointer)

    assert 0 < len(refusals) < 10 * len(lines)
    assert [at for at in refusals if not at.startswith(("/request/", "/max_tokens"))] == []
