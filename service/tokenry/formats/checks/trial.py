"""Loading an imported vocabulary, after the checks that make it safe to store.

`tokenizers` can be made to overflow its stack, allocate without end or loop, and none of these can
be caught. The trial provokes them while the import still runs in its child process. A file that
grows only some rare text is found by reading its steps: see `_growth`.
"""

import re
from base64 import b64decode
from collections.abc import Sequence
from itertools import product

from tokenry.errors import InvalidInput
from tokenry.formats.checks.probe import PROBES
from tokenry.formats.common.refusals import BadFile, bad_file, check_id
from tokenry.formats.common.sentencepiece_models import check_model
from tokenry.isolation.child import time_limit
from tokenry.tokenizer.engines.huggingface.library import load_library
from tokenry.tokenizer.engines.interface import NoToken, Tokenizer
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json, merge_pairs, model_ids, model_type, steps
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of

PROBE_SECONDS = 20
MAX_GROWTH = 100
_OPTIONAL = re.compile(r"[*?|^$]|\{0*[,}]|\\[bBAzZGK]|\(\)")
_STAGES = ("normalizer", "pre_tokenizer", "post_processor")


def load_checked(name: str, vocabulary: Vocabulary, max_id: int) -> Tokenizer:
    """Load the vocabulary of the file `name`, and try it on the probe texts."""
    try:
        if vocabulary.library == "tokenizers":
            tokenizer = _load_pipeline(name, vocabulary, file_of(vocabulary).whole(), max_id)
        else:
            if vocabulary.library == "sentencepiece":
                check_model(name, vocabulary)
                _refuse_growth(name, _growth(vocabulary.normalizers))
            tokenizer = load_tokenizer(vocabulary)
        check_id(name, tokenizer.size - 1, max_id)
        if tokenizer.unknown_id is not None:
            # Each character of a text can become one unknown token.
            growth = len(tokenizer.token_text(tokenizer.unknown_id))
            _refuse_growth(name, growth, cause="an unknown token")
        with time_limit(PROBE_SECONDS):
            _exercise(tokenizer)
    except BadFile:
        raise
    except InvalidInput as error:
        raise bad_file("invalid_vocabulary", name, f"does not work. {error.detail}") from None
    return tokenizer


def _load_pipeline(name: str, vocabulary: Vocabulary, file: Json, max_id: int) -> Tokenizer:
    _check_ids(name, file, max_id)
    encoding = [step for stage in _STAGES for step in steps(file.get(stage))]
    _refuse_growth(name, max(_growth(encoding), _growth(steps(file.get("decoder")))))
    try:
        # Whichever engine runs it, the file must be one that `tokenizers` loads.
        load_library(_without_bpe_lists(file), parse_special=False)
        return load_tokenizer(vocabulary)
    except InvalidInput:
        _check_merges(name, file["model"])
        raise


def _without_bpe_lists(file: Json) -> Json:
    """The library takes seconds to build a large BPE's lists, and either engine checks those."""
    model = file["model"]
    is_plain_bpe = (
        model_type(model) == "BPE"
        and not model.get("continuing_subword_prefix")
        and isinstance(model["vocab"], dict)
        and set(map(type, model["merges"])) <= {list}
    )
    return {**file, "model": {**model, "vocab": {}, "merges": []}} if is_plain_bpe else file


def _check_ids(name: str, file: Json, max_id: int) -> None:
    if not (vocab := model_ids(file["model"])):
        raise bad_file("invalid_vocabulary", name, "has no tokens.")
    ids = [*vocab.values(), *(added["id"] for added in file.get("added_tokens", ()))]
    for token in (min(ids), max(ids)) if set(map(type, ids)) == {int} else ids:
        check_id(name, token, max_id)


def _check_merges(name: str, model: Json) -> None:
    """Name the commonest reason why a file does not load, better than the library does."""
    ids, skipped = model_ids(model), len(model.get("continuing_subword_prefix") or "")
    merges = merge_pairs(model) if model_type(model) == "BPE" else ()
    for rank, merge in enumerate(merges, 1):
        left, right = merge[:]  # raises unless it is a list of two
        for spelling in (left, right, left + right[skipped:]):
            if spelling not in ids:
                reason = f"has a merge of a missing token: merge {rank} needs {spelling!r:.40}."
                raise bad_file("merge_of_missing_token", name, reason)


def _refuse_growth(name: str, growth: float, cause: str = "steps") -> None:
    if growth > MAX_GROWTH:
        reason = f"has {cause} that can make a text more than {MAX_GROWTH} times as long."
        raise bad_file("unsafe_vocabulary", name, reason)


def _growth(pipeline: Sequence[Json]) -> float:
    """A bound on how many times longer a text gets, apart from Unicode's own normal forms."""
    growth = 1.0
    written: set[str] | None = set()  # by the steps so far; None for anything at all
    for step in pipeline:
        literal = step.get("pattern", {}).get("String") if "content" in step else None
        factor = _step_growth(step, literal)
        if literal and written is not None:
            # A replacement multiplies earlier growth only if it can match what was written.
            growth = max(growth, factor) if written.isdisjoint(literal) else growth * factor
            written |= set(step["content"])
        else:
            growth *= factor
            written = None if growth > 1 else written
    return growth


def _step_growth(step: Json, literal: str | None) -> float:
    if "pattern" in step and "content" in step:
        length = len(step["content"])
        return (
            max(1, length / len(literal)) if literal else max(1, length) + _can_match_nothing(step)
        )
    if charsmap := step.get("precompiled_charsmap"):
        return _charsmap_growth(b64decode(charsmap))
    if step.get("type") == "ByteLevel":
        return 2
    if "single" in step:
        return max(1, sum("Sequence" in item for item in step["single"]))
    return len(step.get("prepend", "")) + 1


def _charsmap_growth(charsmap: bytes) -> int:
    """The map is a trie's size, the trie, and then the replacements, each ended by a zero byte."""
    replacements = charsmap[4 + int.from_bytes(charsmap[:4], "little") :].decode().split("\0")
    return max(1, *map(len, replacements))


def _can_match_nothing(step: Json) -> bool:
    """Whether the pattern might match an empty string, and so insert text between characters."""
    pattern: str = step["pattern"].get("Regex", "")
    return not pattern or bool(_OPTIONAL.search(pattern))


def _exercise(tokenizer: Tokenizer) -> None:
    for text, parse_special in product(PROBES, (False, True)):
        try:
            spans = tokenizer.encode_spans(text, parse_special=parse_special, add_special=True)
            tokenizer.trace(text, parse_special=parse_special)
        except NoToken:
            continue
        tokenizer.decode(spans.ids)
