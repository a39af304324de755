"""`tokenry audit`."""

from typing import Any

import click

from tokenry.cli import options, output
from tokenry.cli.flags import flags
from tokenry.contract.audit import AuditQuery

COLUMNS = output.fields("created_at", "created_by", "action", "object")


@click.command()
@flags(AuditQuery, without=("limit", "cursor"))
@options.limit
@options.as_json
def audit(fields: dict[str, Any], limit: int | None, as_json: bool) -> None:
    """List who changed what, newest first.

    \b
    Example:
      tokenry audit --object "notes*" --since 2026-01-15
    """
    output.show_list(options.connect().audit.list(**fields), COLUMNS, as_json, limit)
