import pytest

from intake.reading import by_language, refusal, start, warnings, xlsx
from tokenry.errors import InvalidInput
from tokenry.intake import read_inline_parallel

ENGLISH, GERMAN = ["No", "Yes, please"], ["Nein", "Ja, bitte"]


@pytest.mark.parametrize(
    "files",
    [
        {"en.txt": "No\nYes, please\n", "de.txt": "Nein\r\nJa, bitte\r\n\r\n"},
        {"ui/strings_en.txt": "No\nYes, please", "train.en-de.de": "\ufeffNein\nJa, bitte\n"},
        {"a.csv": 'en,de\nNo,Nein\n"Yes, please","Ja, bitte"\n'},
        {"a.csv": "Strings;;\n;;\nid;en;de\n1;No;Nein\n;;\n2;Yes, please;Ja, bitte\n"},
        {"a.csv": "No;key;en;de;url\n1;no;No;Nein;/a\n2;footer;;;\n3;yes;Yes, please;Ja, bitte;/b"},
        {"a.tsv": "en\tde\nEnglish\tGerman\nNo\tNein\nYes, please\tJa, bitte\n"},
        {"a.xlsx": xlsx(A=[["en", "Comment", "de"], *zip(ENGLISH, "ab", GERMAN, strict=True)])},
    ],
)
def test_files_and_tables_give_the_same_sentences(files):
    assert by_language(start(files, parallel=True)) == {"en": ENGLISH, "de": GERMAN}


def test_headers_are_stored_as_given_and_other_columns_are_reported():
    languages = ["English (source)", "JA", "Deutsch", "text_fr", "Chinese (Traditional)", "no"]
    others = ["ID", "row", "Label", "max_len", "English notes", "Notes (French)", "row_id"]
    others += ["QA", "Meta", "sid"]
    header = others + languages
    intake = start({"a.xlsx": xlsx(A=[header, ["some words"] * len(header)])}, parallel=True)
    assert list(by_language(intake)) == languages
    assert ", ".join(map(repr, others)) in warnings(intake)["ignored_columns"]


@pytest.mark.parametrize("number", ["7", "7.", "#7", "2.1", "2-1"])
def test_a_column_of_numbers_is_not_norwegian(number):
    intake = start({"a.csv": f"No.,en,de\n{number},Yes,Ja\n"}, parallel=True)
    assert by_language(intake) == {"en": ["Yes"], "de": ["Ja"]}


def test_a_failed_formula_is_a_missing_translation_in_csv_as_in_xlsx():
    rows = [["en", "de"], ["Yes", "#N/A"], ["No", "Nein"], ["Maybe", "#VALUE!"]]
    for files in ({"a.csv": "\n".join(map(",".join, rows))}, {"a.xlsx": xlsx(A=rows)}):
        intake = start(files, parallel=True)
        assert by_language(intake) == {"en": ["Yes", "No", "Maybe"], "de": ["", "Nein", ""]}
        assert "2 in de" in warnings(intake)["empty_sentences"]


def test_a_file_named_id_is_indonesian():
    assert by_language(start({"en.txt": "a", "id.txt": "b"}, parallel=True)).keys() == {"en", "id"}


def test_two_columns_with_one_tag_are_both_kept():
    intake = start({"a.csv": "en,es,es,es\na,b,c,d"}, parallel=True)
    assert by_language(intake) == {"en": ["a"], "es": ["b"], "es-x-2": ["c"], "es-x-3": ["d"]}
    assert "duplicate_language" in warnings(intake)


@pytest.mark.parametrize(
    "files",
    [{"a.csv": "en,de\na,\nb,B\nc, \n"}, {"en.txt": "a\nb\nc\n", "de.txt": "\nB\n \n"}],
)
def test_an_empty_sentence_keeps_its_place(files):
    intake = start(files, parallel=True)
    assert by_language(intake) == {"en": ["a", "b", "c"], "de": ["", "B", ""]}
    assert "2 in de" in warnings(intake)["empty_sentences"]


def test_languages_of_unequal_length_are_refused_with_each_count():
    error = refusal({"en.txt": "a\nb\nc", "de.txt": "a\nb\n", "fr.txt": ""}, parallel=True)
    assert (error.status, error.code) == (422, "unequal_languages")
    assert "en has 3, de has 2, fr has 0" in error.detail


@pytest.mark.parametrize("extra", ["b", ""])
def test_inline_languages_of_unequal_length_are_refused(extra):
    with pytest.raises(InvalidInput, match="en has 2, de has 1"):
        by_language(read_inline_parallel({"en": ["a", extra], "de": ["a"]}))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"en.txt": "a"}, "at least two languages"),
        ({"a.csv": "source;target\na;b"}, "Its columns are 'source', 'target'"),
        ({"en.txt": "a", "notes.txt": "b"}, "'notes.txt' is neither a table nor"),
        ({None: "en,de\na,b"}, "Content-Type"),
    ],
)
def test_a_corpus_whose_languages_cannot_be_told_is_refused(files, cause):
    assert cause in refusal(files, parallel=True).detail


def test_flores_uploads_as_it_is(flores):
    files = {path.name: path.read_bytes() for path in (flores / "devtest").iterdir()}
    intake = start(files, parallel=True)
    sentences = by_language(intake)
    assert sentences.keys() == {name.removesuffix(".devtest") for name in files}
    assert {len(each) for each in sentences.values()} == {1012}
    assert intake.warnings == []


def test_ntrex_uploads_as_it_is(ntrex):
    files = {path.name: path.read_bytes() for path in sorted(ntrex.iterdir())}
    intake = start(files, parallel=True)
    sentences = by_language(intake)
    assert sentences.keys() == {name.split(".")[1] for name in files} | {"spa-x-2"}
    assert {len(each) for each in sentences.values()} == {1997}
    assert "\r\n".join(sentences["deu"]).encode() == files["newstest2019-ref.deu.txt"].rstrip()
    assert warnings(intake).keys() == {"duplicate_language"}


FAILED_FORMULAS = (
    "#DIV/0! #CALC! #NV #WERT! Err:502 Loading... #SPILL! #NUM! #NULL! #NAME? #ERROR! #REF! "
    "#BEZUG! #ÜBERLAUF! #¡VALOR! #¿NOMBRE? #N/D #Н/Д #ЗНАЧ! #GETTING_DATA Fehler:511 ######"
)


@pytest.mark.parametrize("cell", [*FAILED_FORMULAS.split(), "tbd", "N/A", "TODO", "???"])
def test_a_failed_formula_in_any_program_or_language_is_a_missing_translation(cell):
    intake = start({"a.csv": f"en,de\nYes,{cell}\nNo,Nein\n"}, parallel=True)
    assert by_language(intake) == {"en": ["Yes", "No"], "de": ["", "Nein"]}
    assert warnings(intake).keys() == {"empty_sentences"}


def test_text_that_only_resembles_a_failure_is_kept():
    rows = [("Loading...", "Lädt..."), ("#1", "#1"), ("#TBT", "#TBT"), ("#Wow!", "#Toll!")]
    rows += [("What???", "Was???"), ("Error: 404", "Fehler: 404")]
    intake = start({"a.csv": "\n".join(map(",".join, [("en", "de"), *rows]))}, parallel=True)
    assert list(zip(*by_language(intake).values(), strict=True)) == rows
    assert intake.warnings == []


@pytest.mark.parametrize(
    ("language", "sentences"), [("ja", ["おはよう", "ありがとう。"]), ("pl", ["Cześć", "Dziękuję"])]
)
def test_a_column_saved_in_an_encoding_that_lacks_its_letters_is_refused(language, sentences):
    table = f"en,{language}\nHello,{sentences[0]}\nThanks,{sentences[1]}\n"
    error = refusal({"a.csv": table.encode("cp1252", "replace")}, parallel=True)
    assert error.code == "lost_characters"
    assert f"'{language}' has question marks" in error.detail
    assert "CSV UTF-8" in error.detail


def test_a_countrys_code_is_refused_as_a_language():
    error = refusal({"a.csv": "EN,IN\nThank you,धन्यवाद\n"}, parallel=True)
    assert error.code == "wrong_script"
    assert "'IN' is read as Indonesian, but its text is in Devanagari" in error.detail
    assert refusal({"en.txt": "Thanks", "in.txt": "धन्यवाद"}, parallel=True).code == "wrong_script"
    error = refusal({"a.csv": "EN,DE,JP\nYes,Ja,はい\n"}, parallel=True)
    assert (error.code, "'JP' is a country's code" in error.detail) == ("unknown_language", True)
