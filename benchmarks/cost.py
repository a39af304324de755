"""Pricing a log beside a plain loop over genai-prices, and the time that an estimate takes."""

import json
import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import genai_prices
import httpx

from benchmarks.harness import QUICK, reference, require_same, table
from benchmarks.server import Server, answer, peak_bytes, running_server

RECORDS = 20_000 if QUICK else 1_000_000
LOOPED = RECORDS // 20
TEAMS = 20
DAYS = 30
_FIRST_DAY = datetime(2026, 9, 1, tzinfo=UTC)
_ENCODE = {"vocabulary": "small", "text": "How many tokens is this? " * 8}
_WORKLOAD = {"input_tokens": 1_000, "output_tokens": 100}
_BEYOND_THE_LIBRARY = ('"cost"', "iterations", "audio-preview", "FLEX")
_MODELS = ["gpt-4o", "claude-sonnet-4-5", "claude-opus-4-7", "gemini-2.5-pro", "deepseek-chat"]


def run(_texts: Path) -> str:
    with tempfile.TemporaryDirectory() as folder, running_server() as server:
        log, start = Path(folder, "log.jsonl"), Path(folder, "start.jsonl")
        with log.open("w") as whole, start.open("w") as part:
            for number, line in enumerate(_lines()):
                whole.write(line)
                part.write(line if number < LOOPED else "")
        server.wait(server.http.post("/vocabularies", json={"name": "small", "documents": ["abc"]}))

        began = time.perf_counter()
        looped_total = _plain_loop(start)
        looped = (time.perf_counter() - began) * RECORDS / LOOPED
        require_same([looped_total, Decimal(_report(server, start)["total_cost"])], "the total")
        smaller_peak = _pricing_peak(server)

        idle = [_encode_ms(server) for _ in range(200)]
        with ThreadPoolExecutor(1) as pool:
            began, busy = time.perf_counter(), []
            pending = pool.submit(_report, server, log)
            while not pending.done():
                busy.append(_encode_ms(server))
            seconds, report = time.perf_counter() - began, pending.result()
        require_same([report["requests"], RECORDS], "the number of records")

        rows = [
            ["Plain loop", f"{looped:.0f}", "1"],
            ["`POST /cost-reports`", f"{seconds:.1f}", f"{looped / seconds:.1f}"],
        ]
        return (
            "## Cost\n\n"
            f"A log of {RECORDS:,} records ({log.stat().st_size / 1e6:.0f} MB) in "
            f"{len(report['groups']):,} groups, by model, day and team. The records are the real "
            "usage objects of OpenAI, Anthropic and Google in `usages.jsonl`, with other counts "
            "and times. The loop parses each line and calls genai-prices' `extract_usage` and "
            f"`calc_price`. It ran on the first {LOOPED:,} records, where both gave the same "
            "total, and its time is scaled up.\n\n"
            + table(["Priced by", "Seconds", "Times as fast"], rows)
            + f"\nThe pricing process peaked at {_pricing_peak(server) / 1e6:.0f} MB, and at "
            f"{smaller_peak / 1e6:.0f} MB for those first records. A small `/encode` took "
            f"{_spread(busy)} meanwhile, and {_spread(idle)} on the idle server.\n\n"
            "From the built-in measurements, an estimate for all 204 languages took "
            f"{_median_ms(server, '/cost-estimate', model=_MODELS[0]):.0f} ms, and a comparison of "
            f"{len(_MODELS)} models {_median_ms(server, '/cost-comparison', models=_MODELS):.0f} "
            "ms (medians of 11).\n"
        )


def _lines() -> Iterator[str]:
    draw = random.Random(0)
    recorded = map(json.loads, reference("requests/usages.jsonl").read_text().splitlines())
    usable = []
    for record in recorded:
        with suppress(LookupError, ValueError):
            if _is_plain(record) and _library_price(record, _FIRST_DAY):
                usable.append(record)
    variants = [json.dumps(_multiplied(each, n)) for each in usable for n in range(1, 60, 2)]
    for _ in range(RECORDS):
        moment = _FIRST_DAY + timedelta(seconds=draw.randrange(DAYS * 86_400))
        own = f'"time": "{moment.isoformat()}", "team": "team-{draw.randrange(TEAMS)}"'
        yield f"{{{own}, {draw.choice(variants)[1:]}\n"


def _is_plain(record: dict[str, Any]) -> bool:
    """Whether the library prices all of it, so that the two totals can be compared."""
    text = json.dumps(record)
    is_small = record.get("usage", {}).get("input_tokens", 0) < 30_000  # and so when multiplied
    return is_small and not any(word in text for word in _BEYOND_THE_LIBRARY)


def _multiplied(value: Any, factor: int) -> Any:
    if isinstance(value, dict):
        return {key: _multiplied(each, factor) for key, each in value.items()}
    if isinstance(value, list):
        return [_multiplied(each, factor) for each in value]
    return value * factor if type(value) is int else value


def _library_price(record: dict[str, Any], moment: datetime) -> Decimal:
    if "usageMetadata" in record:
        provider, flavor = "google", "default"
    elif record["model"].startswith("claude"):
        provider, flavor = "anthropic", "default"
    elif record["model"].startswith(("gpt-4", "gpt-5", "o1", "o3", "o4")):
        provider, flavor = "openai", "chat" if "prompt_tokens" in record["usage"] else "responses"
    else:
        raise LookupError(record["model"])
    usage = genai_prices.extract_usage(record, provider_id=provider, api_flavor=flavor)
    return usage.calc_price(genai_request_timestamp=moment).total_price


def _plain_loop(log: Path) -> Decimal:
    with log.open() as lines:
        records = map(json.loads, lines)
        prices = (_library_price(each, datetime.fromisoformat(each["time"])) for each in records)
        return sum(prices, Decimal(0))


def _report(server: Server, log: Path) -> Any:
    with log.open("rb") as file, httpx.Client(timeout=1800, trust_env=False) as http:
        url = f"{server.url}/cost-reports?group_by=model,day,team"
        return answer(http.post(url, content=file, headers={"Content-Type": "application/jsonl"}))


def _pricing_peak(server: Server) -> int:
    children = server.processes("api")[0].children(recursive=True)
    return max(peak_bytes(each) for each in children if "cost reports" in str(each.cmdline()))


def _time_ms(server: Server, path: str, body: dict[str, Any]) -> float:
    began = time.perf_counter()
    server.http.post(path, json=body).raise_for_status()
    return (time.perf_counter() - began) * 1000


def _encode_ms(server: Server) -> float:
    time.sleep(0.01)
    return _time_ms(server, "/encode", _ENCODE)


def _median_ms(server: Server, path: str, **body: object) -> float:
    return median(_time_ms(server, path, {**_WORKLOAD, **body}) for _ in range(11))


def _spread(times: list[float]) -> str:
    slow = quantiles(times, n=100, method="inclusive")[-1]
    return f"{median(times):.1f} ms (99th percentile {slow:.1f})"
