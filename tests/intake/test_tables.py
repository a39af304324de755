import csv
import datetime
import io
from collections import Counter

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intake.reading import (
    documents,
    raw_xlsx,
    refusal,
    saved,
    shared_row,
    start,
    texts,
    warnings,
    xlsx,
)
from tokenry.errors import InvalidInput, TooLarge

CLEAN = ["Hello, world", "One; two"]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"Hello, world"\n2,One; two\n',
        '\ufeffid;Text\r\n1;Hello, world\r\n2;"One; two"',
        'sep=;\nid;text\n1;Hello, world\n2;"One; two"\n',
        "id\t TEXT \r1\tHello, world\r2\tOne; two\r",
        "id|text\n1|Hello, world\n2|One; two\n",
        'id, text\n1, "Hello, world"\n2, One; two\n',
        'Our greetings,\n,\nid,text\n,\n1,"Hello, world"\n\n2,One; two\n3,\n\n',
        'Exported by,Support\nOn,Monday\n\nid,text\n1,"Hello, world"\n2,One; two\n',
        ',id,text,\n,1,"Hello, world",\n,2,One; two,\n',
        'text\nHello, world\n"One; two"\n',
        'text\n"Hello, world"\nOne; two\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(content):
    assert texts({"a.csv": content}) == CLEAN


@given(
    cells=st.lists(st.text('a ,;\t"\r\n雪', min_size=1).filter(str.strip), min_size=1),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    columns=st.sampled_from([slice(0, 2), slice(1, 2)]),
)
def test_whatever_a_csv_writer_writes_is_read_back(cells, separator, quoting, columns):
    file = io.StringIO()
    rows = [("id", "text"), *enumerate(cells)]
    csv.writer(file, delimiter=separator, quoting=quoting).writerows(row[columns] for row in rows)
    assert texts({"a.tsv" if separator == "\t" else "a.csv": file.getvalue()}) == cells


def test_a_space_after_the_separator_is_dropped_beside_quoted_cells():
    assert texts({"a.csv": 'id, text\n1,"Two\nlines"\n2, One\n'}) == ["Two\nlines", "One"]


def test_a_single_column_keeps_its_leading_spaces():
    assert texts({"a.csv": "text\nYes, please\n  indented\n"}) == ["Yes, please", "  indented"]


def test_quotes_in_a_tsv_that_a_script_wrote_are_text():
    cells = ['"Stop," she said.', '"Why?"', '"It never closes']
    content = "id\ttext\n" + "".join(f"1\t{cell}\n" for cell in cells)
    assert texts({"a.tsv": content}) == cells


def test_a_cell_that_says_text_is_not_taken_for_the_header():
    error = refusal({"a.csv": "kind;content\nimage;a.png\ntext;Hello\ntext;Bye\n"})
    assert error.code == "missing_field"
    assert "Its columns are 'kind', 'content'" in error.detail


def test_skipped_rows_are_reported():
    intake = start(
        {"a.csv": "Greetings\nid,body,language\n1,Hi,\n2,,\n3,Salut,fr"},
        field="body",
        language="en",
    )
    assert documents(intake) == [("en", "Hi"), ("fr", "Salut")]
    assert warnings(intake).keys() == {"title_rows", "empty_documents"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,text\n1,fine\n2,Hello, world\n", "line 3 has 3 cells, but the header has 2"),
        ('id,text\n1,"never closed\n2,next\n', "line 2 has a quote that is not closed"),
        ("text,text\na,b\n", "several columns named 'text'"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(content, cause):
    assert cause in refusal({"a.csv": content}).detail


def test_a_workbook_is_read_from_the_one_sheet_that_has_the_column():
    rows = [["Greetings"], [], [None, "ID", "Text"], [None, 1, CLEAN[0]], [], [None, 2, CLEAN[1]]]
    intake = start({"a.xlsx": xlsx(Cover=[["Read me"]], Strings=rows, Old=[["text"]])})
    assert [text for _, text in documents(intake)] == CLEAN
    assert (
        "only the sheet 'Strings' was read, not 'Cover', 'Old'"
        in warnings(intake)["ignored_sheets"]
    )
    error = refusal({"a.xlsx": xlsx(Strings=rows, More=[["text"], ["more"]])})
    assert (error.code, "'Strings', 'More'" in error.detail) == ("ambiguous_sheet", True)


def test_a_hidden_sheet_is_passed_over():
    workbook = openpyxl.load_workbook(io.BytesIO(xlsx(A=[["text"], ["a"]], B=[["text"], ["b"]])))
    workbook["A"].sheet_state, workbook.active = "hidden", 1
    assert texts({"a.xlsx": saved(workbook)}) == ["b"]


def test_cells_that_are_not_strings_are_spelled_out_and_errors_are_empty():
    cells = [42, 0.1 + 0.2, True, datetime.date(2024, 2, 1), "#N/A", " a\nb "]
    content = xlsx(A=[["text"], *([cell] for cell in cells)])
    assert texts({"a.xlsx": content}) == ["42", "0.3", "TRUE", "2024-02-01", " a\nb "]


def test_strings_as_excel_writes_them_come_out_as_typed():
    strings = (
        "<si><r><rPr><b/></rPr><t>Bold</t></r><r><t> and plain</t></r></si>"
        "<si><t>東京</t><rPh><t>トウキョウ</t></rPh></si>"
        "<si><t>a_x000D_\nb _x005F_x000D_ &amp;</t></si>"
    )
    rows = shared_row(1) + shared_row(2) + shared_row(3)
    rows += '<row><c t="inlineStr"><is><t>inline</t></is></c></row>'
    rows += '<row><c t="str"><f>A1</f><v>computed</v></c></row>'
    expected = ["Bold and plain", "東京", "a\r\nb _x000D_ &", "inline", "computed"]
    assert texts({"a.xlsx": raw_xlsx(rows, strings)}) == expected


def test_a_workbook_without_the_column_lists_those_it_has():
    error = refusal({"a.xlsx": xlsx(A=[["Title"], ["id", "body"], [1, "a"]])})
    assert "Its columns are 'id', 'body'" in error.detail


def test_a_damaged_workbook_is_read_right_or_refused():
    whole = raw_xlsx(shared_row(1), "<si><t>a</t></si>")
    assert texts({"a.xlsx": whole}) == ["a"]
    outcomes = Counter()
    for position in range(0, len(whole), 3):
        damaged = bytearray(whole)
        damaged[position] ^= 0x55
        try:
            outcomes[repr(texts({"a.xlsx": bytes(damaged)}))] += 1
        except (InvalidInput, TooLarge):
            outcomes["refused"] += 1
    # Damage to a date in the zip's headers is harmless, and damage to the XML is not.
    assert outcomes.keys() == {"['a']", "refused"}
    assert min(outcomes.values()) > 20


@pytest.mark.parametrize("content", [b"id,text\n", raw_xlsx("<row>"), raw_xlsx(shared_row(7))])
def test_what_is_not_a_whole_workbook_is_refused(content):
    assert refusal({"a.xlsx": content}).code == "bad_workbook"
