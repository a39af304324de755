"""The names of the export formats, apart from the table so that a client loads no library."""

from typing import Literal, get_args

ExportFormat = Literal["tokenry", "huggingface", "tokenizer_json", "tiktoken", "gpt2"]
EXPORT_FORMATS: tuple[ExportFormat, ...] = get_args(ExportFormat)
