"""The supported formats. A new format is a module that defines a `Format`, and a row here."""

from tokenry.formats import configuration, document, ranks, sentencepiece, tekken
from tokenry.formats.gguf import reading as gguf
from tokenry.formats.huggingface import merge_list, tokenizer_json, word_list

# A model's folder holds its vocabulary in several formats. The first one here is imported.
FORMATS = (
    document.FORMAT,
    tokenizer_json.FORMAT,
    merge_list.FORMAT,
    ranks.FORMAT,
    tekken.FORMAT,
    sentencepiece.FORMAT,
    word_list.FORMAT,
    gguf.FORMAT,
)

# In the order in which they are tried on a file.
CLUES = sorted(
    [*(clue for format in FORMATS for clue in format.clues), *configuration.CLUES],
    key=lambda clue: clue.evidence,
)

EXPORTERS = {name: exporter for format in FORMATS for name, exporter in format.exporters.items()}
