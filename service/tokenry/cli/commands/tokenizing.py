"""`tokenry encode`, `decode` and `count`."""

import json
import re
import sys
from pathlib import Path
from typing import Any

import click

from tokenry.cli import options
from tokenry.cli.commands.requests import count_request, request_options
from tokenry.cli.escaping import harmless
from tokenry.cli.flags import flags
from tokenry.cli.output import on_terminal, show_json, show_result, show_table, warn, warn_of
from tokenry.cli.reading import STANDARD_INPUT, read_file, read_text, read_texts
from tokenry.contract.tokenizing import Count, CountRequest, DecodeRequest, EncodeRequest
from tokenry.errors import InvalidInput

# Past these, a request could meet a server's limits, and fetching the vocabulary costs less.
MAX_SENT_CHARACTERS, MAX_SENT_TEXTS = 2_000_000, 1_000

chat_flag = options.flag("--chat", "The input is JSON: a list of messages, or {messages, tools}.")


@click.command()
@options.vocabulary
@options.one_text
@flags(EncodeRequest, without=("vocabulary", "details", "add_generation_prompt"))
@chat_flag
@options.as_json
def encode(
    vocabulary: str,
    text: str | None,
    file: Path | None,
    fields: dict[str, Any],
    chat: bool,
    as_json: bool,
) -> None:
    """Turn text or a chat into ids.

    With no TEXT or --file, it reads standard input. A pipe gets the ids alone, on one line.
    --assistant-mask adds a line with a 0 or 1 for each id. VOCABULARY may be a path, such as
    tokenizer.json or model/, and then no server is needed.

    \b
    Example:
      tokenry encode o200k "Hello, world!"
      tokenry encode qwen3 --chat --assistant-mask -f chat.json
    """
    text, is_drawn = read_text(text, file), on_terminal() and not as_json
    if "offsets" in fields and (chat or not as_json):
        raise click.UsageError("--offsets goes only with --json, and not with --chat.")
    if chat:
        _show_chat(vocabulary, _read_chat(text) | fields, as_json)
        return
    if fields.get("assistant_mask"):
        raise click.UsageError("--assistant-mask goes only with --chat.")
    client = options.connect_for(vocabulary)
    encoded = client.encode(vocabulary, text, details=as_json or is_drawn, **fields)
    if as_json:
        show_json(encoded)
        return
    warn_of(encoded.warnings or ())
    if is_drawn:
        from tokenry.cli.terminal import print_tokens

        print_tokens([token.text for token in encoded.tokens or ()])
    click.echo(" ".join(map(str, encoded.ids)))
    if is_drawn:
        click.echo(f"{encoded.count:,} token{'s' * (encoded.count != 1)} in {encoded.vocabulary}")
        if encoded.allowed_ids is not None:
            click.echo(
                f"Remainder: {encoded.remainder!r}. Ids allowed: {len(encoded.allowed_ids):,}"
            )


@click.command()
@options.vocabulary
@click.argument("ids", nargs=-1)
@flags(DecodeRequest, without=("vocabulary", "start", "final"))
@options.flag("--stream", "Print the text of each line of standard input as it arrives.")
@options.as_json
def decode(
    vocabulary: str, ids: tuple[str, ...], fields: dict[str, Any], stream: bool, as_json: bool
) -> None:
    """Turn ids into text.

    With no IDS, it reads standard input. A pipe gets the exact bytes, with no line end added.
    VOCABULARY may be a path, and then no server is needed.

    \b
    Example:
      tokenry decode o200k 13225 11 2375 0
    """
    if stream:
        if ids not in ((), ("-",)) or as_json:
            raise click.UsageError("--stream reads standard input, and goes with no IDS or --json.")
        _decode_stream(vocabulary, fields)
        return
    listed = _parse_ids(" ".join(ids) if ids not in ((), ("-",)) else read_file(STANDARD_INPUT))
    decoded = options.connect_for(vocabulary).decode(vocabulary, listed, **fields)
    if as_json:
        show_json(decoded)
        return
    data = bytes.fromhex(decoded.hex) if decoded.hex else decoded.text.encode()
    if not decoded.valid_utf8:
        warn("These ids are not whole UTF-8: they hold part of a character.")
    if on_terminal():
        click.echo(harmless(data.decode(errors="backslashreplace")))
    else:
        click.echo(data, nl=False)


@click.command()
@click.argument("vocabulary", required=False)
@click.argument("text", required=False)
@options.many_files
@flags(CountRequest, without=("vocabulary", "add_generation_prompt"))
@chat_flag
@request_options
@options.as_json
def count(
    vocabulary: str | None,
    text: str | None,
    files: tuple[Path, ...],
    chat: bool,
    request: Path | None,
    format: str | None,
    model: str | None,
    fields: dict[str, Any],
    as_json: bool,
) -> None:
    """Count the tokens of a text, files, a chat or a provider's request.

    With no TEXT or --file, it reads standard input. With --request, VOCABULARY may be left out.
    Otherwise it may be a path, and then no server is needed.

    \b
    Example:
      tokenry count o200k -f report.md -f notes.txt
      tokenry count --request request.json
    """
    if request:
        if text is not None or files or chat or any(fields.values()):
            raise click.UsageError("--request goes with no text, --file, --chat or special tokens.")
        if vocabulary and options.is_path(vocabulary):
            raise click.UsageError("--request needs a stored VOCABULARY. Import this one first.")
        count_request(request, format, model, vocabulary, as_json)
        return
    if format or model:
        raise click.UsageError("--format and --model go only with --request.")
    if vocabulary is None:
        raise click.UsageError("Missing argument 'VOCABULARY'.")
    if chat and len(files) > 1:
        raise click.UsageError("--chat takes one file.")
    texts = read_texts(text, files)
    if chat:
        counted = options.connect_for(vocabulary).count_messages(
            vocabulary, **_read_chat(texts[0]) | fields
        )
    else:
        counted = _count(vocabulary, texts, fields)
    if as_json or len(files) < 2:
        show_result(counted, str(counted.count), as_json)
    else:
        rows = zip(counted.counts or (), files, strict=True)
        show_table(("tokens", "file"), [*rows, (counted.count, "total")])


def _decode_stream(vocabulary: str, fields: dict[str, Any]) -> None:
    decoder = options.connect_for(vocabulary).tokenizer(vocabulary).stream_decoder(**fields)

    def show(text: str) -> None:
        click.echo(harmless(text) if on_terminal() else text.encode(), nl=False)

    for line in sys.stdin.buffer:
        show("".join(map(decoder.step, _parse_ids(line.decode("utf-8-sig", "replace")))))
    show(decoder.finish() + "\n" * on_terminal())


def _count(vocabulary: str, texts: list[str], fields: dict[str, Any]) -> Count:
    is_small = len(texts) <= MAX_SENT_TEXTS and sum(map(len, texts)) <= MAX_SENT_CHARACTERS
    if is_small and not options.is_path(vocabulary):
        return options.connect().count_batch(vocabulary, texts, **fields)
    local = options.connect_for(vocabulary).tokenizer(vocabulary)
    counts = [local.count(text, **fields) for text in texts]
    return Count(vocabulary=local.vocabulary, digest=local.digest, count=sum(counts), counts=counts)


def _show_chat(vocabulary: str, request: dict[str, Any], as_json: bool) -> None:
    encoded = options.connect_for(vocabulary).encode_messages(vocabulary, **request)
    show_result(encoded, " ".join(map(str, encoded.ids)), as_json)
    if as_json or (mask := encoded.assistant_mask) is None:
        return
    click.echo(" ".join(map(str, mask)))
    if on_terminal():
        roles = [message["role"] for message in request["messages"]]
        rows = (
            (
                span.message,
                roles[span.message],
                span.start,
                span.end,
                sum(mask[span.start : span.end]),
            )
            for span in encoded.message_spans or ()
        )
        show_table(("message", "role", "start", "end", "generated"), rows)


def _read_chat(text: str) -> dict[str, Any]:
    try:
        chat = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput("malformed_json", f"The chat is not JSON: {error}.") from None
    request = chat if isinstance(chat, dict) else {"messages": chat}
    names = ("tools", "chat_template_kwargs", "add_generation_prompt")
    return {"messages": request.get("messages", []), **{name: request.get(name) for name in names}}


def _parse_ids(text: str) -> list[int]:
    """As `encode` prints them, or as a JSON or Python list."""
    words = re.findall(r"[^\s,\[\]]+", text)
    for position, word in enumerate(words):
        if not re.fullmatch(r"-?[0-9]{1,18}", word):
            raise InvalidInput("unknown_id", f"{word!r:.40} at position {position} is not an id.")
    return list(map(int, words))
