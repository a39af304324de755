"""A vocabulary that is stored as a tokenizer.json: an import, or one that no table can describe."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import product
from string import hexdigits
from typing import Any

from tokenry import _kernel
from tokenry.formats.common import steps as parts
from tokenry.tokenizer.engines.native.steps import (
    added_matches,
    makes_words,
    normalizer_steps,
    pre_tokenizer_steps,
)
from tokenry.tokenizer.engines.native.tokenizer import NativeTokenizer
from tokenry.tokenizer.vocabulary.definition import (
    UNKNOWN_BYTES,
    UNKNOWN_TEXT,
    AddedToken,
    Pipeline,
    Preparation,
)
from tokenry.tokenizer.vocabulary.pipeline import (
    Json,
    mode_of,
    model_type,
    step_types,
    steps,
    template_ids,
)
from tokenry.tokenizer.vocabulary.spelling import Spelling, read_bytes, spell_bytes
from tokenry.training.forms.draft import (
    Draft,
    Form,
    spelled_like_a_token,
    unsuitable_base,
)
from tokenry.training.splits import is_superword_split, superword_patterns

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
# The ByteFallback decoder reads all of these as bytes.
_READ_AS_BYTES = [f"<0x{high}{low}>".encode() for high, low in product(hexdigits + "+", hexdigits)]
_SPLITS = ("Split", "Digits", "Punctuation", "ByteLevel")  # the steps that drop and add no text


class PipelineForm(Form):
    def __init__(self, outline: Json, mode: str | None = None) -> None:
        spelling = Spelling(outline)
        self._outline, self._byte_level = outline, spelling.byte_level
        self.mode = mode or mode_of(outline["model"], byte_level=spelling.byte_level)
        self.byte_fallback = spelling.byte_fallback and not spelling.byte_level
        self.space_mark = spelling.space_mark
        self._steps = steps(outline.get("pre_tokenizer"))
        self.has_superwords = any(map(is_superword_split, self._steps))
        kinds = [step["type"] for step in self._steps]
        if self._byte_level and (kinds.count("ByteLevel"), kinds[-1:]) != (1, ["ByteLevel"]):
            raise unsuitable_base("its ByteLevel step is not the last of its pre-tokenizer")

    def text_options(self) -> dict[str, object]:
        kinds = step_types(self._outline.get("normalizer"))
        form = next((kind.lower() for kind in ("NFC", "NFKC") if kind in kinds), "none")
        return {"normalize": form, "lowercase": "Lowercase" in kinds}

    def read(self, tokenizer: NativeTokenizer) -> Draft:
        pipeline = tokenizer.vocabulary.definition
        assert isinstance(pipeline, Pipeline)
        listed = _kernel.read_tokens(pipeline.list_as_json("vocab"))
        byte_tokens = set(BYTE_TOKENS if self.byte_fallback else ())
        tokens: list[bytes | None] = [None] * listed.size
        unmergeable = {}
        for token in range(listed.size):
            if (spelling := listed.spelling(token)) is None:
                continue
            data = self._read_token(spelling)
            if data and token != tokenizer.unknown_id and spelling not in byte_tokens:
                tokens[token] = data
            else:
                unmergeable[token] = spelling
        return Draft(
            tokens,
            tokenizer.merges(),
            tokenizer.added_tokens,
            unmergeable,
            tokenizer.unknown_id,
            prefix_ids=tokenizer.parts.prefix_ids,
            suffix_ids=tokenizer.parts.suffix_ids,
        )

    def write(self, draft: Draft) -> Pipeline:
        file = dict(self._outline)
        model = file["model"] = dict(file["model"])
        spell = spell_bytes if self._byte_level else bytes.decode
        spellings = {token: spell(data) for token, data in enumerate(draft.tokens) if data}
        added = {token.id: token.text for token in draft.added_tokens}
        others = [*spellings.values(), *added.values()]
        spellings |= draft.unmergeable
        if draft.unknown_id is not None and _decodes_unknown(file):
            spellings[draft.unknown_id] = _spell_unknown(file, others)

        # `tokenizers` numbers added tokens on from the model's size, unless the model has them.
        are_numbered_on = max(spellings) < len(spellings) and len(spellings | added) == draft.size
        listed = spellings if are_numbered_on else spellings | added
        model["vocab"] = {listed[token]: token for token in sorted(listed)}
        own_ids = {spelling: token for token, spelling in spellings.items()}
        for token, text in added.items():
            if own_ids.get(text, token) != token:
                raise spelled_like_a_token(text)
        if model_type(model) == "BPE":
            model["merges"] = [[listed[left], listed[right]] for left, right, _ in draft.merges]
        entries = {entry["content"]: entry for entry in file.get("added_tokens", ())}
        file["added_tokens"] = [
            {**entries.get(token.text, parts.added_token(token)), "id": token.id}
            for token in sorted(draft.added_tokens)
        ]
        file["post_processor"] = _post_processor(file, draft, spellings | added)
        return Pipeline(file)

    def splitter(self, new_special_tokens: Sequence[str]) -> _kernel.Splitter:
        new = [parts.added_token(AddedToken(0, text)) for text in new_special_tokens]
        entries = [(0, e) for e in (*self._outline.get("added_tokens", ()), *new) if e["content"]]
        normalizer = _kernel.Normalizer(
            [s for step in steps(self._outline.get("normalizer")) for s in normalizer_steps(step)]
        )
        return _kernel.Splitter(
            added_matches([each for each in entries if not each[1]["normalized"]], None),
            normalizer,
            added_matches([each for each in entries if each[1]["normalized"]], normalizer),
            pre_tokenizer_steps(self._steps, reads_bytes=True),
        )

    def with_superwords(self) -> Form:
        if self.has_superwords:
            return self
        if self.space_mark != " ":
            kept = [_without_split(step) for step in self._steps if step["type"] == "Metaspace"]
            if not any(map(makes_words, self._steps)):
                kept = self._steps
            elif len(kept) < len(self._steps):
                raise unsuitable_base("superwords cannot replace its pre-tokenizer")
        elif all(step["type"] in _SPLITS and _keeps_text(step) for step in self._steps):
            kept = [*map(parts.split, superword_patterns(self.splitter([])))]
            kept += [parts.byte_level()] if self._byte_level else []
        else:
            raise unsuitable_base(
                "its pre-tokenizer adds or drops spaces, so superwords cannot replace it"
            )
        model = {**self._outline["model"], "ignore_merges": False}
        pre_tokenizer = parts.sequence("pretokenizers", list(map(dict, kept)))
        return PipelineForm({**self._outline, "pre_tokenizer": pre_tokenizer, "model": model})

    def reserved_tokens(self, draft: Draft, added_texts: Sequence[str]) -> list[bytes]:
        spellings = [*added_texts, *self._fixed_spellings(draft)]
        return [
            *super().reserved_tokens(draft, added_texts),
            *filter(None, map(self._read_token, spellings)),
            *(_READ_AS_BYTES if self.byte_fallback else ()),
        ]

    def spelled_like_tokens(self, special_tokens: Sequence[str], draft: Draft) -> list[str]:
        taken = {*draft.tokens, *self.reserved_tokens(draft, [])}
        return [
            text
            for text in special_tokens
            if (data := self._read_token(text)) and (len(text) == 1 or data in taken)
        ]

    def _fixed_spellings(self, draft: Draft) -> list[str]:
        respelled = draft.unknown_id if _decodes_unknown(self._outline) else None
        return [text for token, text in draft.unmergeable.items() if token != respelled]

    def _read_token(self, spelling: str) -> bytes | None:
        return read_bytes(spelling) if self._byte_level else spelling.encode()


def new_pipeline(
    mode: str,
    preparation: Preparation,
    patterns: Sequence[str],
    *,
    byte_fallback: bool = False,
    added: Sequence[AddedToken] = (),
) -> PipelineForm:
    """Return a form that cuts text by `patterns`. Digests rest on what it writes."""
    normalizers = [preparation.normalize.upper()] if preparation.normalize != "none" else []
    normalizers += ["Lowercase"] if preparation.lowercase else []
    splits = list(map(parts.split, patterns))
    decoder: parts.Part | None
    if mode == "byte_bpe":
        model, decoder = parts.bpe({}, []), parts.byte_level()
        splits.append(parts.byte_level())
    else:
        model = parts.bpe({}, [], unk_token=UNKNOWN_TEXT, byte_fallback=byte_fallback)
        if mode == "word":
            model = {"type": "WordLevel", "vocab": {}, "unk_token": UNKNOWN_TEXT}
        fallback = [{"type": "ByteFallback"}] if byte_fallback else []
        decoder = parts.sequence(
            "decoders", [_unknown_step(UNKNOWN_TEXT), *fallback, {"type": "Fuse"}]
        )
    outline = parts.tokenizer_json(
        model,
        [parts.added_token(token) for token in added],
        normalizer=parts.sequence("normalizers", [{"type": kind} for kind in normalizers]),
        pre_tokenizer=parts.sequence("pretokenizers", splits),
        decoder=decoder,
    )
    return PipelineForm(outline, mode)


def _keeps_text(step: Json) -> bool:
    return step.get("behavior") != "Removed" and not step.get("add_prefix_space")


def _without_split(metaspace: Json) -> Json:
    return {**metaspace, "split": False}


def _unknown_step(spelling: str) -> parts.Part:
    return parts.replace(spelling, UNKNOWN_BYTES.decode())


def _decodes_unknown(file: Json) -> bool:
    """Whether the decoder starts by replacing the unknown token, as `new_pipeline`'s does."""
    return steps(file.get("decoder"))[:1] == [_unknown_step(file["model"].get("unk_token"))]


def _spell_unknown(file: dict[str, Any], others: Sequence[str]) -> str:
    """Respell the unknown token until no other token holds it, or the decoder would damage that."""
    spelling, joined = UNKNOWN_TEXT, "\n".join(others)
    while spelling in joined:
        spelling = f"<{spelling}>"
    file["model"]["unk_token"] = spelling
    later_steps = list(map(dict, steps(file["decoder"])[1:]))
    file["decoder"] = parts.sequence("decoders", [_unknown_step(spelling), *later_steps])
    return spelling


def _post_processor(file: Json, draft: Draft, spellings: Mapping[int, str]) -> Json | None:
    """Renumber the file's own, which keeps its template for pairs, or else write a new one."""
    own: Json | None = deepcopy(file.get("post_processor"))
    ids = {spelling: token for token, spelling in spellings.items()}
    entries: list[Any] = steps(own)
    for step in entries:
        for entry in step.get("special_tokens", {}).values():
            entry["ids"] = [ids.get(spelling) for spelling in entry["tokens"]]
        for role in {"cls", "sep"} & step.keys():
            step[role] = [step[role][0], ids.get(step[role][0])]
    named = [entry["ids"] for step in entries for entry in step.get("special_tokens", {}).values()]
    sides = (list(draft.prefix_ids), list(draft.suffix_ids))
    if template_ids(own) == sides and not any(None in each for each in named):
        return own
    template = parts.template(*([AddedToken(t, spellings[t]) for t in side] for side in sides))
    kept = [step for step in entries if step["type"] == "ByteLevel"]
    return parts.sequence("processors", [*kept, template] if template else kept)
