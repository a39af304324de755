import statistics

import pytest
import tokenizers

from tokenry.pricing.flores import built_in_premiums
from tokenry.pricing.starter import starter_corpus


def premiums(server, vocabulary, **body):
    answer = server.post(
        "/cost-estimate", vocabulary=server.reference(vocabulary), text="a", **body
    )
    return {row["language"]: row["premium"] for row in answer["languages"]}


@pytest.mark.parametrize(
    ("vocabulary", "family"),
    [("gpt2", "r50k_base"), ("cl100k", "cl100k_base"), ("o200k", "o200k_base")],
)
def test_starter_is_within_8_percent_of_flores_at_the_median(server, vocabulary, family):
    ours = premiums(server, vocabulary, corpus="starter")
    answer = server.post("/cost-estimate", family=family, input_tokens=1, languages=list(ours))
    theirs = {row["language"]: row["premium"] for row in answer["languages"]}
    pairs = list(zip(ours.values(), theirs.values(), strict=True))[1:]
    gaps = [abs(our / their - 1) for our, their in pairs]
    print(f"{vocabulary}: median {statistics.median(gaps):.1%}, largest {max(gaps):.1%}")
    assert statistics.median(gaps) <= 0.08


def test_an_upload_of_flores_gives_the_built_in_premiums(server, flores, unique):
    paths = [flores / "devtest/eng_Latn.devtest", *sorted((flores / "devtest").iterdir())[::17]]
    files = [("files", (path.name, path.read_bytes())) for path in paths]
    query = {"name": unique, "parallel": "true"}
    server.http.post("/corpora", params=query, files=files).raise_for_status()
    built_in = built_in_premiums("cl100k_base", "eng_Latn")
    expected = {path.stem: float(built_in[path.stem].ratio) for path in paths}
    assert premiums(server, "cl100k", corpus=unique) == expected


@pytest.mark.parametrize(("vocabulary", "folder"), [("gpt2", "gpt2"), ("mistral", "mistral-v1")])
def test_premiums_equal_those_counted_by_tokenizers(server, reference_data, vocabulary, folder):
    oracle = tokenizers.Tokenizer.from_file(
        str(reference_data / "vocabularies" / folder / "tokenizer.json")
    )
    totals = {
        language: sum(len(oracle.encode(each, add_special_tokens=False)) for each in sentences)
        for language, sentences in starter_corpus().items()
    }
    expected = {name: count / totals["en"] for name, count in totals.items()}
    assert premiums(server, vocabulary, corpus="starter") == expected


@pytest.mark.parametrize(
    ("vocabulary", "model", "warning"),
    [
        ("o200k", "gpt-4o", None),
        ("cl100k", "gpt-4", None),
        ("cl100k", "gpt-4o", "gpt-4o counts with o200k_base"),
        ("o200k", "claude-sonnet-4-5", "is not known to be"),
    ],
)
def test_a_vocabulary_that_is_not_known_to_be_the_models_gets_a_warning(
    server, vocabulary, model, warning
):
    answer = server.post(
        "/cost-estimate", vocabulary=server.reference(vocabulary), text="a", model=model
    )
    found = [
        each["detail"] for each in answer["warnings"] if each["code"] == "unverified_vocabulary"
    ]
    assert [warning in detail for detail in found] == ([True] if warning else [])


def test_a_copy_of_a_measured_family_has_the_models_own_premiums(server):
    asked = {"model": "gpt-4o", "input_tokens": 1000, "languages": ["th"]}
    named = server.post("/cost-estimate", **asked, vocabulary=server.reference("o200k"))
    assert named["languages"] == server.post("/cost-estimate", **asked)["languages"]
    assert round(named["languages"][1]["premium"], 2) == 1.96
    assert (named["corpus"], named["family"], named["warnings"]) == ("flores200", "o200k_base", [])


def test_a_language_that_cannot_be_encoded_fails_only_the_estimates_that_ask_for_it(server, unique):
    server.post("/corpora", name=unique, parallel={"en": ["a"], "de": ["b"], "fr": ["\x04"]})
    assert premiums(server, "smollm2", corpus=unique, languages=["de"]) == {"en": 1, "de": 1}
    request = {"vocabulary": server.reference("smollm2"), "corpus": unique, "text": "a"}
    problem = server.http.post("/cost-estimate", json=request).json()
    assert (problem["code"], problem["detail"][:6]) == ("byte_without_token", "In fr:")
