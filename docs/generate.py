"""Write the pages of the manual that come from the code: python docs/generate.py"""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from tokenry.contract import limits
from tokenry.contract.codes import CODES_BY_TOPIC
from tokenry.settings import GIB, KIB, MIB, Settings

REFERENCE = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by docs/generate.py. Change the code, and run that. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def errors_page() -> list[str]:
    parts = [
        "# Error codes",
        "A code is stable. Where it has a status, it comes in a [problem](../api.md#errors) or as "
        "a failed job's `error`.",
    ]
    for topic, codes in CODES_BY_TOPIC.items():
        rows = (
            (f"`{name}`", ", ".join(map(str, code.statuses)), code.meaning)
            for name, code in codes.items()
        )
        parts += [f"## {topic}", table(("Code", "Status", "Meaning"), rows)]
    return parts


def settings_page() -> list[str]:
    rows = (
        (
            f"`TOKENRY_{setting.name.upper()}`",
            shown_default(setting.name, setting.default),
            get_args(setting.type)[1],
            codes_past(setting.name),
        )
        for setting in fields(Settings)
    )
    return [
        "# Settings",
        "Each is an environment variable. Sizes are given in bytes, and times in seconds. Give "
        "every process the same values, apart from the last two. A misspelt name is refused.",
        table(("Setting", "Default", "Meaning", "Past it"), rows),
    ]


def codes_past(setting: str) -> str:
    declared = (each for each in vars(limits).values() if isinstance(each, limits.Limit))
    return ", ".join(sorted({f"`{each.code}`" for each in declared if each.setting == setting}))


def shown_default(name: str, default: Any) -> str:
    if name.endswith("_bytes"):
        units = {"GiB": GIB, "MiB": MIB, "KiB": KIB}
        return next(f"{default // size} {unit}" for unit, size in units.items() if default >= size)
    if isinstance(default, int | float):
        return f"{default:,}"
    return f"`{default}`" if default else "none"


def pages() -> dict[Path, str]:
    parts = {"errors.md": errors_page(), "settings.md": settings_page()}
    return {REFERENCE / name: "\n\n".join([NOTICE, *page]) + "\n" for name, page in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
