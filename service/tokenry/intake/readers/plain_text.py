"""Plain text as a document per file, line or paragraph. No line is too long to stream."""

from collections.abc import Callable, Iterable, Iterator

from tokenry.contract.corpora import ReadingOptions
from tokenry.intake.documents import Fragment
from tokenry.intake.files import File
from tokenry.intake.streams import CHUNK_BYTES, with_whole_crlf


def read_documents(file: File, options: ReadingOptions) -> Iterator[Fragment]:
    return READERS[options.document_per or "file"](file.texts(), options.language)


def per_file(texts: Iterable[str], language: str | None) -> Iterator[Fragment]:
    previous = b""
    for text in texts:
        if previous:
            yield Fragment(previous, language, False)
        previous = text.encode()
    if previous:
        yield Fragment(previous, language, True)


def per_line(texts: Iterable[str], language: str | None) -> Iterator[Fragment]:
    """Without line endings, and without blank lines."""
    continued = False
    for lines, unfinished in _line_batches(texts):
        for line in lines:
            if continued or line.strip():
                yield Fragment(line, language, True)
                continued = False
        if unfinished:
            yield Fragment(unfinished, language, False)
            continued = True


def per_paragraph(texts: Iterable[str], language: str | None) -> Iterator[Fragment]:
    """Blank lines separate paragraphs. The lines of one are joined by LF."""
    started = continued = False
    held: list[bytes] = []
    for lines, unfinished in _line_batches(texts):
        for line in lines:
            if continued or line.strip():
                held += (b"\n", line) if started and not continued else (line,)
                started, continued = True, False
            elif started:
                yield Fragment(b"".join(held), language, True)
                started, held = False, []
        if unfinished:
            held += (b"\n", unfinished) if started and not continued else (unfinished,)
            started = continued = True
        if held:
            yield Fragment(b"".join(held), language, False)
            held = []
    if started:
        yield Fragment(b"", language, True)


def _line_batches(texts: Iterable[str]) -> Iterator[tuple[list[bytes], bytes]]:
    """Lines that have ended, then the start of the next if it is too long to hold."""
    waiting = b""
    for text in with_whole_crlf(texts, translate=True):
        *lines, waiting = (waiting + text.encode()).split(b"\n")
        if len(waiting) > CHUNK_BYTES:
            yield lines, waiting
            waiting = b""
        else:
            yield lines, b""
    yield [waiting], b""


READERS: dict[str, Callable[[Iterable[str], str | None], Iterator[Fragment]]] = {
    "file": per_file,
    "line": per_line,
    "paragraph": per_paragraph,
}
