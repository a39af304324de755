"""What a key's scope costs /encode."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.harness import ROUNDS
from benchmarks.server import answer, running_server
from benchmarks.serving.rates import (
    RATE_SECONDS,
    SERVER_CORE,
    WRK_SCRIPT,
    body_of,
    import_gpt2,
    load,
)

SCOPES = {"No scope": {}, "`names` and `uses`": {"names": ["search.*"], "uses": ["gpt*"]}}


def run(texts: Path) -> str:
    rates: dict[str, list[float]] = {label: [] for label in SCOPES}
    with tempfile.TemporaryDirectory() as folder, running_server(cores=[SERVER_CORE]) as server:
        Path(folder, "post.lua").write_text(WRK_SCRIPT)
        bodies = Path(folder, "bodies.jsonl")
        with (texts / "english.txt").open(encoding="utf-8") as english:
            bodies.write_text(body_of(english.read(200)), encoding="utf-8")
        import_gpt2(server)

        def make_key(role: str, **scope: list[str]) -> str:
            return (
                f"Bearer {answer(server.http.post('/keys', json={'role': role, **scope}))['key']}"
            )

        server.http.headers["Authorization"] = make_key("admin")
        keys = {label: make_key("reader", **scope) for label, scope in SCOPES.items()}
        for _ in range(ROUNDS):
            for label, key in keys.items():
                server.http.headers["Authorization"] = key
                rates[label].append(load(server.http, bodies).per_second)
    medians = {label: statistics.median(each) for label, each in rates.items()}
    rows = "".join(
        f"| {label} | {rate:,.0f} | {rate / medians['No scope']:.2f} |\n"
        for label, rate in medians.items()
    )
    return (
        "## Scoped keys\n\n`POST /encode` of 200 characters with GPT-2, as in [Serving](#serving). "
        f"Each figure is the median of {ROUNDS} interleaved runs of {RATE_SECONDS} s on one server."
        f"\n\n| Key | Requests a second | Ratio |\n|---|--:|--:|\n{rows}"
    )
