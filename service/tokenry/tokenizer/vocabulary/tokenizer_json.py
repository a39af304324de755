"""A vocabulary as a tokenizer.json: the one reader of that file, and the one writer.

A file that was read is written back as it came until its vocabulary is edited, so its digest does
not depend on how much of it tokenry understands.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import orjson

from tokenry import _kernel
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import (
    END_OF_WORD,
    SPLIT_PATTERNS,
    UNKNOWN_BYTES,
    UNKNOWN_TEXT,
    AddedToken,
    CannotCarry,
    FixedToken,
    Token,
    TokenType,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.parts import Part
from tokenry.tokenizer.vocabulary.pipeline import (
    MALFORMED,
    Json,
    merge_pairs,
    mode_of,
    model_ids,
    model_type,
    spellings_by_id,
    steps,
    template_ids,
)
from tokenry.tokenizer.vocabulary.spelling import BYTE_TOKENS, Spelling, spell_bytes
from tokenry.tokenizer.vocabulary.unparsed import LazyList, parse_in_parts, source_of

_LISTS = ("vocab", "merges")
_BYTE_LETTERS = spell_bytes(bytes(range(256)))
_HIGH_BYTE = BYTE_TOKENS[0x80]  # a fallback token that is not UTF-8 by itself
_PARSED_BYTES_PER_TOKEN = 600  # what Python holds for a parsed file, merges included


class TokenizerFile:
    """A tokenizer.json. `unparsed` has those of the model's lists that `content` leaves empty."""

    def __init__(self, content: Json, unparsed: Mapping[str, memoryview] | None = None) -> None:
        self._content, self._unparsed = content, unparsed or {}
        self._token_list: _kernel.TokenList | None = None
        model = content["model"]
        emptied = {name: type(model[name])() for name in _LISTS if name in model}
        self.pipeline = {**content, "model": {**model, **emptied}}

        entries = [entry for entry in content.get("added_tokens", ()) if entry["content"]]
        texts, unknown = [entry["content"] for entry in entries], model.get("unk_token")
        ids, count = self._look_up([*texts, unknown or "", _HIGH_BYTE, *_BYTE_LETTERS])
        numbers = number_added_tokens(texts, ids, count)
        self.added_tokens = sorted(
            AddedToken(numbers[entry["content"]], entry["content"], entry["special"])
            for entry in entries
        )
        is_unigram = model_type(model) == "Unigram"
        self.unknown_id: int | None = model.get("unk_id") if is_unigram else ids.get(unknown)
        self.has_every_byte_letter = all(letter in ids for letter in _BYTE_LETTERS)
        self.has_byte_tokens = _HIGH_BYTE in ids
        self.template: tuple[list[int], list[int]] = [], []
        with suppress(*MALFORMED):  # only `tokenizers` runs an unusual one
            self.template = template_ids(content.get("post_processor"))

    def vocabulary(
        self, roles: Mapping[str, str] | None = None, templates: Mapping[str, str] | None = None
    ) -> Vocabulary:
        return Vocabulary(
            mode_of(self.pipeline["model"], byte_level=Spelling(self.pipeline).byte_level),
            self.pipeline,
            "tokenizers",
            tokens=LazyList(self, _read_tokens),
            merges=LazyList(self, _read_merges),
            scores=LazyList(self, _read_scores),
            unknown_id=self.unknown_id,
            added_tokens=self.added_tokens,
            prefix_ids=self.template[0],
            suffix_ids=self.template[1],
            roles=roles or {},
            chat_templates=templates or {},
        )

    def describes(self, vocabulary: Vocabulary) -> bool:
        """Whether the vocabulary is still as it was read from this file."""
        lists = (vocabulary.tokens, vocabulary.merges, vocabulary.scores)
        return (
            all(source_of(each) is self for each in lists)
            and vocabulary.pipeline == self.pipeline
            and vocabulary.added_tokens == self.added_tokens
            and (vocabulary.prefix_ids, vocabulary.suffix_ids) == self.template
        )

    def whole(self, lists: Iterable[str] = _LISTS) -> Json:
        """Return the file with these of the model's lists. For a stored one, that parses them."""
        names = [name for name in lists if name in self._unparsed]
        parsed = {name: parse_in_parts(self.list_as_json(name)) for name in names}
        return {**self._content, "model": {**self._content["model"], **parsed}}

    def list_as_json(self, name: str) -> bytes:
        if name in self._unparsed:
            return bytes(self._unparsed[name])
        model = self._content["model"]
        return orjson.dumps(merge_pairs(model) if name == "merges" else model[name])

    def token_list(self) -> _kernel.TokenList:
        """Return the model's tokens, as the kernel reads them. It may raise `Unsupported`."""
        if self._token_list is None:
            self._token_list = _kernel.read_tokens(self.list_as_json("vocab"))
        return self._token_list

    @property
    def memory_bytes(self) -> int:
        if self._unparsed:
            return sum(map(len, self._unparsed.values()))
        return _PARSED_BYTES_PER_TOKEN * len(self._content["model"]["vocab"])

    def _look_up(self, spellings: Sequence[str]) -> tuple[Mapping[str, int], int]:
        """Return the ids of at least these of the model's tokens, and how many it has in all."""
        if self._unparsed:
            with suppress(_kernel.Unsupported):
                tokens = self.token_list()
                found = zip(spellings, tokens.find_all(spellings), strict=True)
                return {text: token for text, token in found if token is not None}, tokens.count
        model = self.whole(["vocab"])["model"]
        return model_ids(model), len(model["vocab"])


def read_tokenizer_json(
    content: Json,
    roles: Mapping[str, str] | None = None,
    chat_templates: Mapping[str, str] | None = None,
) -> Vocabulary:
    return TokenizerFile(content).vocabulary(roles, chat_templates)


def file_of(vocabulary: Vocabulary) -> TokenizerFile:
    """Return the file that the vocabulary was read from, or else write one.

    Raises `CannotCarry` if no tokenizer.json gives its ids.
    """
    file = source_of(vocabulary.tokens)
    if isinstance(file, TokenizerFile) and file.describes(vocabulary):
        return file
    return TokenizerFile(_write(vocabulary))


def as_saved(vocabulary: Vocabulary) -> Vocabulary:
    """Return a vocabulary of `tokenizers` as its file reads, and any other as it is."""
    if vocabulary.library != "tokenizers":
        return vocabulary
    return file_of(vocabulary).vocabulary(vocabulary.roles, vocabulary.chat_templates)


def number_added_tokens(
    texts: Iterable[str], model: Mapping[str, int], model_size: int
) -> dict[str, int]:
    """Assign ids to added tokens as `tokenizers` does, whatever ids a file saves with them.

    One that is in the model keeps its id, and the rest count on from the model's number of tokens.
    """
    ids = {}
    for text in dict.fromkeys(texts):
        ids[text] = model.get(text, model_size)
        if text not in model:
            model_size += 1
    return ids


def keep_their_ids(added: Sequence[AddedToken], model: Mapping[str, int]) -> bool:
    """Whether added tokens get these ids beside this model, with no gap before a new one."""
    ids = number_added_tokens((token.text for token in added), model, len(model))
    are_in_model = ids.keys() <= model.keys()
    has_no_gap = max(model.values(), default=-1) < len(model)
    return (are_in_model or has_no_gap) and all(ids[text] == token for token, text, _ in added)


def spelled_ids(spellings: Mapping[int, str], added: Sequence[AddedToken]) -> dict[str, int]:
    """Return each token's id by its spelling, which no two tokens may share."""
    ids: dict[str, int] = {}
    for token, spelling in sorted([*spellings.items(), *(token[:2] for token in added)]):
        if ids.setdefault(spelling, token) != token:
            raise CannotCarry(
                f"the ids {ids[spelling]} and {token} would both be spelled {spelling!r:.40}"
            )
    return ids


def unknown_decoder(spelling: str) -> Part:
    """The first step of a decoder that shows the unknown token as U+FFFD."""
    return parts.replace(spelling, UNKNOWN_BYTES.decode())


def respells_unknown(pipeline: Json) -> bool:
    """Whether the unknown token's spelling is only for the decoder, so that the writer picks it."""
    first = steps(pipeline.get("decoder"))[:1]
    return first == [unknown_decoder(pipeline["model"].get("unk_token"))]


def _read_tokens(file: TokenizerFile) -> list[Token]:
    spelling, spellings = Spelling(file.pipeline), spellings_by_id(file.whole(["vocab"])["model"])
    byte_tokens = set(BYTE_TOKENS if spelling.byte_fallback and not spelling.byte_level else ())
    tokens: list[Token] = [None] * (max(spellings, default=-1) + 1)
    for token, text in spellings.items():
        if token == file.unknown_id:
            tokens[token] = FixedToken(text, TokenType.UNKNOWN)
        elif text in byte_tokens:
            tokens[token] = FixedToken(text, TokenType.BYTE)
        else:
            tokens[token] = spelling.read(text) or FixedToken(text, TokenType.CONTROL)
    return tokens


def _read_merges(file: TokenizerFile) -> list[tuple[int, int]]:
    model = file.whole()["model"]
    ids = model_ids(model)
    return [(ids[left], ids[right]) for left, right in merge_pairs(model)]


def _read_scores(file: TokenizerFile) -> list[float]:
    if model_type(file.pipeline["model"]) != "Unigram":
        return []
    return [score for _, score in file.whole()["model"]["vocab"]]


def _write(vocabulary: Vocabulary) -> Part:
    """Digests of what is trained here rest on this."""
    file: Part = {**vocabulary.pipeline, "model": dict(vocabulary.pipeline["model"])}
    model, added = file["model"], sorted(vocabulary.added_tokens)
    spellings = _spell_tokens(vocabulary, file)
    own, ids = {text: token for token, text in spellings.items()}, spelled_ids(spellings, added)
    model["vocab"] = own if keep_their_ids(added, own) else ids
    if model_type(vocabulary.pipeline["model"]) == "BPE":
        model["merges"] = [[spellings[left], spellings[right]] for left, right in vocabulary.merges]
    elif vocabulary.mode == "unigram":
        scores = dict(enumerate(vocabulary.scores))
        model["vocab"] = [[text, scores.get(token, 0.0)] for text, token in model["vocab"].items()]
        model["unk_id"] = vocabulary.unknown_id

    entries = {entry["content"]: entry for entry in file.get("added_tokens", ())}
    file["added_tokens"] = [
        {**entries.get(token.text, parts.added_token(token)), "id": token.id} for token in added
    ]
    file["post_processor"] = _post_processor(vocabulary, ids)
    return file


def _spell_tokens(vocabulary: Vocabulary, file: Part) -> dict[int, str]:
    """Return the model's spellings in the order of their ids, and fit the file's steps to them."""
    spell = spell_bytes if vocabulary.spelling.byte_level else bytes.decode
    ordinary = {at: spell(data) for at, data in enumerate(vocabulary.ordinary_tokens()) if data}
    fixed = {at: token.spelling for at, token in vocabulary.fixed_tokens().items()}
    if vocabulary.unknown_id is not None and respells_unknown(file):
        # No other token may hold its spelling, or the decoder would damage that one.
        others = "\n".join([*ordinary.values(), *(token.text for token in vocabulary.added_tokens)])
        unknown = UNKNOWN_TEXT
        while unknown in others:
            unknown = f"<{unknown}>"
        fixed[vocabulary.unknown_id] = file["model"]["unk_token"] = unknown
        decoders = [unknown_decoder(unknown), *map(dict, steps(file["decoder"])[1:])]
        if vocabulary.word_ends:
            ordinary = _mark_word_ends(vocabulary, ordinary)
            file["model"]["end_of_word_suffix"] = END_OF_WORD
            decoders.insert(1, parts.replace(END_OF_WORD, ""))
        file["decoder"] = parts.sequence("decoders", decoders)
    return dict(sorted((ordinary | fixed).items()))


def _mark_word_ends(vocabulary: Vocabulary, texts: Mapping[int, str]) -> dict[int, str]:
    """Add `</w>` wherever `tokenizers` expects it.

    That library marks the end of every piece, and tokenry only the end of a word. Under the split
    `words`, a character outside a word is always a whole piece, so it can always carry the mark.
    """
    if parts.split(SPLIT_PATTERNS["words"]) not in vocabulary.pre_tokenizers:
        raise CannotCarry(
            "`tokenizers` marks the end of every piece, so end_of_word needs the split `words`"
        )
    if vocabulary.byte_fallback:
        raise CannotCarry("with byte_fallback, `tokenizers` would spell out end_of_word's mark")
    word_ends = {texts[token] for token in vocabulary.word_ends}
    return {
        token: text + END_OF_WORD
        if token in vocabulary.word_ends or (len(text) == 1 and text not in word_ends)
        else text
        for token, text in texts.items()
    }


def _post_processor(vocabulary: Vocabulary, ids: Mapping[str, int]) -> Json | None:
    """Renumber the pipeline's own, which keeps its template for pairs, or else write a new one."""
    own: Json | None = deepcopy(vocabulary.pipeline.get("post_processor"))
    processors: list[Any] = steps(own)
    named = [entry for step in processors for entry in step.get("special_tokens", {}).values()]
    for entry in named:
        entry["ids"] = [ids.get(spelling) for spelling in entry["tokens"]]
    for step in processors:
        for role in {"cls", "sep"} & step.keys():
            step[role] = [step[role][0], ids.get(step[role][0])]
    sides = (list(vocabulary.prefix_ids), list(vocabulary.suffix_ids))
    if template_ids(own) == sides and not any(None in entry["ids"] for entry in named):
        return own
    template = parts.template_of_ids(ids, *sides)
    kept = [step for step in processors if step["type"] == "ByteLevel"]
    return parts.sequence("processors", [*kept, template] if template else kept)
