"""How a tokenizer.json spells bytes as text, and the way back to the exact bytes."""

import re

from tokenry.tokenizer.vocabulary.pipeline import Json, model_type, step_types, steps

# Byte-level vocabularies write a printable byte as itself, and the others from U+0100 up.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_LETTER_OF_BYTE = {byte: byte for byte in _PRINTABLE} | {
    byte: 0x100 + index for index, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}
_BYTE_OF_LETTER = dict.fromkeys(range(256), 0xFFFD) | {
    letter: byte for byte, letter in _LETTER_OF_BYTE.items()
}
SPACE_MARK = "▁"
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")


def spell_bytes(data: bytes) -> str:
    return data.decode("latin-1").translate(_LETTER_OF_BYTE)


def read_bytes(spelling: str) -> bytes | None:
    """None if the spelling has a character that stands for no byte."""
    try:
        return spelling.translate(_BYTE_OF_LETTER).encode("latin-1")
    except UnicodeEncodeError:
        return None


class Spelling:
    """The conventions of one file: `Ġ` or `▁` for a space, `<0x0A>` for a byte, `##`, `</w>`."""

    def __init__(self, tokenizer_json: Json) -> None:
        model = tokenizer_json["model"]
        stages = [tokenizer_json.get(name) for name in ("normalizer", "pre_tokenizer", "decoder")]
        decoders = steps(tokenizer_json.get("decoder"))
        self.byte_level = any("ByteLevel" in step_types(stage) for stage in stages[:2])
        self.byte_fallback = bool(model.get("byte_fallback"))
        affixed = model_type(model) in ("BPE", "WordPiece")
        self.prefix: str = (affixed and model.get("continuing_subword_prefix")) or ""
        self.suffix: str = (affixed and model.get("end_of_word_suffix")) or ""
        self.space_mark = next(filter(None, map(_space_mark, [*decoders, *steps(stages[1])])), " ")

    def read(self, spelling: str) -> bytes | None:
        """Return the token as the model sees it. None if no text could be spelled so."""
        return read_bytes(spelling) if self.byte_level else spelling.encode()

    def fallback_byte(self, spelling: str) -> bytes | None:
        match = self.byte_fallback and BYTE_TOKEN.fullmatch(spelling)
        return bytes.fromhex(match[1]) if match else None

    def split_affixes(self, spelling: str) -> tuple[str, str, str]:
        rest = spelling.removeprefix(self.prefix) or spelling
        stem = rest.removesuffix(self.suffix) or rest
        return spelling[: len(spelling) - len(rest)], stem, rest[len(stem) :]

    def to_bytes(self, spelling: str) -> bytes:
        if byte := self.fallback_byte(spelling):
            return byte
        _, stem, _ = self.split_affixes(spelling)
        return (self.byte_level and read_bytes(stem)) or self.restore_spaces(stem).encode()

    def restore_spaces(self, text: str) -> str:
        return text.replace(self.space_mark, " ")


def _space_mark(step: Json) -> str | None:
    if step.get("type") == "SentencePiece":
        return SPACE_MARK
    if step.get("type") == "Metaspace":
        return str(step["replacement"])
    if step.get("type") == "Replace" and step["content"] == " ":
        mark: str = step["pattern"].get("String", "")
        return mark if len(mark) == 1 else None
    return None
