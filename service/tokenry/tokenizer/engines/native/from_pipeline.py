"""A tokenizer.json in the kernel, with the ids, offsets and decoding of `tokenizers` 0.23.

Loading raises `_kernel.Unsupported` for a step or a value that the kernel might not reproduce.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

from tokenry import _kernel
from tokenry.tokenizer.engines.native.decoders import DecodeRules, rules_of, token_byte_rules
from tokenry.tokenizer.engines.native.from_table import BYTES_PER_MERGE, BYTES_PER_TOKEN
from tokenry.tokenizer.engines.native.spelled import SpelledTokenizer
from tokenry.tokenizer.engines.native.steps import (
    added_matches,
    makes_words,
    normalizer_steps,
    pre_tokenizer_steps,
    require,
)
from tokenry.tokenizer.engines.native.tables import as_table, plain_preparation
from tokenry.tokenizer.engines.native.tokenizer import Parts
from tokenry.tokenizer.vocabulary.definition import AddedToken, Pipeline, Table, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import (
    Json,
    mode_of,
    model_type,
    step_types,
    steps,
    template_ids,
)
from tokenry.tokenizer.vocabulary.spelling import Spelling, spell_bytes
from tokenry.tokenizer.vocabulary.unparsed import StoredPipeline

_BYTE_LETTERS = list(spell_bytes(bytes(range(256))))
_HIGH_BYTE = "<0x80>"  # a fallback token that is not UTF-8 by itself
_PARSED_BYTES_PER_TOKEN = 600  # what Python holds for a parsed file, merges included


class NativePipeline(SpelledTokenizer):
    def __init__(self, vocabulary: Vocabulary, pipeline: Pipeline, threads: int = 0) -> None:
        self.vocabulary, self._pipeline = vocabulary, pipeline
        file, model = pipeline.outline, pipeline.outline["model"]
        self._spelling = Spelling(file)
        self.mode = mode_of(model, byte_level=self._spelling.byte_level)
        self._tokens = _kernel.read_tokens(pipeline.list_as_json("vocab"))

        entries = [entry for entry in file.get("added_tokens", ()) if entry["content"]]
        named = [model.get("unk_token") or "", _HIGH_BYTE, *_BYTE_LETTERS]
        named += [entry["content"] for entry in entries]
        ids = dict(zip(named, self._tokens.find_all(named), strict=True))
        added = _number_added_tokens(entries, ids, self._tokens.count)
        self.added_tokens = sorted(AddedToken(n, e["content"], e["special"]) for n, e in added)
        self.size = max([self._tokens.size, *(token + 1 for token, _ in added)])
        self.unknown_id = (
            model.get("unk_id") if self.mode == "unigram" else ids.get(model.get("unk_token"))
        )

        self._normalizer = _kernel.Normalizer(
            [each for step in steps(file.get("normalizer")) for each in normalizer_steps(step)]
        )
        self._added_spellings = [self._as_decoded(token, entry) for token, entry in added]
        self._added_verbatim = self._spelling.byte_level

        has_every_byte = all(ids[letter] is not None for letter in _BYTE_LETTERS)
        reads_bytes = self._can_read_bytes(file, has_every_byte)
        if reads_bytes:
            self.unknown_id = None
        self._pieces_are_letters = self._spelling.byte_level and not reads_bytes
        rules = self._decode_rules(file, has_byte_tokens=ids[_HIGH_BYTE] is not None)
        parts = Parts(
            self._splitter(file, added, reads_bytes),
            self._model(model, reads_bytes),
            rules.decoder(self._tokens, self._added_spellings),
            *template_ids(file.get("post_processor")),
            adds_own_split=not any(map(makes_words, steps(file.get("pre_tokenizer")))),
            closes_gaps=True,
        )
        super().__init__(parts, threads)

    def _as_decoded(self, token: int, entry: Json) -> AddedToken:
        """An added token that matches normalized text decodes as that text, `covid` as `▁covid`."""
        text = self.normalize(entry["content"]) if entry["normalized"] else entry["content"]
        return AddedToken(token, text, entry["special"])

    def _can_read_bytes(self, file: Json, has_every_byte: bool) -> bool:
        """Whether the model can be given bytes, which is faster than their letters."""
        kinds = step_types(file.get("pre_tokenizer"))
        replaces_unknowns = self.unknown_id is not None or self._spelling.byte_fallback
        is_last = kinds[-1:] == ["ByteLevel"] and kinds.count("ByteLevel") == 1
        return self.mode == "byte_bpe" and is_last and (has_every_byte or not replaces_unknowns)

    def _splitter(
        self, file: Json, added: Sequence[tuple[int, Json]], reads_bytes: bool
    ) -> _kernel.Splitter:
        return _kernel.Splitter(
            added_matches([each for each in added if not each[1]["normalized"]], None),
            self._normalizer,
            added_matches([each for each in added if each[1]["normalized"]], self._normalizer),
            pre_tokenizer_steps(steps(file.get("pre_tokenizer")), reads_bytes=reads_bytes),
        )

    def _model(self, model: Json, reads_bytes: bool) -> _kernel.Model:
        kind, falls_back = model_type(model), self._spelling.byte_fallback
        unknown = _kernel.NO_ID if self.unknown_id is None else self.unknown_id
        if kind == "Unigram":
            return _kernel.unigram_model(self._tokens, unknown, falls_back)
        if kind != "BPE":
            require(self.unknown_id is not None, f"{kind} with no unknown token")
            require(not falls_back, f"{kind} with byte_fallback")
        if kind == "WordPiece":
            prefix, most = model["continuing_subword_prefix"], model["max_input_chars_per_word"]
            return _kernel.wordpiece_model(self._tokens, unknown, prefix, most)
        if kind == "WordLevel":
            words = _kernel.Alphabet.words
            return _kernel.bpe_model(self._tokens, b"[]", words, unknown, False, False, False)
        require(not self._spelling.prefix, "BPE with continuing_subword_prefix")
        return _kernel.bpe_model(
            self._tokens,
            self._pipeline.list_as_json("merges"),
            _kernel.Alphabet.bytes if reads_bytes else _kernel.Alphabet.characters,
            unknown,
            bool(model.get("fuse_unk")),
            falls_back and not reads_bytes,
            bool(model.get("ignore_merges")),
        )

    def _decode_rules(self, file: Json, *, has_byte_tokens: bool) -> DecodeRules:
        require(not self._spelling.suffix, "a model with end_of_word_suffix")
        rules, kinds = token_byte_rules(self._spelling), step_types(file.get("decoder"))
        if self._spelling.byte_level and kinds in ([], ["ByteLevel"]):
            self.decodes_without_context = True
            return rules
        require(
            not has_byte_tokens or self._spelling.byte_fallback == ("ByteFallback" in kinds),
            "byte fallback in only one of the model and the decoder",
        )
        return rules_of(None if file.get("decoder") is None else steps(file["decoder"]))

    @cached_property
    def table(self) -> Table | None:
        return as_table(self._pipeline)

    @property
    def memory_bytes(self) -> int:
        pipeline, held = self._pipeline, _PARSED_BYTES_PER_TOKEN * self.size
        if isinstance(pipeline, StoredPipeline):
            held = len(pipeline.document)
        if plain_preparation(pipeline.outline):  # its table is built when first asked for
            held += (BYTES_PER_TOKEN + BYTES_PER_MERGE) * self.size
        return super().memory_bytes + held

    def unreachable_ids(self) -> list[int]:
        if self.mode not in ("word", "wordpiece") or self._spelling.byte_level:
            return super().unreachable_ids()
        splitter = self._splitter(self._pipeline.outline, [], reads_bytes=False)
        return [
            token
            for token in range(self.size)
            if token not in self._added_ids and token != self.unknown_id
            if (spelling := self._tokens.spelling(token)) is not None
            for stem in [self._spelling.split_affixes(spelling)[1]]
            if not any(stem in piece for piece, *_ in splitter.pieces(stem, False))
        ]


def _number_added_tokens(
    entries: Sequence[Json], model_ids: Mapping[str, int | None], model_size: int
) -> list[tuple[int, Json]]:
    """`tokenizers` disregards the saved ids: it takes the model's, or counts on from its size."""
    numbered, next_id = [], model_size
    for entry in entries:
        if (token := model_ids[entry["content"]]) is None:
            token, next_id = next_id, next_id + 1
        numbered.append((token, entry))
    ids, texts = {token for token, _ in numbered}, {entry["content"] for entry in entries}
    require(len(ids) == len(texts) == len(entries), "two added tokens with one id or one text")
    return numbered
