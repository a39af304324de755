import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenry.errors import InvalidInput
from tokenry.pricing.languages import language_in_filename, language_name, match_language

FLORES = [
    *("eng_Latn", "jpn_Jpan", "kor_Hang", "arb_Latn", "arz_Arab", "arb_Arab", "zho_Hant"),
    *("zho_Hans", "yue_Hant", "rus_Cyrl", "prs_Arab", "pes_Arab", "nno_Latn", "nob_Latn"),
    *("ind_Latn", "tgl_Latn", "twi_Latn", "aka_Latn"),
]


@pytest.mark.parametrize(
    ("spellings", "stored"),
    [
        (
            ["ja", "jpn", "jpn_Jpan", "JPN-jpan", "Japanese", "japanese", "日本語", "ja-JP"],
            "jpn_Jpan",
        ),
        (["en", "English", "en-GB", "English (US)"], "eng_Latn"),
        (["ar", "Arabic"], "arb_Arab"),
        (["ar-Latn"], "arb_Latn"),
        (["zh", "zh-CN", "cmn", "Chinese (Simplified)"], "zho_Hans"),
        (["zh-TW", "Traditional Chinese", "Chinese (zh-HK)"], "zho_Hant"),
        (["ko"], "kor_Hang"),
        (["fa", "Persian"], "pes_Arab"),
        (["no", "nb"], "nob_Latn"),
        (["id"], "ind_Latn"),
        (["tl", "fil"], "tgl_Latn"),
        (["ak"], "aka_Latn"),
    ],
)
def test_every_spelling_finds_the_same_language(spellings, stored):
    assert {match_language(spelling, FLORES) for spelling in spellings} == {stored}


@pytest.mark.parametrize(
    ("wanted", "available", "stored"),
    [
        ("es", ["spa-x-2", "spa-MX", "spa"], "spa"),
        ("es-AR", ["spa-MX", "spa"], "spa"),
        ("es", ["Spanish", "es"], "es"),
        ("de", ["English", "Deutsch"], "Deutsch"),
        ("zh", ["zho-TW", "zho-CN"], "zho-CN"),
        ("ar", ["en", "arz"], "arz"),
        ("LEGALESE", ["plain", "legalese"], "legalese"),
    ],
)
def test_an_exact_tag_wins_and_then_the_nearest(wanted, available, stored):
    assert match_language(wanted, available) == stored


@pytest.mark.parametrize("wanted", ["uz", "ms", "uk", "ary", "ru-Latn", "und", "Englishman", ""])
def test_a_neighbour_never_stands_in_for_a_missing_language(wanted):
    with pytest.raises(InvalidInput, match="is not among the languages: eng_Latn, jpn_Jpan"):
        match_language(wanted, FLORES)


def test_an_ambiguous_language_lists_its_candidates():
    with pytest.raises(InvalidInput, match="could be pt-BR or pt-PT"):
        match_language("Portuguese", ["en", "pt-BR", "pt-PT"])


@pytest.mark.slow
@given(
    st.text()
    | st.lists(
        st.sampled_from(
            [
                "en",
                "zh",
                "yue",
                "x",
                "u",
                "i",
                "und",
                "Latn",
                "US",
                "419",
                "-",
                "_",
                "(",
                ")",
                ".",
                "root",
            ]
        )
    ).map("".join)
)
def test_any_label_has_a_name_and_finds_itself(label):
    assert isinstance(language_name(label), str)
    assert (language_in_filename(label) or "") in label
    assert match_language(label, [*FLORES, label]) == label


def test_a_name_shows_the_script_only_where_it_tells_something():
    names = [language_name(label) for label in ("jpn_Jpan", "kor_Hang", "sr-Latn", "zho_Hans")]
    assert names == ["Japanese", "Korean", "Serbian (Latin)", "Chinese (Simplified)"]
