"""Measures one vocabulary family on FLORES-200, and writes its rows of the table.

    python -m tokenry.pricing.flores.rebuild flores200/devtest llama3 tokenizer.json
    python -m tokenry.pricing.flores.rebuild flores200/devtest claude3

The table is saved every few languages. With --resume, those that it already has are skipped.
"""

import argparse
import csv
from collections.abc import Mapping
from pathlib import Path

from tokenry.errors import TokenryError
from tokenry.formats.importing import read_vocabulary
from tokenry.models.families import FAMILIES, Family, is_copy_of
from tokenry.pricing.flores import ENGLISH, SENTENCES, TABLE, Measurement, read_table
from tokenry.pricing.premiums import (
    Counter,
    claude_counter,
    count_sentences,
    measure_premiums,
    vocabulary_counter,
)

LANGUAGES_AT_ONCE = 12


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("devtest", type=Path, help="the folder that holds eng_Latn.devtest")
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("files", type=Path, nargs="*", help="the vocabulary; none for Claude")
    parser.add_argument("--resume", action="store_true")
    parser.add_argument("--table", type=Path, default=TABLE)
    arguments = parser.parse_args()
    try:
        counter = family_counter(FAMILIES[arguments.family], arguments.files)
        _rebuild(arguments.table, arguments.family, counter, arguments.devtest, arguments.resume)
    except (TokenryError, OSError) as error:
        raise SystemExit(str(error)) from None


def family_counter(family: Family, files: list[Path]) -> Counter:
    if family.claude_version:
        return claude_counter(family.claude_version)
    tokenizer = read_vocabulary({path.name: path.read_bytes() for path in files}).tokenizer
    if not is_copy_of(family, tokenizer):
        raise SystemExit(f"These files are not the vocabulary of {family.title}.")
    return vocabulary_counter(tokenizer)


def _rebuild(path: Path, family: str, counter: Counter, devtest: Path, resume: bool) -> None:
    table = read_table(path) if path.exists() else {}
    rows = table[family] = table.get(family, {}) if resume else {}
    english = _sentences(devtest, ENGLISH)
    missing = sorted({file.stem for file in devtest.glob("*.devtest")} - rows.keys())
    for start in range(0, len(missing), LANGUAGES_AT_ONCE):
        languages = missing[start : start + LANGUAGES_AT_ONCE]
        texts = {ENGLISH: english} | {name: _sentences(devtest, name) for name in languages}
        counts = count_sentences(counter, texts.items())
        for language in texts:
            counts.require(language)
        for language, premium in measure_premiums(counts, ENGLISH).items():
            assert premium.interval is not None
            rows[language] = Measurement(int(counts.tokens[language].sum()), *premium.interval)
        _save(path, table)
        print(f"{family}: {len(rows)} languages", flush=True)


def _sentences(devtest: Path, language: str) -> list[str]:
    path = devtest / f"{language}.devtest"
    sentences = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    if len(sentences) != SENTENCES or not all(sentences):
        raise SystemExit(f"{path} does not have FLORES-200's {SENTENCES:,} sentences.")
    return sentences


def _save(path: Path, table: Mapping[str, Mapping[str, Measurement]]) -> None:
    draft = path.with_suffix(".partial")
    with draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["family", "language", *Measurement._fields])
        for family, rows in sorted(table.items()):
            for language, (tokens, low, high) in sorted(rows.items()):
                writer.writerow([family, language, tokens, f"{low:.4f}", f"{high:.4f}"])
    draft.replace(path)


if __name__ == "__main__":
    main()
