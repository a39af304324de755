"""Turns what people upload into a stream of documents, in bounded memory."""

from tokenry.intake.documents import Fragment, Intake
from tokenry.intake.inline import read_inline, read_inline_parallel
from tokenry.intake.uploads import Upload, read_uploads

__all__ = ["Fragment", "Intake", "Upload", "read_inline", "read_inline_parallel", "read_uploads"]
