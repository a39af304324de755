"""Runs intake to its end, and builds the files that it is given."""

import io
import json
import tarfile
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from tokenry.contract.corpora import UploadQuery
from tokenry.errors import TokenryError
from tokenry.intake import Upload, read_uploads
from tokenry.settings import Settings


def read(uploads, max_bytes=2**30, max_workbook_bytes=2**28, **options):
    settings = Settings(max_corpus_bytes=max_bytes, max_workbook_bytes=max_workbook_bytes)
    return read_uploads(uploads, UploadQuery(**options), settings)


def start(files, **options):
    """`files` maps names to text or bytes."""
    uploads = [
        Upload(io.BytesIO(content.encode() if isinstance(content, str) else content), name)
        for name, content in files.items()
    ]
    return read(uploads, **options)


def documents(intake):
    whole, parts = [], []
    for fragment in intake.fragments:
        parts.append(fragment.data.decode())
        if fragment.ends_document:
            whole.append((fragment.language, "".join(parts)))
            parts = []
    assert not parts
    return whole


def texts(files, **options):
    return [text for _, text in documents(start(files, **options))]


def by_language(intake):
    sentences = {}
    for language, text in documents(intake):
        sentences.setdefault(language, []).append(text)
    return sentences


def warnings(intake):
    return {warning.code: warning.detail for warning in intake.warnings}


def refusal(files, **options):
    with pytest.raises(TokenryError) as caught:
        texts(files, **options)
    return caught.value


def saved(workbook):
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def xlsx(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(workbook)


def raw_xlsx(rows, strings="", prolog=""):
    """A workbook from the XML of its rows and shared strings, for what openpyxl will not write."""
    schemas = "http://schemas.openxmlformats.org"
    main = f'xmlns="{schemas}/spreadsheetml/2006/main"'
    kinds = f"{schemas}/officeDocument/2006/relationships"
    types = "application/vnd.openxmlformats-officedocument.spreadsheetml"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
        f'<Override PartName="/xl/book.xml" ContentType="{types}.sheet.main+xml"/>'
        f'<Override PartName="/xl/strings.xml" ContentType="{types}.sharedStrings+xml"/></Types>',
        "xl/_rels/book.xml.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships">'
        f'<Relationship Id="one" Type="{kinds}/worksheet" Target="sheet.xml"/></Relationships>',
        "xl/book.xml": f'<workbook {main} xmlns:r="{kinds}"><sheets>'
        '<sheet name="Sheet1" sheetId="1" r:id="one"/></sheets></workbook>',
        "xl/strings.xml": f"{prolog}<sst {main}><si><t>text</t></si>{strings}</sst>",
        # Some programs state a size of one cell, whatever the sheet holds.
        "xl/sheet.xml": f'<worksheet {main}><dimension ref="A1"/>'
        f"<sheetData>{shared_row(0)}{rows}</sheetData></worksheet>",
    }
    return zipped(parts)


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def tarred(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def parquet(records, **options):
    file = io.BytesIO()
    table = records if isinstance(records, pyarrow.Table) else pyarrow.Table.from_pylist(records)
    pyarrow.parquet.write_table(table, file, **options)
    return file.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def shared_row(*indexes):
    return "<row>" + "".join(f'<c t="s"><v>{index}</v></c>' for index in indexes) + "</row>"
