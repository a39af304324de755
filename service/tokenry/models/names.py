"""The one table from a published model's name to its maker and its vocabulary family."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tiktoken.model import encoding_name_for_model

from tokenry.contract.models import MAX_MODEL_NAME
from tokenry.models import published_templates as templates
from tokenry.models.families import FAMILIES, Family
from tokenry.models.published_templates import PublishedTemplate


class Identity(NamedTuple):
    name: str  # in lower case, without a gateway's prefix
    provider: str  # the maker, by its id in genai-prices where it has one
    family: Family
    version: tuple[int, int] = (0, 0)  # of GPT, Claude and Gemini: (4, 5) for Claude Sonnet 4.5
    # Whether nothing published says that it has this family, which is only its maker's nearest.
    is_assumed: bool = False
    template: PublishedTemplate | None = None  # of an open model

    @property
    def is_open(self) -> bool:
        return self.template is not None

    @property
    def takes_chats(self) -> bool:
        is_old = self.family.name in ("r50k_base", "p50k_base")
        return not (is_old or re.search("embed|davinci|babbage|-instruct", self.name))


# A gateway's prefix ends in "/" or ":", or is Bedrock's region and maker, or is Databricks' own.
_GATEWAY_PREFIX = re.compile(
    r"^(?:.*/)?(?:(?!ft:)[a-z_-]+:(?=[a-z]+[-.\d]))?"
    r"(?:(?:[a-z-]+\.)?(?:anthropic|openai|google|meta|mistral|qwen)\.|[a-z]+\.(?=deepseek\.))?"
    r"(?:databricks-)?"
)
_VERSION = r"(\d{1,2})(?:[.-](\d{1,2}))?(?![\db])"
_CLAUDE = re.compile(rf"claude-(?:[a-z]+-)?{_VERSION}")
_GEMINI = re.compile(r"gemini-(?:[a-z]+-)?(\d)(?:[.-](\d))?(?!\d)|gemini-[a-z-]+-latest")
_GPT = re.compile(r"(?:ft:|chat)?gpt-(\d)(?:\.?(\d))?(?![\db])")
_OTHER_OPENAI = re.compile(r"(?:ft:)?(?:o\d(?:-|$)|codex-mini|computer-use|gpt-chat-latest)")
# tiktoken's other encodings differ from these only in special tokens.
_SAME_RANKS = {"gpt2": "r50k_base", "p50k_edit": "p50k_base", "o200k_harmony": "o200k_base"}

# DeepSeek's own architecture, and not a smaller model that was distilled from it.
_DEEPSEEK = r"deepseek[.-](?!.*(?:distill|qwen|:(?:latest|(?!671)[\d.]+b)))"
# By a pattern for the start of the name, of which the first holds: the maker, the family and the
# template. A name that moves from one model to the next, such as mistral-small-latest, is left out.
_OPEN_MODELS = {
    r"gpt-oss": ("openai", "o200k_base", templates.GPT_OSS),
    r"gemma-?3n?(?![.\db])": ("google", "gemma3", templates.GEMMA_3),
    r"(?:meta-)?llama-?v?3[.p-][1-3](?![\db])": ("meta", "llama3", templates.LLAMA_3_1),
    r"(?:meta-)?llama-?v?3(?![\db])": ("meta", "llama3", templates.LLAMA_3),
    r"qwen-?3-coder(?:$|:|-next|-[\d.]+b)": ("qwen", "qwen3", templates.QWEN_3_CODER),
    r"qwen-?3-vl-[\d.]+b": ("qwen", "qwen3", templates.QWEN_3_VL),
    r"qwen-?3-(?:next-[\d.]+b|[\d.]+b.*2507)": ("qwen", "qwen3", templates.QWEN_3_2507),
    r"qwen-?3(?:$|:|-[\d.]+b)": ("qwen", "qwen3", templates.QWEN_3),
    r"deepseek-r1(?::(?:1\.5|7|14|32)b|-distill-qwen)": ("deepseek", "qwen3", templates.R1_QWEN),
    rf"{_DEEPSEEK}r1": ("deepseek", "deepseek_v3", templates.DEEPSEEK_R1),
    rf"{_DEEPSEEK}(?:v3[.p]\d|chat|reasoner)": ("deepseek", "deepseek_v3", templates.DEEPSEEK_V3_1),
    rf"{_DEEPSEEK}v3": ("deepseek", "deepseek_v3", templates.DEEPSEEK_V3),
    r"mistral-7b(?:-instruct)?-v0[.:][12]": ("mistral", "mistral_v1", templates.MISTRAL_V1),
    r"(?:open-)?mixtral-8x7b": ("mistral", "mistral_v1", templates.MISTRAL_V1),
    r"mistral-embed|mistral-medium-2312": ("mistral", "mistral_v1", templates.MISTRAL_V1),
    r"(?:open-)?mistral-nemo|ministral-|pixtral-12b": ("mistral", "tekken", templates.MISTRAL_NEMO),
    r"devstral|magistral|mistral-large-(?:3|2512)": ("mistral", "tekken", templates.MISTRAL_SMALL),
    r"mistral-small-(?:24b|3|4|2[56]\d\d)": ("mistral", "tekken", templates.MISTRAL_SMALL),
}


def identify_model(name: str) -> Identity | None:
    """Return the model that a name stands for, in any gateway's spelling, or None.

    >>> identify_model("us.anthropic.claude-sonnet-4-5-20250929-v1:0").family.name
    'claude3'
    """
    if len(name) > MAX_MODEL_NAME:
        return None
    bare = makers_name(name)
    return next(filter(None, (identify(bare) for identify in _IDENTIFIERS)), None)


def makers_name(name: str) -> str:
    """Return a name in lower case, without a gateway's prefix."""
    return _GATEWAY_PREFIX.sub("", name.strip().lower())


def _open_model(name: str) -> Identity | None:
    for pattern, (provider, family, template) in _OPEN_MODELS.items():
        if re.match(pattern, name):
            return Identity(name, provider, FAMILIES[family], template=template)
    return None


def _claude(name: str) -> Identity | None:
    if not (match := _CLAUDE.match(name)) or (version := _version(match)) < (3, 0):
        return None
    family = FAMILIES["claude3" if version < (4, 7) else "claude4_7"]
    return Identity(name, "anthropic", family, version, is_assumed=version > (5, 0))


def _gemini(name: str) -> Identity | None:
    """Google's own SDK counts 2.0 to 3.0 with Gemma 3's vocabulary."""
    if not (match := _GEMINI.match(name)):
        return None
    version = _version(match) if match[1] else (9, 9)
    is_assumed = not (2, 0) <= version <= (3, 0)
    return Identity(name, "google", FAMILIES["gemma3"], version, is_assumed)


def _openai(name: str) -> Identity | None:
    match = _GPT.match(name)
    version = _version(match) if match else (0, 0)
    try:
        encoding = encoding_name_for_model(name if name.startswith("ft:") else name.split(":")[0])
    except KeyError:
        if version < (4, 0) and not _OTHER_OPENAI.match(name):
            return None
        return Identity(name, "openai", FAMILIES["o200k_base"], version, is_assumed=True)
    if version >= (4, 1):  # tiktoken takes ft:gpt-4.1 for a gpt-4
        encoding = "o200k_base"
    family = FAMILIES.get(_SAME_RANKS.get(encoding, encoding))
    return Identity(name, "openai", family, version) if family else None


def _version(match: re.Match[str]) -> tuple[int, int]:
    return int(match[1]), int(match[2] or 0)


_IDENTIFIERS: tuple[Callable[[str], Identity | None], ...] = (
    _open_model,
    _claude,
    _gemini,
    _openai,
)
