"""/cost-reports, through a real server and its child process."""

import codecs
import csv
import gzip
import io
import json
import lzma
from datetime import datetime

import openpyxl
import pyarrow.parquet
import pytest

from support.problems import problem
from support.processes import eventually
from support.sockets import Connection

HEADER = ["model", "team", "time", "input_tokens", "output_tokens"]
ROWS = [
    ["gpt-4o", "search", "2026-03-01T10:00:00Z", 1000, 100],
    ["claude-haiku-4-5", "=Köln", "2026-03-02T10:00:00Z", 2000, 100],
    ["our-own", "search", "2026-03-02T11:00:00Z", 5, 5],
]
RECORDS = [
    {
        **dict(zip(HEADER[:3], row, strict=False)),
        "usage": dict(zip(HEADER[3:], row[3:], strict=True)),
    }
    for row in ROWS
]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS).encode()


def delimited(separator):
    return "".join(separator.join(map(str, row)) + "\r\n" for row in [HEADER, *ROWS]).encode()


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [HEADER, *ROWS]:
        book.active.append(row)
    book.active["B3"].data_type = "s"  # text, and not a formula
    book.active["C2"] = datetime(2026, 3, 1, 10)
    book.save(file)
    return file.getvalue()


FILES = {
    "log.jsonl": LINES,
    "log.jsonl.gz": gzip.compress(LINES),
    "log.xz": lzma.compress(LINES),
    "lines.json": LINES,
    "array.json": json.dumps(RECORDS, indent=2).encode(),
    "array.jsonl": json.dumps(RECORDS).encode(),
    "log.csv": delimited(","),
    "excel.csv": codecs.BOM_UTF8 + delimited(";"),
    "log.tsv.gz": gzip.compress(delimited("\t")),
    "log.xlsx": workbook(),
}


def post(server, content, **query):
    return server.http.post("/cost-reports", params=query, content=content)


@pytest.mark.parametrize("name", FILES)
def test_every_form_of_a_log_gives_the_same_report(server, name):
    query = {"group_by": "day,team"}
    as_part = server.http.post("/cost-reports", params=query, files={"files": (name, FILES[name])})
    # A workbook is a zip archive, so only its name tells it from one.
    as_body = [] if name.endswith(".xlsx") else [post(server, FILES[name], **query)]
    for response in as_part, *as_body:
        report = response.json()
        assert [(*group["keys"].values(), group["cost"]) for group in report["groups"]] == [
            ("2026-03-01", "search", "0.0035"),
            ("2026-03-02", "=Köln", "0.0025"),
        ]
        assert report["total_cost"] == "0.006"
        assert [(each["model"], each["requests"]) for each in report["unpriced"]] == [
            ("our-own", 1)
        ]


def test_several_files_of_many_blocks_add_up(server):
    files = [("files", (f"{n}.jsonl", LINES * 2_000)) for n in (1, 2)]
    report = server.http.post("/cost-reports", files=files).json()
    assert (report["total_cost"], report["requests"]) == ("24", 8_000)
    (unpriced,) = report["unpriced"]
    assert (unpriced["requests"], unpriced["first_line"]) == (4_000, 3)
    assert "1.jsonl" in unpriced["file"]


def test_a_response_counts_once_across_files(server):
    lines = [
        {**RECORDS[0], "id": "resp_1", "usage": {"input_tokens": 1000, "output_tokens": n}}
        for n in (100, 1)
    ]
    files = [("files", (f"{n}.jsonl", json.dumps(line))) for n, line in enumerate(lines)]
    report = server.http.post("/cost-reports", files=files).json()
    assert (report["total_cost"], report["repeats"]) == ("0.0035", 1)


def test_csv_keeps_text_as_text_and_lists_the_unpriced_without_a_cost(server):
    assert post(server, LINES, format="csv").content.startswith(b"model,")
    data = post(server, LINES, group_by="team", format="csv", bom="true").content
    assert data.startswith(codecs.BOM_UTF8)
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    assert [(row["team"], row["cost"]) for row in rows] == [
        ("'=Köln", "0.0025"),
        ("search", "0.0035"),
        ("search", ""),
    ]
    assert "our-own" in rows[-1]["unpriced"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LINES + b'{"model": "gpt-4o",\n' + LINES, "line 4 is not JSON"),
        (LINES + b"[1]\n", "line 4 is not an object"),
        (delimited(",") + b"gpt-4o,a,2026-03-01,many,1\n", "line 5 has 'many' in 'input_tokens'"),
        (b"name,size\na,1\n", "needs a header"),
        (gzip.compress(LINES * 50)[:-20], "cut short"),
        (b"\n", "no records"),
    ],
    ids=range(6),
)
def test_a_broken_log_is_refused_with_its_cause_and_the_next_one_is_priced(server, content, cause):
    response = post(server, content)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert post(server, LINES).json()["total_cost"] == "0.006"


def test_a_log_is_bounded_and_is_dropped_when_its_client_leaves(start_server):
    server = start_server(max_log_bytes=2**20, max_report_groups=2)
    unpacked = post(server, gzip.compress(LINES * 5_000), group_by="processing")
    assert unpacked.status_code == 413
    assert "TOKENRY_MAX_LOG_BYTES" in unpacked.json()["detail"]
    repeated = io.BytesIO()
    table = pyarrow.table({"model": ["gpt-4o"] * 384, "note": ["a" * 2**16] * 384})
    pyarrow.parquet.write_table(table, repeated, compression="zstd")
    assert repeated.tell() < 2_000
    assert "TOKENRY_MAX_LOG_BYTES" in post(server, repeated.getvalue()).json()["detail"]
    problem(post(server, LINES), 422, "too_many_groups")

    def children():
        return [each for each in server.process.tree() if "cost reports" in str(each.cmdline())]

    (child,) = children()
    with Connection(server) as connection:
        head = b"POST /cost-reports HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000\r\n\r\n"
        connection.send(head + LINES)
    eventually(lambda: not child.is_running())
    assert post(server, LINES, group_by="processing").json()["total_cost"] == "0.006"
