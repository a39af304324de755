"""A tokenizer.json's normalizer and pre-tokenizer, as the kernel's steps.

Each function raises `_kernel.Unsupported`, naming the step, for one that the kernel cannot run.
"""

from base64 import b64decode
from collections.abc import Iterator, Sequence

from tokenry import _kernel
from tokenry._kernel import Behavior, CharacterMap, Form, NormalizerStep, Rewrite, SplitStep
from tokenry.tokenizer.vocabulary.definition import SPLIT_PATTERNS
from tokenry.tokenizer.vocabulary.pipeline import Json

_SPLIT_OF_PATTERN = {pattern: name for name, pattern in SPLIT_PATTERNS.items() if name != "none"}
DEEPSEEK_PATTERNS = (
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"
    "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
)
_DEEPSEEK_STEPS = [
    {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    for pattern in DEEPSEEK_PATTERNS
]
_CHARACTER_MAPS = {
    "Lowercase": CharacterMap.lowercase,
    "StripAccents": CharacterMap.strip_accents,
    "Nmt": CharacterMap.nmt,
}
_SPACE_SPLITS = _kernel.SpaceSplit.__members__


def require(condition: object, otherwise_unsupported: str) -> None:
    if not condition:
        raise _kernel.Unsupported(otherwise_unsupported)


def normalizer_steps(step: Json) -> Iterator[NormalizerStep]:
    match step:
        case {"type": "NFC" | "NFD" | "NFKC" | "NFKD" as form}:
            yield _kernel.normal_form(Form[form.lower()])
        case {"type": str(kind)} if kind in _CHARACTER_MAPS:
            yield _kernel.map_characters(_CHARACTER_MAPS[kind])
        case {"type": "BertNormalizer"}:
            yield from _bert_steps(step)
        case {"type": "Strip"}:
            yield _kernel.strip(step["strip_left"], step["strip_right"])
        case {"type": "Prepend", "prepend": str(prefix)} if prefix:
            yield _kernel.prepend(prefix, False)
        case {"type": "Replace", "pattern": {"String": str(text)}} if len(text) == 1:
            yield _kernel.replace_character(ord(text), step["content"])
        case {"type": "Replace"}:
            yield _kernel.replace_pattern(_checked_pattern(step["pattern"]), step["content"])
        case {"type": "Precompiled", "precompiled_charsmap": str(charsmap)} if charsmap:
            yield _kernel.precompiled(b64decode(charsmap))
        case _:
            raise _kernel.Unsupported(f"the normalizer {step.get('type')!s:.40}")


def _bert_steps(step: Json) -> Iterator[NormalizerStep]:
    if step["clean_text"]:
        yield _kernel.map_characters(CharacterMap.bert_clean)
    if step["handle_chinese_chars"]:
        yield _kernel.map_characters(CharacterMap.bert_chinese)
    if step["lowercase"] if step.get("strip_accents") is None else step["strip_accents"]:
        yield _kernel.normal_form(Form.nfd)
        yield _kernel.map_characters(CharacterMap.bert_accents)
    if step["lowercase"]:
        yield _kernel.map_characters(CharacterMap.lowercase)


def pre_tokenizer_steps(steps: Sequence[Json], *, reads_bytes: bool) -> list[SplitStep | Rewrite]:
    """If the model `reads_bytes`, a ByteLevel step need not spell them as letters."""
    if list(steps[:3]) == _DEEPSEEK_STEPS:
        return [_built_in("deepseek"), *pre_tokenizer_steps(steps[3:], reads_bytes=reads_bytes)]
    return [each for step in steps for each in _pre_tokenizer_step(step, reads_bytes)]


def _pre_tokenizer_step(step: Json, reads_bytes: bool) -> Iterator[SplitStep | Rewrite]:
    match step:
        case {"type": "Split"}:
            yield from _split_steps(step)
        case {"type": "ByteLevel"}:
            if step["add_prefix_space"]:
                yield _rewrite([_kernel.prepend(" ", True)])
            if step.get("use_regex", True):
                yield _built_in("gpt2")
            if not reads_bytes:
                yield _rewrite([_kernel.map_characters(CharacterMap.byte_letters)])
        case {"type": "Metaspace"}:
            yield from _metaspace_steps(step)
        case {"type": str(kind)} if kind in _SPACE_SPLITS:
            yield _kernel.space_split(_SPACE_SPLITS[kind], _kernel.Vectors.avx512)
        case {"type": "Digits"}:
            pattern = r"\p{_Numeric}" if step["individual_digits"] else r"\p{_Numeric}+"
            yield _kernel.pattern_split(pattern, Behavior.Isolated, False)
        case {"type": "Punctuation"}:
            behavior = Behavior[step.get("behavior", "Isolated")]
            yield _kernel.pattern_split(r"\p{_Punctuation}", behavior, False)
        case {"type": "CharDelimiterSplit"}:
            yield _kernel.pattern_split(_escaped(step["delimiter"]), Behavior.Removed, False)
        case _:
            raise _kernel.Unsupported(f"the pre-tokenizer {step.get('type')!s:.40}")


def makes_words(step: Json) -> bool:
    """Whether the step leaves pieces about as short as words, which are worth caching."""
    if step["type"] == "Metaspace":
        return step.get("split") is not False
    return step["type"] in (*_SPACE_SPLITS, "ByteLevel") or "Regex" in step.get("pattern", ())


def _split_steps(step: Json) -> Iterator[SplitStep]:
    behavior, invert, source = Behavior[step["behavior"]], step["invert"], step["pattern"]
    # A built-in pattern leaves no gaps, so keeping only its matches is the same as isolating them.
    isolates = behavior is Behavior.Isolated or (behavior is Behavior.Removed and invert)
    if isolates and (name := _SPLIT_OF_PATTERN.get(source.get("Regex"))):
        yield _built_in(name)
    else:
        yield _kernel.pattern_split(_checked_pattern(source), behavior, invert)


def _metaspace_steps(step: Json) -> Iterator[SplitStep | Rewrite]:
    mark, scheme = step["replacement"], step.get("prepend_scheme", "always")
    prefix = [] if scheme == "never" else [_kernel.prepend(mark, True)]
    yield _rewrite([_kernel.replace_character(ord(" "), mark), *prefix], scheme == "first")
    if step.get("split") is not False:
        yield _kernel.mark_split(ord(mark))


def _built_in(name: str) -> SplitStep:
    return _kernel.built_in_split(_kernel.Split[name], _kernel.Vectors.avx512)


def _rewrite(steps: Sequence[NormalizerStep], prefixes_only_start: bool = False) -> Rewrite:
    return Rewrite(_kernel.Normalizer(steps), prefixes_only_start)


def pattern_completions(source: Json) -> list[str]:
    """Texts that finish each kind of unfinished match. The built-in patterns need none."""
    pattern = _checked_pattern(source)
    is_built_in = pattern in _SPLIT_OF_PATTERN or pattern in DEEPSEEK_PATTERNS
    return [] if is_built_in else _kernel.pattern_completions(pattern)


def _checked_pattern(source: Json) -> str:
    pattern: str = _escaped(source["String"]) if "String" in source else source["Regex"]
    require("{_" not in pattern and "{^_" not in pattern, "a pattern with an unknown property")
    return pattern


def _escaped(text: str) -> str:
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)
