"""Runs intake to its end, and builds the files that it is given."""

import io
import zipfile

import openpyxl
import pytest

from tokenry.errors import TokenryError
from tokenry.intake import Upload, read_uploads


def start(files, max_bytes=2**30, **options):
    """`files` maps names to text or bytes."""
    uploads = [
        Upload(io.BytesIO(content.encode() if isinstance(content, str) else content), name)
        for name, content in files.items()
    ]
    return read_uploads(uploads, max_bytes=max_bytes, **options)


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
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def links(**targets):
        each = (
            f'<Relationship Id="{kind}" Type="{kinds}/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        )
        return f"<Relationships>{''.join(each)}</Relationships>"

    parts = {
        "_rels/.rels": links(officeDocument="xl/book.xml"),
        "xl/_rels/book.xml.rels": links(worksheet="sheet.xml", sharedStrings="/xl/strings.xml"),
        "xl/book.xml": f'<x:workbook xmlns:x="x" xmlns:r="{kinds}"><x:sheets>'
        '<x:sheet name="Sheet1" r:id="worksheet"/></x:sheets></x:workbook>',
        "xl/strings.xml": f"{prolog}<sst><si><t>text</t></si>{strings}</sst>",
        "xl/sheet.xml": f"<worksheet><sheetData>{shared_row(0)}{rows}</sheetData></worksheet>",
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return file.getvalue()


def shared_row(*indexes):
    return "<row>" + "".join(f'<c t="s"><v>{index}</v></c>' for index in indexes) + "</row>"
