import math

import pytest

from tokenry.analysis.quality.measures import DETAILS

SENTENCES = {
    "en": ["The ferry leaves at nine.", "Snow falls on the ferry.", "Bread, bread and more bread"],
    "ja": ["船は九時に出ます。", "雪が降る。"],
    "th": ["ฉันรักแมว"],
}

WHOLE_ONLY = ("vocabulary", "digest", *DETAILS)


def evaluate(server, **asked):
    return server.result(server.post("/evaluations", **asked))


def codes(result):
    return [warning["code"] for warning in result["warnings"]]


def assert_equals_compare(server, result, vocabularies, by_language):
    def figures(shown, compared):
        return {name: shown[name] for name in compared if name not in WHOLE_ONLY}

    everything = [text for texts in by_language.values() for text in texts]
    whole = server.post("/compare", vocabularies=vocabularies, texts=everything, details=True)
    assert (result["recommended"], result["reason"]) == (whole["recommended"], whole["reason"])
    for shown, compared in zip(result["results"], whole["results"], strict=True):
        assert compared.items() <= shown.items()

    assert [each["language"] for each in result["languages"]] == [*by_language]
    for position, texts in enumerate(by_language.values()):
        part = server.post("/compare", vocabularies=vocabularies, texts=texts)
        assert result["languages"][position]["recommended"] == part["recommended"]
        for shown, compared in zip(result["results"], part["results"], strict=True):
            assert figures(shown["languages"][position], compared) == figures(compared, compared)


def test_an_evaluation_has_the_figures_of_compare_for_each_language(any_server, unique):
    documents = [{"text": t, "language": tag} for tag, texts in SENTENCES.items() for t in texts]
    documents = [*documents[::2], "no language\x00", *documents[1::2]]
    any_server.post("/corpora", name=unique, documents=documents)
    words = any_server.train(unique, ["The ferry leaves at nine on bread, and."], mode="word")
    vocabularies = [words, any_server.reference("gpt2"), any_server.reference("bert")]

    result = evaluate(any_server, vocabularies=vocabularies, corpus=unique)
    order = [each["language"] for each in result["languages"]]
    by_language = SENTENCES | {None: ["no language\x00"]}
    assert sorted(order, key=str) == sorted(by_language, key=str)
    assert_equals_compare(
        any_server, result, vocabularies, {tag: by_language[tag] for tag in order}
    )
    assert result["warnings"] == []


def test_rows_of_a_few_bytes_change_no_figure(start_server, prose):
    server = start_server(corpus_row_bytes=7)
    texts = [prose * 3, "a", prose]
    server.post("/corpora", name="rows", documents=texts, language="mul")
    vocabularies = [server.train("small", [prose[:150]] * 2), server.reference("mistral")]
    result = evaluate(server, vocabularies=vocabularies, corpus="rows")
    assert_equals_compare(server, result, vocabularies, {"mul": texts})


def test_leakage_is_found_under_another_name_even_once_that_corpus_is_gone(any_server, unique):
    any_server.post("/corpora", name=f"{unique}-old", documents=["seen once", "seen too", "other"])
    trained = any_server.train(unique, corpora=[f"{unique}-old"])
    extended = any_server.train(unique, ["new"], base=trained, max_merges=1)
    clean = any_server.train(unique, ["seen"])
    assert any_server.http.delete(f"/corpora/{unique}-old").status_code == 204
    any_server.post("/corpora", name=unique, documents=["seen too", "new", "fresh", "unseen"])

    result = evaluate(any_server, vocabularies=[trained, extended, clean], corpus=unique)
    assert [each["leakage"]["share"] for each in result["results"]] == [0.25, 0.5, 0]
    assert codes(result) == ["leakage", "leakage"]
    assert (
        f"{trained} was trained on 1 of these 4 documents (25%)" in result["warnings"][0]["detail"]
    )


def test_glitch_candidates_are_the_unused_tokens_longest_first(server, unique):
    training = ["wxyz wxyz ab ab"]
    server.train(unique, training, split="words", special_tokens=["<|a long special token|>"])
    server.post("/corpora", name=unique, documents=["ab c"])
    asked = {"vocabularies": [unique], "corpus": unique}

    (result,) = evaluate(server, **asked)["results"]
    assert [token["text"] for token in result["glitch_candidates"]] == ["wxyz", "wxy", "wx"]
    assert result["used_share"] == 3 / (256 + 4 + 1)
    (result,) = evaluate(server, **asked, max_glitch_candidates=1)["results"]
    assert (len(result["glitch_candidates"]), result["glitch_candidate_count"]) == (1, 3)


def test_bits_per_byte_are_null_with_a_reason_where_there_are_unknowns(server, unique):
    server.post("/corpora", name=unique, documents=["AB", "AB", "AC"])
    server.train(unique, corpora=[unique], mode="char")
    server.result(server.post("/bigram-models", name=unique, vocabulary=unique, corpus=unique))
    documents = [{"text": "AB", "language": "en"}, {"text": "雪", "language": "ja"}]
    server.post("/corpora", name=f"{unique}-new", documents=documents)
    asked = {"vocabularies": [unique], "bigram_models": [unique]}

    (model,) = evaluate(server, **asked, corpus=f"{unique}-new")["bigram_models"]
    english, japanese = model["languages"]
    start_a, a_b, b_end, a_c, c_end = 4 / 8, 3 / 8, 3 / 7, 2 / 8, 2 / 6
    assert english["bits_per_byte"] == pytest.approx(-math.log2(start_a * a_b * b_end) / 2)
    assert model["bits_per_byte"] is japanese["bits_per_byte"] is english["reason"] is None
    assert "Unknown tokens (1)" in model["reason"]

    own = evaluate(server, **asked, corpus=unique)
    likelihood = (start_a * a_b * b_end) ** 2 * start_a * a_c * c_end
    assert own["bigram_models"][0]["bits_per_byte"] == pytest.approx(-math.log2(likelihood) / 6)
    assert codes(own) == ["leakage", "bigram_leakage"]


def test_bits_saved_by_losing_text_give_no_figure(server, unique):
    server.train(unique, ["ab"], lowercase=True)
    server.result(server.post("/bigram-models", name=unique, vocabulary=unique, corpus="starter"))
    result = evaluate(server, vocabularies=[unique], bigram_models=[unique], corpus="starter")
    (model,) = result["bigram_models"]
    assert model["bits_per_byte"] is None
    assert "Characters that the vocabulary changes" in model["reason"]


def test_an_imported_vocabulary_has_no_known_leakage(server):
    result = evaluate(server, vocabularies=[server.reference("gpt2")], corpus="starter")
    assert result["results"][0]["leakage"] == {"documents": None, "share": None}


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"corpus": "no-such-name"}, "unknown_corpus"),
        ({"vocabularies": ["no-such-name"]}, "unknown_vocabulary"),
        ({"bigram_models": ["no-such-name"]}, "unknown_bigram_model"),
    ],
)
def test_what_is_missing_is_refused_before_any_job_starts(server, fields, code):
    asked = {"vocabularies": [server.reference("gpt2")], "corpus": "starter"} | fields
    response = server.http.post("/evaluations", json=asked)
    assert (response.status_code, response.json()["code"]) == (404, code)
