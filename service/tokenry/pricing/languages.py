"""Languages are stored as people wrote them, and compared as BCP 47 tags."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from langcodes import Language, tag_distance, tag_is_valid
from langcodes.data_dicts import MACROLANGUAGES
from language_data.names import load_trie, normalize_name
from language_data.util import data_filename

from tokenry.errors import InvalidInput

MAX_LABEL_LENGTH = 64
_MOST_LISTED = 40

# Valid tags that, as a column's name or a part of a file's, nearly always mean something else.
_NOT_LANGUAGES = re.compile(
    "alt|bin|dev|doc|ext|key|len|man|max|meta|min|new|os|qa|raw|ref|row|sid|src|tag|tsv|txt|url",
    re.IGNORECASE,
)
# What a header may say besides the language: "English text", "text_en", "Source (English)".
_FILLER = re.compile(
    r"(?<![^\W_])(original|sentence|source|string|target|text|translation|value)s?(?![^\W_])",
    re.IGNORECASE,
)
_REPEAT_SUFFIX = re.compile(r"-x-\d+$")
_SAME_SCRIPT = {"Hang": "Kore"}  # FLORES writes Korean as kor_Hang, CLDR as ko-Kore
_NEAR = 5  # CLDR's distance between regional forms; Malay and Indonesian are further apart


def check_language(label: str, pointer: str | None = None) -> str:
    if not label.strip() or len(label) > MAX_LABEL_LENGTH or not label.isprintable():
        raise InvalidInput(
            "bad_language",
            f"{label!r:.80} cannot name a language. Use 1 to {MAX_LABEL_LENGTH} printable "
            "characters, such as en, pt-BR or Japanese.",
            pointer,
        )
    return label


@lru_cache(maxsize=4096)
def parse_language(label: str) -> Language | None:
    """`ja`, `jpn_Jpan`, `Japanese`, `日本語` or `French (Canada)`; None for anything else."""
    if len(label) > MAX_LABEL_LENGTH + len("-x-1000"):
        return None
    parts = re.split(r"[()\[\],]| - ", _REPEAT_SUFFIX.sub("", label.strip()))
    name, *qualifiers = [part for part in map(_without_filler, parts) if part] or [""]
    language = _as_tag(name) or _as_name(name)
    for qualifier in qualifiers:
        language = language and _qualified(language, qualifier)
    return language


@lru_cache(maxsize=4096)
def language_name(label: str) -> str:
    """The name in English, with the script only where it is not the usual one."""
    language = parse_language(label)
    if language is None:
        return label
    if language.language != "zh" and _script(language) == _script(Language.make(language.language)):
        language = Language.make(language.language, territory=language.territory)
    return language.display_name()


def is_language_header(header: str) -> bool:
    """Whether a column's name is a language. Strict, since most short words are valid tags."""
    language = parse_language(header)
    if language is None:
        return False
    if language.script:
        return True
    word = re.split(r"[\W_]+", _without_filler(header).casefold())[0]
    if _NOT_LANGUAGES.fullmatch(word) or _without_filler(header).casefold() == "id":
        return False
    return Language.make(_code(language)).speaking_population() > 0


def language_in_filename(filename: str) -> str | None:
    """The `eng_Latn` of eng_Latn.devtest, the `deu` of newstest2019-ref.deu.txt."""
    parts = filename.split(".")[::-1]
    endings = [part[cut.end() :] for part in parts for cut in re.finditer("[-_ ]", part)]
    for part in map(_without_filler, parts + endings):
        if part.casefold() == "id" or is_language_header(part):
            return part
    rare = (part for part in parts if not _NOT_LANGUAGES.fullmatch(part) and _as_tag(part))
    return next(rare, None)


def match_language(wanted: str, available: Iterable[str], pointer: str | None = None) -> str:
    """The label in `available` that `wanted` means. A merely similar language never matches."""
    labels = list(available)
    if wanted in labels:
        return wanted
    spelling = _spelling(wanted)
    found = [label for label in labels if _spelling(label) == spelling]
    if not found and (language := parse_language(wanted)):
        found = _nearest(language, labels)
    if len(found) == 1:
        return found[0]
    if found:
        raise InvalidInput(
            "ambiguous_language",
            f"{wanted!r:.80} could be {' or '.join(found)}. Name one of those.",
            pointer,
        )
    shown, more = ", ".join(labels[:_MOST_LISTED]), len(labels) - _MOST_LISTED
    raise InvalidInput(
        "unknown_language",
        f"{wanted!r:.80} is not among the languages: {shown}"
        + (f" and {more:,} more." if more > 0 else "."),
        pointer,
        language=wanted[:80],
    )


def _nearest(wanted: Language, labels: list[str]) -> list[str]:
    macrolanguage = _macrolanguage(wanted)
    gaps = {
        label: (*gap, bool(_REPEAT_SUFFIX.search(label)))
        for label in labels
        if _macrolanguage_of(label) == macrolanguage
        if (language := parse_language(label)) and (gap := _gap(wanted, language))
    }
    least = min(gaps.values(), default=None)
    return [label for label, gap in gaps.items() if gap == least]


def _gap(wanted: Language, other: Language) -> tuple[int, ...] | None:
    """The differences from `wanted`, most important first. None if `other` cannot replace it."""
    if _code(wanted) == _code(other):
        relation = 0
    elif _is_near_relative(wanted, other):
        relation = 1
    elif _is_form_of(other, wanted):
        relation = 2
    else:
        return None
    other_script = _script(wanted) != _script(other)
    if other_script and (wanted.script or wanted.territory):
        return None
    # A tag with no region is nearer to every region than another region is.
    region = 0 if wanted.territory == other.territory else 2 if other.territory else 1
    return relation, other_script, region, wanted.language != other.language, wanted != other


def _is_near_relative(one: Language, other: Language) -> bool:
    """Whether one is a close variety of the other, as Bokmål is of Norwegian."""
    codes = _code(one), _code(other)
    related = MACROLANGUAGES.get(codes[0]) == codes[1] or MACROLANGUAGES.get(codes[1]) == codes[0]
    return related and tag_distance(*codes) <= _NEAR


def _is_form_of(member: Language, macrolanguage: Language) -> bool:
    """Egyptian Arabic is Arabic. Indonesian, with a two-letter tag of its own, is not Malay."""
    code = _code(member)
    return len(code) > 2 and MACROLANGUAGES.get(code) == _code(macrolanguage)


@lru_cache(maxsize=4096)
def _macrolanguage_of(label: str) -> str | None:
    language = parse_language(label)
    return _macrolanguage(language) if language else None


def _macrolanguage(language: Language) -> str:
    """The widest group that a language belongs to. Only languages in one group can match."""
    code = _code(language)
    return MACROLANGUAGES.get(code, code)


@lru_cache(maxsize=4096)
def _code(language: Language) -> str:
    """The language's code as CLDR prefers it: `ar` for `arb`, `zh` for `cmn`."""
    return language.prefer_macrolanguage().language or "und"


@lru_cache(maxsize=4096)
def _script(language: Language) -> str | None:
    script = language.prefer_macrolanguage().maximize().script
    return _SAME_SCRIPT.get(script or "", script)


def _spelling(label: str) -> str:
    return label.strip().casefold().replace("_", "-")


def _without_filler(text: str) -> str:
    return _FILLER.sub("", text).strip(" _-:.\t")


def _as_tag(text: str) -> Language | None:
    # langcodes keeps every tag that it parses, so it is shown only what has the shape of one.
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,4}", text):
        return None
    language = Language.get(text) if tag_is_valid(text) else None
    return language if language and language.language else None


def _as_name(text: str) -> Language | None:
    code = _code_named("language", text)
    return Language.get(code) if code else None


def _qualified(language: Language, qualifier: str) -> Language | None:
    """Apply the part of a label in brackets, which may be a tag, a script or a region."""
    restated = _as_tag(qualifier) or _as_name(qualifier)
    if restated and _code(restated) == _code(language):
        return restated if restated.script or restated.territory else language
    if script := _code_named("script", qualifier):
        return language.update_dict({"script": script})
    if territory := _code_named("territory", qualifier):
        return language.update_dict({"territory": territory})
    return _as_tag(f"{language}-{qualifier}") if len(qualifier) == 2 else None


def _code_named(category: str, name: str) -> str | None:
    """An exact name only: `langcodes.find` would take "English comments" for English."""
    for locale in ("en", "und"):  # und: its name in any language
        if codes := _names(category, locale).get(normalize_name(name)):
            return codes[0].decode()
    return None


@cache
def _names(category: str, locale: str) -> Mapping[str, list[bytes]]:
    names: Mapping[str, list[bytes]]
    names = load_trie(data_filename(f"trie/{locale}/name_to_{category}.marisa"))
    return names
