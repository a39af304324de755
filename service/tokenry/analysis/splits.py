"""Names the steps by which a vocabulary splits text into pieces."""

from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.plain import DIGIT, NAME_OF_PATTERN

_NAMES = NAME_OF_PATTERN | {DIGIT: "digits"}


def split_steps(vocabulary: Vocabulary) -> list[str]:
    """Each step is a split's name, `digits`, a pattern, or a pre-tokenizer's type."""
    names = map(_name_of, vocabulary.pre_tokenizers)
    return [name for name in names if name != "none"] or ["none"]


def _name_of(step: Json) -> str:
    if step["type"] == "Split":
        [pattern] = step["pattern"].values()
        return str(_NAMES.get(pattern, pattern))
    if step["type"] == "ByteLevel":
        return "gpt2" if step.get("use_regex", True) else "none"
    if step["type"] == "Metaspace" and not step.get("split", True):
        return "none"
    return str(step["type"])
