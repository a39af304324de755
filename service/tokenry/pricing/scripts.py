"""Notices text that cannot be in the language that it is labelled with, by its script."""

from functools import cache
from xml.etree import ElementTree

import regex
from langcodes import Language
from language_data.util import data_filename

from tokenry.errors import Notice
from tokenry.pricing.languages import language_name, parse_language

SAMPLE_CHARACTERS = 1_000
_LEAST_OWN_SHARE = 0.1
_LETTERS_TO_NAME_BY = 100  # every script is tried on these
_FEWEST_LATIN_LETTERS = 20  # names and codes are written in Latin letters in every language
# ISO 15924 has codes for styles and mixtures of scripts, which Unicode gives to no character.
_UNICODE_SCRIPTS = {
    "Aran": ("Arab",),
    "Hanb": ("Hani", "Bopo"),
    "Hans": ("Hani",),
    "Hant": ("Hani",),
    "Hrkt": ("Hira", "Kana"),
    "Jpan": ("Hani", "Hira", "Kana"),
    "Kore": ("Hang", "Hani"),
}


def script_warning(label: str, text: str) -> Notice | None:
    """A warning if hardly any of the text's first letters are in one of the language's scripts."""
    language = parse_language(label)
    scripts = _scripts_of(language) if language else set()
    letters = "".join(filter(str.isalpha, text[:SAMPLE_CHARACTERS]))
    if not scripts or not letters or not all(map(_pattern, scripts)):
        return None
    if sum(_count(script, letters) for script in scripts) >= _LEAST_OWN_SHARE * len(letters):
        return None
    found = max(_all_scripts(), key=lambda script: _count(script, letters[:_LETTERS_TO_NAME_BY]))
    if not _count(found, letters) or (found == "Latn" and len(letters) < _FEWEST_LATIN_LETTERS):
        return None
    name, script = language_name(label), Language.make(script=found).script_name()
    return Notice(
        "wrong_script",
        f"{label!r} is read as {name}, but its text is in {script} "
        "script. If it is another language, label it with that language's name or tag, and not "
        "with a country's code.",
    )


def _scripts_of(language: Language) -> set[str]:
    by_language = _scripts_by_language()
    codes = language.language, language.prefer_macrolanguage().language
    known = {script for code in codes for script in by_language.get(code or "", ())}
    return _as_unicode({language.script} if language.script else known)


def _as_unicode(scripts: set[str]) -> set[str]:
    return {part for script in scripts for part in _UNICODE_SCRIPTS.get(script, (script,))}


@cache
def _scripts_by_language() -> dict[str, set[str]]:
    """Every script that CLDR knows a language to be written in, the rare ones too."""
    scripts: dict[str, set[str]] = {}
    document = ElementTree.parse(data_filename("supplementalData.xml"))
    for entry in document.iterfind("languageData/language"):
        scripts.setdefault(entry.attrib["type"], set()).update(entry.get("scripts", "").split())
    return scripts


@cache
def _all_scripts() -> list[str]:
    return sorted(_as_unicode(set().union(*_scripts_by_language().values())))


@cache
def _pattern(script: str) -> "regex.Pattern[str] | None":
    try:
        return regex.compile(rf"\p{{Script={script}}}+")
    except regex.error:
        return None


def _count(script: str, letters: str) -> int:
    pattern = _pattern(script)
    return sum(map(len, pattern.findall(letters))) if pattern else 0
