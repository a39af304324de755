"""What a user must know about a vocabulary that was just imported."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tokenry.chat.messages import count_messages
from tokenry.errors import InvalidInput, Notice
from tokenry.formats.checks.probe import PROBES
from tokenry.formats.common.refusals import bad_file
from tokenry.formats.configuration import Configuration
from tokenry.tokenizer.engines.interface import Tokenizer, show_bytes
from tokenry.tokenizer.vocabulary.pipeline import Json, model_ids
from tokenry.tokenizer.vocabulary.sentencepiece import user_defined_tokens

_SHOWN = 5


def about_vocabulary(tokenizer: Tokenizer) -> Iterator[Notice]:
    yield from _missing_bytes(tokenizer)
    yield from _no_round_trip(tokenizer)
    yield from _unreachable_tokens(tokenizer)
    yield from _special_from_plain_text(tokenizer)
    yield from _faulty_template(tokenizer)


def about_tokenizer_json(file: Json, tokenizer: Tokenizer) -> Iterator[Notice]:
    for setting, part in (("truncation", file), ("padding", file), ("dropout", file["model"])):
        if part.get(setting):
            yield Notice(f"{setting}_ignored", f"The file's saved {setting} is never applied.")
    loaded = {token.text: token.id for token in tokenizer.added_tokens}
    moved = [
        f"{saved['content']!r:.40} is {loaded[saved['content']]}, not {saved['id']}"
        for saved in file.get("added_tokens", ())
        if loaded.get(saved["content"], saved["id"]) != saved["id"]
    ]
    if moved:
        yield Notice(
            "added_token_ids_differ",
            "`tokenizers` disregards the id saved with an added token that its model lacks, and "
            f"the ids here are the ones that it gives: {_some(moved)}.",
        )
    ids = {**model_ids(file["model"]), **loaded}
    if shared := len(ids) - len(set(ids.values())):
        yield Notice(
            "shared_ids", f"{shared:,} tokens share their id with another, and decode as that one."
        )


def about_configuration(config: Configuration, tokenizer: Tokenizer) -> Iterator[Notice]:
    """Warn of tokens that only the configuration has, and refuse if chats would be wrong."""
    known = {token.text for token in tokenizer.added_tokens}
    known.update(user_defined_tokens(tokenizer.vocabulary).values())
    unknown = [text for text in config.named_tokens if text not in known]
    templates = "".join(tokenizer.vocabulary.chat_templates.values())
    by_role = {text for role, text in config.roles.items() if role in templates}
    if needed := [text for text in unknown if text in templates or text in by_role]:
        reason = (
            f"names {quoted(needed)}, which the chat template needs and the vocabulary lacks. "
            "Upload the model's tokenizer.json."
        )
        raise bad_file("tokenizer_json_required", "The configuration", reason)
    if unknown:
        yield Notice(
            "configured_tokens_missing",
            f"The configuration names {quoted(unknown)}, which the vocabulary does not list as "
            "added tokens. Here they are ordinary text. A tokenizer.json would gain them.",
        )


def about_unused_files(names: Sequence[str]) -> Iterator[Notice]:
    if names:
        yield Notice("files_ignored", f"These files were not used: {quoted(names)}.")


def _missing_bytes(tokenizer: Tokenizer) -> Iterator[Notice]:
    outcome = "is refused" if tokenizer.unknown_id is None else "gets the unknown token"
    absent = {bytes([byte]) for byte in range(256)}
    for token in range(tokenizer.size):
        absent.discard(tokenizer.token_bytes(token) or b"")
        if not absent:
            return
    missing = [f"0x{byte.hex()}" for byte in sorted(absent)]
    if tokenizer.mode == "byte_bpe":
        yield Notice(
            "bytes_without_token",
            f"{len(missing)} bytes have no token: {_some(missing, 32)}. "
            f"Text that holds one {outcome}.",
        )
    elif tokenizer.unknown_id is None:
        yield Notice(
            "bytes_without_token",
            "The vocabulary has no unknown token, so text that it has no token for is refused.",
        )


def _no_round_trip(tokenizer: Tokenizer) -> Iterator[Notice]:
    for text in PROBES:
        with suppress(InvalidInput):  # a byte without a token
            ids = tokenizer.encode(text)
            back = show_bytes(tokenizer.decode(ids))
            if back != text and tokenizer.unknown_id not in ids:
                yield Notice(
                    "no_round_trip",
                    "The vocabulary normalizes text, so decoding is not a round trip: "
                    f"{text!a:.80} comes back as {back!a:.80}.",
                )
                return


def _unreachable_tokens(tokenizer: Tokenizer) -> Iterator[Notice]:
    if ids := tokenizer.unreachable_ids():
        texts = quoted([tokenizer.token_text(token) for token in ids[: _SHOWN + 1]])
        yield Notice(
            "unreachable_tokens",
            f"Encoding never produces {len(ids):,} of the tokens: {texts}. They still decode.",
        )


def _special_from_plain_text(tokenizer: Tokenizer) -> Iterator[Notice]:
    yielded = []
    for text, token in tokenizer.special_tokens.items():
        with suppress(InvalidInput):  # a byte without a token
            if token != tokenizer.unknown_id and token in tokenizer.encode(text):
                yielded.append(text)
    if yielded:
        yield Notice(
            "special_from_plain_text",
            f"Nothing else in the vocabulary spells {quoted(yielded)}, so that text gives the "
            "special token even without parse_special.",
        )


def _faulty_template(tokenizer: Tokenizer) -> Iterator[Notice]:
    if "default" in tokenizer.vocabulary.chat_templates:
        try:
            yield from count_messages(tokenizer, [{"role": "user", "content": "Hello"}])[1]
        except InvalidInput as error:
            yield Notice("chat_template_failed", f"A chat of one message fails. {error.detail}")


def quoted(texts: Iterable[str]) -> str:
    """The first few texts, as a list for a message."""
    return _some([f"{text!r:.60}" for text in texts])


def _some(items: Sequence[str], shown: int = _SHOWN) -> str:
    return ", ".join(items[:shown]) + (" and more" if len(items) > shown else "")
