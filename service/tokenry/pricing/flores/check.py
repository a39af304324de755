"""Prints how far one family's built-in premiums are from those of another parallel corpus.

    python -m tokenry.pricing.flores.check ntrex128 llama3 tokenizer.json

The folder has a text file for each language, named as for an upload, with a sentence on each line.
Languages and scripts that FLORES-200 lacks are left out.
"""

import argparse
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

from tokenry.errors import InvalidInput
from tokenry.models.families import FAMILIES
from tokenry.pricing.flores import ENGLISH, built_in_premiums
from tokenry.pricing.flores.rebuild import family_counter
from tokenry.pricing.languages import language_in_filename, language_name, match_language
from tokenry.pricing.premiums import count_sentences, measure_premiums
from tokenry.pricing.scripts import script_warning


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("files", type=Path, nargs="*", help="the vocabulary; none for Claude")
    parser.add_argument("--every", type=int, default=1, help="count only every nth sentence")
    arguments = parser.parse_args()

    built_in = built_in_premiums(arguments.family, ENGLISH)
    texts = _texts(arguments.folder, built_in)
    counter = family_counter(FAMILIES[arguments.family], arguments.files)
    counts = count_sentences(counter, ((n, text[:: arguments.every]) for n, text in texts.items()))
    gaps = {
        language: float(built_in[language].ratio / premium.ratio - 1)
        for language, premium in measure_premiums(counts, ENGLISH).items()
        if language != ENGLISH
    }
    sizes, worst = [abs(gap) for gap in gaps.values()], max(gaps, key=lambda n: abs(gaps[n]))
    print(
        f"{arguments.family}, {len(gaps)} languages: median {median(sizes):.1%}, "
        f"90th percentile {quantiles(sizes, n=10, method='inclusive')[-1]:.1%}, "
        f"largest {gaps[worst]:+.1%} ({language_name(worst)}), "
        f"lower in {sum(gap < 0 for gap in gaps.values())}"
    )


def _texts(folder: Path, languages: Collection[str]) -> dict[str, list[str]]:
    """Of the files that match one language, the one with the shortest name is read."""
    texts: dict[str, list[str]] = {}
    for path in sorted(folder.iterdir(), key=lambda path: (len(path.name), path.name)):
        with suppress(InvalidInput):
            language = match_language(language_in_filename(path.name) or "", languages)
            text = path.read_text(encoding="utf-8")
            if not script_warning(language, text):
                texts.setdefault(language, text.removesuffix("\n").split("\n"))
    return texts


if __name__ == "__main__":
    main()
