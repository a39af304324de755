"""The built-in parallel corpus: a file for each language, a sentence a line.

Every sentence and translation is model-written, and no speaker has reviewed them.
"""

from collections.abc import Mapping, Sequence
from importlib.resources import files

from tokenry.errors import Notice

STARTER = "starter"
STARTER_NOTICE = Notice(
    "starter_corpus",
    "These premiums come from `starter`, a small model-written corpus. Your own translations are "
    "the better source: send them as `translations`, or upload them as a parallel `corpus`.",
)


def starter_corpus() -> Mapping[str, Sequence[str]]:
    """English first, then the other languages by tag."""
    texts = {
        file.name.removesuffix(".txt"): file.read_text(encoding="utf-8").splitlines()
        for file in files(__name__).iterdir()
        if file.name.endswith(".txt")
    }
    return {"en": texts["en"], **dict(sorted(texts.items()))}
