"""Reading the parts of a tokenizer.json, in each of the spellings that `tokenizers` has saved."""

from collections.abc import Mapping
from typing import Any

Json = Mapping[str, Any]

# What reading a file raises if a field is missing or has the wrong type.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, RecursionError)

_MODES = {"BPE": "char_bpe", "WordLevel": "word", "WordPiece": "wordpiece", "Unigram": "unigram"}

_SEQUENCE_KEYS = ("normalizers", "pretokenizers", "processors", "decoders")


def steps(stage: Json | None) -> list[Json]:
    """A normalizer, pre-tokenizer, post-processor or decoder as a flat list."""
    if stage is None:
        return []
    for key in _SEQUENCE_KEYS:
        if stage.get("type", "Sequence") == "Sequence" and key in stage:
            return [step for inner in stage[key] for step in steps(inner)]
    return [stage]


def step_types(stage: Json | None) -> list[str | None]:
    return [step.get("type") for step in steps(stage)]


def model_type(model: Json) -> str:
    """Older files, GPT-2's and BERT's among them, leave the type to be told from the fields."""
    if "type" in model:
        return str(model["type"])
    if "merges" in model:
        return "BPE"
    if isinstance(model["vocab"], list):
        return "Unigram"
    return "WordPiece" if "max_input_chars_per_word" in model else "WordLevel"


def mode_of(model: Json, *, byte_level: bool) -> str:
    kind = model_type(model)
    return "byte_bpe" if kind == "BPE" and byte_level else _MODES[kind]


def model_ids(model: Json) -> Mapping[str, int]:
    vocab: Mapping[str, int] | list[Any] = model["vocab"]
    if isinstance(vocab, list):
        return {spelling: token for token, (spelling, _score) in enumerate(vocab)}
    return vocab


def spellings_by_id(model: Json) -> dict[int, str]:
    vocab: Mapping[str, int] | list[Any] = model["vocab"]
    if isinstance(vocab, list):
        return {token: spelling for token, (spelling, _score) in enumerate(vocab)}
    return {token: spelling for spelling, token in sorted(vocab.items())}


def merge_pairs(model: Json) -> list[list[str]]:
    """The merges as pairs, whether they were saved as `["a", "b"]` or as `"a b"`."""
    return [
        merge.split(" ") if isinstance(merge, str) else merge
        for merge in model.get("merges", ())
        if not (isinstance(merge, str) and merge.startswith("#version"))
    ]


class UnusualTemplate(ValueError):
    """A post-processor that does more than put ids before and after a text."""


def template_ids(post_processor: Json | None) -> tuple[list[int], list[int]]:
    """The ids that go before and after a text. A ByteLevel step only trims offsets."""
    match [step for step in steps(post_processor) if step["type"] != "ByteLevel"]:
        case []:
            return [], []
        case [{"type": "RobertaProcessing" | "BertProcessing"} as template]:
            return [template["cls"][1]], [template["sep"][1]]
        case [{"type": "TemplateProcessing"} as template]:
            texts = [item["Sequence"]["id"] for item in template["single"] if "Sequence" in item]
            if texts == ["A"]:
                sides: list[list[int]] = [[]]
                for item in template["single"]:
                    if "Sequence" in item:
                        sides.append([])
                    else:
                        sides[-1] += template["special_tokens"][item["SpecialToken"]["id"]]["ids"]
                return sides[0], sides[1]
    raise UnusualTemplate("a post-processor that does more than add ids around the text")


def canonical(tokenizer_json: Json) -> dict[str, Any]:
    """Without what would cut, pad or randomize the ids, and with the merges in one spelling."""
    model = dict(tokenizer_json["model"])
    if model_type(model) == "BPE":
        model |= {"merges": merge_pairs(model), "dropout": None}
    return {**tokenizer_json, "truncation": None, "padding": None, "model": model}
