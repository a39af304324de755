"""Runs benchmarks, and writes each one's section of docs/benchmarks.md."""

import argparse
import re
from importlib import import_module
from pathlib import Path

from benchmarks.harness import PROJECT, QUICK

# Each section's name, and its module.
SECTIONS = {
    "encoding": "encoding.rates",
    "batches": "encoding.batches",
    "long_texts": "encoding.long_texts",
    "training": "training.speed",
    "modes": "training.modes",
    "compression": "training.compression",
    "parity": "training.parity",
    "serving": "serving.rates",
    "hot_routes": "serving.shares",
    "other_calls": "serving.calls",
    "scopes": "serving.scopes",
    "chats": "requests.speed",
    "masks": "requests.masks",
    "worst_requests": "serving.worst",
    "long_bodies": "serving.long_bodies",
    "imports": "imports",
    "scale": "training.scale",
    "cores": "cores",
    "datasets": "datasets",
    "fine_tuning": "datasets.chats",
    "registry_size": "registry_size",
    "chunking": "chunking",
    "cost": "cost",
    "evaluation": "evaluation",
    "soak": "soak",
}
# It needs a newer Python and recordings of its own; see its docstring.
ON_REQUEST = {"accuracy": "requests.accuracy"}
PAGE = PROJECT / "docs/benchmarks.md"


def with_section(page: str, section: str) -> str:
    """The page, with `section` in place of the one that has its heading, or else at the end."""
    parts = [part.strip() for part in re.split(r"(?m)^(?=## )", page)]
    by_heading = {part.partition("\n")[0]: part for part in [*parts, section.strip()]}
    return "\n\n".join(by_heading.values()) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=Path, required=True, help="the benchmark texts' folder")
    parser.add_argument("--only", nargs="+", choices=[*SECTIONS, *ON_REQUEST], default=SECTIONS)
    arguments = parser.parse_args()
    for name in arguments.only:
        module = import_module(f"benchmarks.{(SECTIONS | ON_REQUEST)[name]}")
        section = module.run(arguments.texts.resolve())
        print(section, flush=True)
        if not QUICK:
            PAGE.write_text(with_section(PAGE.read_text(), section))


if __name__ == "__main__":
    main()
