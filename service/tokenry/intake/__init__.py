"""Turns users' files into a stream of documents or records, in bounded memory."""

from tokenry.intake.documents import Fragment, Intake, Record
from tokenry.intake.files import Upload
from tokenry.intake.records import read_records
from tokenry.intake.uploads import (
    read_inline,
    read_inline_chats,
    read_inline_parallel,
    read_uploads,
)

__all__ = [
    "Fragment",
    "Intake",
    "Record",
    "Upload",
    "read_inline",
    "read_inline_chats",
    "read_inline_parallel",
    "read_records",
    "read_uploads",
]
