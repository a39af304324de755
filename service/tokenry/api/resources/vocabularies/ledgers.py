"""A vocabulary's merges and tokens, and how its ids differ from another's."""

from collections.abc import Iterable, Iterator

from flask import Response

from tokenry.analysis.changes import changes
from tokenry.analysis.describing import describe_merge, describe_token
from tokenry.analysis.diff import diff
from tokenry.api.http.answers import csv_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import caller, provenance, registry, reserve_memory, resolve
from tokenry.api.http.examples import EXAMPLE_PROVENANCE, example_page
from tokenry.api.http.streaming import lazily
from tokenry.contract.common import CountedToken, Provenance
from tokenry.contract.inspection import (
    CountedTokenPage,
    Curve,
    CurveQuery,
    Diff,
    DiffQuery,
    LedgerRow,
    LedgerRowPage,
    MergeQuery,
    TokenQuery,
)
from tokenry.errors import Notice
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.registry.vocabularies.ledgers import Ranked

blueprint = Blueprint("ledgers", "A vocabulary's merges and tokens")

EXAMPLE_LEDGER_ROW = {
    "rank": 1,
    "left": {"id": 108, "text": "l", "hex": "6c"},
    "right": {"id": 111, "text": "o", "hex": "6f"},
    "token": {"id": 256, "text": "lo", "hex": "6c6f"},
    "pair_count": 4,
    "replacements": 4,
    "corpus_tokens": 13,
    "vocab_size": 257,
    "bytes_per_token": 1.3077,
    "language": None,
    "superword": False,
}
_DIFF_BYTES_PER_ID = 16  # as much memory as a body this large takes
_ROLES = ("left", "right", "token")
_FIRST_COLUMNS = [column for column in EXAMPLE_LEDGER_ROW if column != "superword"]
_TOKEN_COLUMNS = [(role, part) for part in ("id", "hex") for role in _ROLES]
# A new column goes last, so that the others keep their positions.
CSV_COLUMNS = (*_FIRST_COLUMNS, *map("_".join, _TOKEN_COLUMNS), "superword")
EXAMPLE_CSV = (
    f"{','.join(CSV_COLUMNS)}\r\n1,l,o,lo,4,4,13,257,1.3077,,108,111,256,6c,6f,6c6f,false\r\n"
)
EXAMPLE_MERGES = {**EXAMPLE_PROVENANCE, **example_page(EXAMPLE_LEDGER_ROW), "warnings": []}
EXAMPLE_TOKEN = {"id": 257, "text": "low", "hex": "6c6f77", "frequency": 4}
EXAMPLE_DIFF = {
    **EXAMPLE_PROVENANCE,
    "old": EXAMPLE_PROVENANCE,
    "kept": 3,
    "added": 1,
    "removed": 0,
    "old_ids": [0, 1, 2, None],
    "spellings": {"3": [1, 2]},
    "changes": [
        {
            "kind": "merges",
            "detail": "9 merges, from 8. The first 8 are the same.",
            "affects_ids": True,
        }
    ],
    "same_ids": False,
}


@blueprint.get("/vocabularies/<ref>/merges", role="admin")
@blueprint.query(MergeQuery)
@blueprint.response(200, LedgerRowPage, example=EXAMPLE_MERGES)
@blueprint.csv_response(example=EXAMPLE_CSV)
def list_merges(query: MergeQuery, ref: str) -> LedgerRowPage | Response:
    """Read the ledger: each merge, in the order learned"""
    resolved = resolve(ref)
    if query.format == "csv":
        rows = _rows(resolved, registry().ledgers.all_merges(resolved, query.contains))
        filename = f"{resolved.reference.replace('@', '-')}-merges.csv"
        return csv_answer(filename, CSV_COLUMNS, map(_cells, rows), bom=query.bom)
    page = registry().ledgers.merges(resolved, query.contains, query.limit, query.cursor)
    items = lazily(_rows(resolved, page.items))
    return LedgerRowPage(
        **provenance(resolved),
        items=items,
        warnings=_warnings(resolved),
        next_cursor=page.next_cursor,
    )


@blueprint.get("/vocabularies/<ref>/curve", role="admin")
@blueprint.query(CurveQuery)
@blueprint.response(
    200, Curve, example={**EXAMPLE_PROVENANCE, "items": [EXAMPLE_LEDGER_ROW], "warnings": []}
)
def get_curve(query: CurveQuery, ref: str) -> Curve:
    """Sample the ledger evenly, to plot compression against size"""
    resolved = resolve(ref)
    rows = _rows(resolved, registry().ledgers.curve(resolved, query.points))
    return Curve(**provenance(resolved), items=lazily(rows), warnings=_warnings(resolved))


@blueprint.get("/vocabularies/<ref>/tokens", role="reader")
@blueprint.query(TokenQuery)
@blueprint.response(
    200, CountedTokenPage, example={**EXAMPLE_PROVENANCE, **example_page(EXAMPLE_TOKEN)}
)
def list_tokens(query: TokenQuery, ref: str) -> CountedTokenPage:
    """List the tokens, by id"""
    if query.max_frequency is not None:
        caller().require("admin")
    resolved, is_admin = resolve(ref), caller().role == "admin"
    only = [*map(int, query.ids.split(","))] if query.ids else None
    page = registry().ledgers.tokens(
        resolved, query.contains, query.max_frequency, query.limit, query.cursor, only
    )
    items = (
        CountedToken.of(
            describe_token(resolved.tokenizer, token),
            frequency=frequency if is_admin else None,
            score=resolved.tokenizer.token_score(token),
        )
        for token, frequency in page.items
    )
    return CountedTokenPage(
        **provenance(resolved), items=lazily(items), next_cursor=page.next_cursor
    )


@blueprint.get("/vocabularies/<ref>/diff", role="reader")
@blueprint.query(DiffQuery)
@blueprint.response(200, Diff, example=EXAMPLE_DIFF)
def diff_vocabularies(query: DiffQuery, ref: str) -> Diff:
    """List what changed since an older vocabulary, and map the ids to its ids"""
    new, old = resolve(ref), resolve(query.old)
    reserve_memory(_DIFF_BYTES_PER_ID * (new.tokenizer.size + old.tokenizer.size))
    mapping = diff(new.tokenizer, old.tokenizer)
    settings_of = registry().vocabularies.source_settings
    found = changes(new.tokenizer, old.tokenizer, settings_of(new.entry), settings_of(old.entry))
    return Diff.of(
        mapping,
        **provenance(new),
        old=Provenance(**provenance(old)),
        changes=found,
        same_ids=not any(change.affects_ids for change in found),
    )


def _rows(resolved: Resolved, ranked: Iterable[Ranked]) -> Iterator[LedgerRow]:
    return (describe_merge(resolved.tokenizer, rank, row) for rank, row in ranked)


def _warnings(resolved: Resolved) -> list[Notice]:
    if resolved.tokenizer.mode != "unigram":
        return []
    detail = (
        f"{resolved.reference} is a Unigram, which has scores in place of merges. "
        f"GET /vocabularies/{resolved.reference}/tokens gives each token's `score`."
    )
    return [Notice("no_ledger", detail)]


def _cells(row: LedgerRow) -> list[object]:
    values = vars(row)
    first = [values[name].text if name in _ROLES else values[name] for name in _FIRST_COLUMNS]
    tokens = [getattr(values[role], part) for role, part in _TOKEN_COLUMNS]
    return [*first, *tokens, "true" if row.superword else "false"]
