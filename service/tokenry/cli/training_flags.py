"""The flags of `tokenry train`, made from the declared options of training."""

import re
from typing import Any

import click

from tokenry.cli import options
from tokenry.cli.reading import read_file
from tokenry.training.fields import DigitGroups, Field, JobFields, fields_of


def request_of(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the fields for the flags that were given."""
    request = {name: value for name, value in settings.items() if value not in (None, ())}
    if "chat_template" in request:
        request["chat_template"] = read_file(request["chat_template"])
    if "split_pattern" in request:
        if "split" in request:
            raise click.UsageError("Give --split or --split-pattern, not both.")
        request["split"] = {"pattern": request.pop("split_pattern")}
    if "digit_groups" in request:
        if not (match := re.fullmatch(r"([0-9]{1,9})(?::(left|right))?", request["digit_groups"])):
            raise click.UsageError("--digit-groups takes a size and a side, as in 3:right.")
        request["digit_groups"] = {"size": int(match[1]), "from": match[2] or "left"}
    return request


def _flag(field: Field) -> options.Decorator:
    name, kind, option = field
    flag, help = "--" + name.replace("_", "-"), _with_flags(option.description)
    if name == "special_tokens":
        return click.option("--special-token", name, multiple=True, help=f"{help} Repeatable.")
    if name == "chat_template":
        return click.option(flag, type=options.FILE, help="A file with a Jinja template.")
    if kind is bool:
        # A base may have these two on or off.
        flags = f"{flag}/--no-{flag[2:]}" if name in ("add_bos", "add_eos") else flag
        return click.option(flags, is_flag=True, default=None, help=help)
    if kind in (int, float):
        return click.option(flag, type=kind, metavar="N", help=help)
    if kind is DigitGroups:
        return click.option(flag, metavar="SIZE[:left|right]", help=help)
    text = click.option(
        flag, type=click.Choice(option.choices) if option.choices else str, help=help
    )
    if name != "split":
        return text
    pattern = click.option("--split-pattern", metavar="REGEX", help="Your own split.")
    return options.together(text, pattern)


def _with_flags(description: str) -> str:
    """Write `max_merges` as --max-merges, and drop the other backticks."""
    names = {"base", "add_special", *JobFields.__annotations__}

    def shown(match: re.Match[str]) -> str:
        return "--" + match[1].replace("_", "-") if match[1] in names else match[1]

    return re.sub(r"`(.*?)`", shown, description)


training_flags = options.together(*map(_flag, fields_of(JobFields)))
