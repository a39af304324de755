"""Encoding, decoding and loading in process on one core, beside the fastest libraries."""

import re
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import tokenizers

from benchmarks.encoding.chart import bar_charts
from benchmarks.encoding.encoders import (
    CALL_CHARACTERS,
    ENCODERS,
    TRIAL_SECONDS,
    calls_of,
    checksum,
)
from benchmarks.encoding.vocabularies import VOCABULARIES, write_vocabulary
from benchmarks.harness import PROJECT, QUICK, TEXTS, in_fresh_process, interleaved, table

SAMPLE_BYTES = 2_000_000 if QUICK else 20_000_000
ROUNDS = 1 if QUICK else 3
CONTENDS = 0.7  # the second peer runs in full if its trial reached this part of the best one's rate
# Some peers make these special tokens of ordinary text, and tokenry never does.
SPECIAL_TOKEN = re.compile(rb"<(/?s|mask|pad|unk)>")
OURS = "tokenry"
LABELS = {name: name for name in ENCODERS} | {
    "tokenizers": "tokenizers 1.0",
    "splintr": "splintr-rs",
}
TOKENIZERS_PYTHON = PROJECT / ".bench/tokenizers-1/bin/python"

Figures = dict[str, float]  # by library


def write_sample(texts: Path, text: str, folder: Path) -> None:
    sample = (texts / f"{text}.txt").read_bytes()[:SAMPLE_BYTES]
    (folder / text).write_bytes(SPECIAL_TOKEN.sub(b"", sample[: sample.rindex(b"\n")]))


def measure(name: str, folder: Path, task: str, *sources: Path) -> Any:
    python = TOKENIZERS_PYTHON if name == "tokenizers" else sys.executable
    return in_fresh_process(
        "encoding.encoders", name, folder, task, *sources, cores=1, python=python
    )


def contenders(trial_rates: Figures) -> list[str]:
    fastest = sorted(trial_rates, key=trial_rates.__getitem__, reverse=True)[:2]
    return [name for name in fastest if trial_rates[name] >= CONTENDS * trial_rates[fastest[0]]]


class Case:
    """One vocabulary and one text: from every library's short trial, to full runs of the best."""

    def __init__(self, folder: Path, source: Path, trials: dict[str, Any]) -> None:
        self._folder, self._source, self.trials = folder, source, trials
        self._ours = trials[OURS]["checksums"]
        self.wrong = {name for name, trial in trials.items() if not self._has_our_ids(trial)}
        self.rates: Figures = {}
        while len(self.rates) < 2:  # a peer may turn out wrong later in the text
            right = {name: trials[name]["encode"] for name in trials.keys() - {OURS, *self.wrong}}
            best = contenders(right)
            checked = {name: self._run("check_all", name) for name in [*best, OURS]}
            self._ours = checked[OURS]["checksums"]
            self.wrong |= {name for name in best if not self._has_our_ids(checked[name])}
            timed = [name for name in checked if name not in self.wrong]
            runs = interleaved(timed, partial(self._run, "time_all"), ROUNDS - 1)
            self.rates = {
                name: max(each["encode"] for each in [checked[name], *runs[name]]) for name in timed
            }

    def _run(self, task: str, name: str) -> Any:
        return measure(name, self._folder, task, self._source)[0]

    def _has_our_ids(self, result: Any) -> bool:
        """Where a peer differs from tokenry, `tokenizers` 0.23 must say that tokenry is right."""
        pairs = enumerate(zip(self._ours, result["checksums"], strict=False))
        first = next((number for number, (ours, theirs) in pairs if ours != theirs), None)
        if first is not None:
            oracle = tokenizers.Tokenizer.from_file(str(self._folder / "tokenizer.json"))
            oracle.encode_special_tokens = True
            expected = oracle.encode(calls_of(self._source)[first], add_special_tokens=False)
            if checksum(expected) != self._ours[first]:
                raise RuntimeError(f"tokenry's ids are wrong for {self._folder.name}.")
        return first is None

    def decoding_rates(self) -> Figures:
        ours = self.trials[OURS]["decoded"]
        right = {name: each for name, each in self.trials.items() if each["decoded"] == ours}
        return {name: trial["decode"] for name, trial in right.items()}


def beside_best(figures: Figures, *, lower_is_better: bool = False) -> tuple[str, float, float]:
    """Return the best peer, its figure, and how many times better tokenry's is."""
    peers = {name: figure for name, figure in figures.items() if name != OURS}
    peer = (min if lower_is_better else max)(peers, key=peers.__getitem__)
    ratio = figures[OURS] / peers[peer]
    return LABELS[peer], peers[peer], 1 / ratio if lower_is_better else ratio


def cell(figures: Figures, unit: float = 1, *, lower_is_better: bool = False) -> str:
    peer, theirs, ratio = beside_best(figures, lower_is_better=lower_is_better)
    return f"**{ratio:.1f}x**: {figures[OURS] / unit:,.0f} to {theirs / unit:,.0f}, {peer}"


def other_costs(cases: list[Case]) -> list[str]:
    loads = {
        name: trial["load"]
        for name, trial in cases[0].trials.items()
        if any(name not in case.wrong for case in cases)
    }
    slowest = min((case.decoding_rates() for case in cases), key=lambda each: beside_best(each)[2])
    wrong = sorted({LABELS[name] for case in cases for name in case.wrong})
    return [cell(slowest), cell(loads, 1e-3, lower_is_better=True), ", ".join(wrong)]


def draw_chart(cases: dict[str, Case]) -> None:
    panels = {
        vocabulary: {peer: theirs, OURS: case.rates[OURS]}
        for vocabulary, case in cases.items()
        for peer, theirs, _ in [beside_best(case.rates)]
    }
    chart = bar_charts("Encoding English on one core beside the fastest peer, MB/s", panels, OURS)
    (PROJECT / "docs/images/encoding.svg").write_text(chart)


def cases_of(vocabulary: str, folder: Path) -> list[Case]:
    own, sources = folder / vocabulary, [folder / text for text in TEXTS]
    write_vocabulary(vocabulary, own)
    trials = {name: measure(name, own, "trial", *sources) for name in ENCODERS}
    return [
        Case(own, source, {name: found[number] for name, found in trials.items() if found})
        for number, source in enumerate(sources)
    ]


def run(texts: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for text in TEXTS:
            write_sample(texts, text, Path(folder))
        rows = {each: cases_of(each, Path(folder)) for each in VOCABULARIES}
    if not QUICK:
        draw_chart({name: row[TEXTS.index("english")] for name, row in rows.items()})
    encoding = [[name, *(cell(case.rates) for case in row)] for name, row in rows.items()]
    others = [[name, *other_costs(row)] for name, row in rows.items()]
    peers = ", ".join(label for name, label in LABELS.items() if name != OURS)
    return f"""## Encoding

![Bars of the first table's English column](images/encoding.svg)

MB/s of processor time on one core, over the first {SAMPLE_BYTES / 1e6:.0f} MB of each text in \
calls of {CALL_CHARACTERS:,}
characters, without the few spellings of special tokens such as `<s>`.
Each cell gives the ratio, tokenry's rate, and the rate and name of the fastest peer.
The peers are {peers}.

Every peer that loads the vocabulary has a trial of {TRIAL_SECONDS} s. The best one or two and \
tokenry then read the
whole text once in each of {ROUNDS} fresh processes, from empty caches, and the best \
run counts. Each is
timed to its own cheapest output, which for tokenry is `encode_array`.

{table(["", *TEXTS], encoding)}
Decoding is from a list to a string, in MB/s, on the text where tokenry's lead is smallest. Loading
is from the file to the end of a first call, in ms, with the library already imported. A peer does
not count on a text where its ids differ from those of tokenry and `tokenizers` 0.23.

{table(["", "Decoding", "Loading", "Other ids on some text"], others)}"""
