"""The vocabulary here has no merges, so a text's tokens are its bytes."""

import csv
import io
from decimal import Decimal
from importlib.metadata import version

import pytest

PRICE = {"input_per_million": "2.50", "output_per_million": 10, "cached_per_million": 1.25}
SENTENCES = {
    "deu_Latn": ["a" * 30, "a" * 15],
    "eng_Latn": ["a" * 10, "a" * 20],
    "jpn_Jpan": ["雪" * 10, "雪" * 20],
    "fra_Latn": ["", "a" * 25],
    "spa_Latn": ["", ""],
}


@pytest.fixture(scope="module")
def estimate(server):
    vocabulary = server.train("cost-bytes", ["abc"])
    server.post("/corpora", name="cost-sentences", parallel=SENTENCES)
    server.post("/corpora", name="cost-plain", documents=["abc"])

    def post(query=None, **body):
        corpus = {} if "translations" in body else {"corpus": "cost-sentences"}
        body = {"vocabulary": vocabulary, **corpus, **body}
        sent = {name: value for name, value in body.items() if value is not None}
        return server.http.post("/cost-estimate", json=sent, params=query)

    return post


def column(answer, name):
    return [row[name] for row in answer["languages"]]


def warnings(answer):
    return {warning["code"]: warning["detail"] for warning in answer["warnings"]}


@pytest.mark.parametrize("price", [{"price": PRICE}, {"model": "gpt-4o", "date": "2025-06-01"}])
@pytest.mark.parametrize(("cached", "cost"), [(0, "0.0035"), (800, "0.0025")])
def test_the_worked_examples_hold_to_the_last_digit(estimate, price, cached, cost):
    tokens = {"input_tokens": 1000, "output_tokens": 100, "cached_tokens": cached}
    answer = estimate(**tokens, languages=[], **price).json()
    assert column(answer, "cost_per_request") == column(answer, "cost") == [cost]
    assert answer["total_cost"] == cost


def test_translations_are_measured_with_the_reference_first(estimate):
    translations = {"Japanese": "雪" * 533 + ".", "en": "a" * 700}
    answer = estimate(translations=translations, output_tokens=70, price=PRICE).json()
    assert column(answer, "language") == ["en", "Japanese"]
    assert column(answer, "basis") == ["measured"] * 2
    assert column(answer, "input_tokens") == [700, 1600]
    assert column(answer, "output_tokens") == [70, 160]
    assert column(answer, "premium_interval") == [None, None]
    assert round(column(answer, "premium")[1], 3) == 2.286
    assert column(answer, "attention_ratio")[1] == pytest.approx((1600 / 700) ** 2)
    assert answer["gini"] == pytest.approx(900 / (2 * 2300))
    assert (answer["total_cost"], answer["warnings"]) == ("0.00805", [])
    assert answer["vocabulary"] == "cost-bytes@1"


def test_a_projection_scales_all_but_fixed_tokens_and_rounds_halves_up(estimate):
    tokens = {
        "output_tokens": 7,
        "cached_tokens": 1,
        "fixed_tokens": 100,
        "fixed_cached_tokens": 80,
    }
    answer = estimate(text="abc", languages=["ja", "German", "en"], **tokens).json()
    assert column(answer, "language") == ["eng_Latn", "jpn_Jpan", "deu_Latn"]
    assert column(answer, "name") == ["English", "Japanese", "German"]
    assert column(answer, "premium") == [1, 3, 1.5]
    assert column(answer, "input_tokens") == [103, 109, 105]
    assert column(answer, "cached_tokens") == [81, 83, 82]
    assert column(answer, "output_tokens") == [7, 21, 11]
    assert column(answer, "premium_interval") == [[1, 1], [3, 3], [0.75, 3]]
    assert {answer["price"], answer["total_cost"], *column(answer, "cost")} == {None}


def test_any_language_can_be_the_reference(estimate):
    answer = estimate(input_tokens=90, language="ja", languages=["en", "de"]).json()
    assert column(answer, "input_tokens") == [90, 30, 45]


def test_an_empty_sentence_is_left_out_on_both_sides(estimate):
    answer = estimate(input_tokens=100).json()
    assert column(answer, "language") == ["eng_Latn", "deu_Latn", "jpn_Jpan", "fra_Latn"]
    assert column(answer, "premium")[-1] == 25 / 20
    assert column(answer, "sentences") == [2, 2, 2, 1]
    assert "fra_Latn 1" in warnings(answer)["empty_sentences"]
    assert "spa_Latn" in warnings(answer)["no_shared_sentences"]
    reversed_ = estimate(input_tokens=100, language="fr", languages=["en"]).json()
    assert column(reversed_, "premium") == [1, 20 / 25]


def test_a_traffic_mix_multiplies_the_price_of_one_request(estimate):
    mix = {"en": 1e6, "Japanese": 333_333}
    answer = estimate(input_tokens=1001, requests=mix, price={"input_per_million": 0.1}).json()
    assert column(answer, "requests") == [1_000_000, 0, 333_333, 0]
    assert column(answer, "cost") == ["100.1", "0", "100.0998999", "0"]
    assert answer["total_cost"] == "200.1998999"


def test_a_tier_applies_to_each_language_by_the_size_of_one_request(estimate):
    model = {"model": "claude-sonnet-4-5-20250929-v1", "date": "2025-12-01"}
    answer = estimate(input_tokens=100_000, requests=10, languages=["ja"], **model).json()
    assert column(answer, "cost") == ["3", "18"]
    assert answer["price"]["model"] == "claude-sonnet-4-5"
    assert answer["price"]["version"] == version("genai-prices")
    assert {"price_tier", "loose_model_match", "unverified_vocabulary"} <= warnings(answer).keys()


def test_a_request_that_does_not_fit_the_context_window_is_named(estimate):
    request = {"input_tokens": 60_000, "output_tokens": 4_000, "languages": ["de", "ja"]}
    answer = estimate(**request, model="gpt-4o").json()
    assert column(answer, "context_share") == [0.5, 0.75, 1.5]
    assert column(answer, "fits") == [True, True, False]
    detail = warnings(answer)["context_window_exceeded"]
    assert "128,000 tokens in Japanese. Shorten it by 64,000 tokens" in detail
    wider = estimate(**request, model="gpt-4o", context_window=192_000).json()
    assert "context_window_exceeded" not in warnings(wider)


def test_the_first_call_needs_no_upload_and_says_what_it_rests_on(estimate):
    answer = estimate(text="Hello", corpus=None).json()
    assert {*["en", "es", "fr", "de", "pt", "ru", "ar", "hi", "zh", "ja", "ko", "tr"]} <= {
        *column(answer, "language")
    }
    assert len(answer["languages"]) >= 25
    assert min(column(answer, "sentences")) >= 20
    assert "model-written" in warnings(answer)["starter_corpus"]
    assert "model-written" in estimate({"format": "csv"}, text="Hello", corpus=None).text


def test_a_vocabulary_that_cannot_spell_a_language_says_so(server, estimate, unique):
    vocabulary = server.train(unique, ["a"], mode="char")
    answer = estimate(vocabulary=vocabulary, input_tokens=1).json()
    assert "in jpn_Jpan." in warnings(answer)["unknown_tokens"]


def test_csv_is_the_same_table_and_keeps_text_as_text(estimate):
    request = {"translations": {"en": "ab", "=1+1": "abc"}, "requests": 7, "price": PRICE}
    response = estimate({"format": "csv"}, **request)
    rows = list(csv.DictReader(io.StringIO(response.text)))
    assert response.headers["content-type"].startswith("text/csv")
    assert [row["language"] for row in rows] == ["en", "'=1+1"]
    assert [Decimal(row["cost"]) for row in rows] == [Decimal("0.000035"), Decimal("0.0000525")]
    assert {(row["currency"], row["vocabulary"]) for row in rows} == {("USD", "cost-bytes@1")}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"input_tokens": None}, "exactly one of"),
        ({"input_tokens": 1.9}, "input_tokens"),
        ({"cached_tokens": 11}, "at most 10"),
        ({"fixed_cached_tokens": 1}, "fixed_tokens"),
        ({"languages": ["uz"]}, "deu_Latn, eng_Latn"),
        ({"languages": ["es"]}, "spa_Latn has no premium"),
        ({"language": "es"}, "spa_Latn has no premium"),
        ({"languages": ["de"], "requests": {"ja": 5}}, "Add it to `languages`"),
        ({"requests": {"ja": 5, "jpn": 6}}, "twice"),
        ({"requests": -1}, "greater than or equal to 0"),
        ({"corpus": "cost-plain"}, "not a parallel corpus"),
        ({"price": {"input_per_million": "2,50"}}, "decimal amount"),
        ({"price": {"input_per_million": "NaN"}}, "decimal amount"),
        ({"price": {"input_per_million": -1}}, "decimal amount"),
        ({"price": PRICE, "model": "gpt-4o"}, "not both"),
        ({"provider": "openai"}, "only with `model`"),
        ({"model": "gtp-4o"}, "gpt-4o"),
        ({"model": "gemma-3", "provider": "google"}, "no price"),
        ({"input_tokens": None, "translations": {"de": "a"}}, "`language` names the reference"),
        ({"input_tokens": None, "translations": {"en": "a", "de": ""}}, "translations/de"),
    ],
)
def test_a_request_that_has_no_right_answer_is_refused_with_its_cause(estimate, body, cause):
    response = estimate(**{"input_tokens": 10, **body})
    assert response.status_code == 422
    assert cause in response.text


def test_a_corpus_stored_again_under_its_name_is_counted_afresh(server, estimate, unique):
    for german in "aa", "aaa":
        server.post("/corpora", name=unique, parallel={"en": ["a"], "de": [german]})
        assert column(estimate(corpus=unique, text="a").json(), "premium") == [1, len(german)]
        server.http.delete(f"/corpora/{unique}").raise_for_status()


def test_premiums_from_the_vocabularys_own_training_text_carry_a_warning(server, unique):
    server.post("/corpora", name=unique, parallel={"en": ["one", "two"], "de": ["eins", "zwei"]})
    seen, unseen = (server.train(unique, [text]) for text in ("eins", "drei"))

    def warnings(vocabulary):
        return server.post("/cost-estimate", vocabulary=vocabulary, corpus=unique, text="a")[
            "warnings"
        ]

    [warning] = warnings(seen)
    assert warning["code"] == "leakage"
    assert "1 of the 4 sentences" in warning["detail"]
    assert warnings(unseen) == []


def test_models_are_searched_makers_first_and_paged(server):
    first = server.get("/models", search="GPT-4o", limit=2)
    rest = server.get("/models", search="GPT-4o", cursor=first["next_cursor"], limit=1000)
    assert (first["items"][0]["model"], first["items"][0]["provider"]) == ("gpt-4o", "openai")
    assert (
        first["items"] + rest["items"]
        == server.get("/models", search="gpt-4o", limit=1000)["items"]
    )
    assert {each["provider"] for each in server.get("/models", provider="groq")["items"]} == {
        "groq"
    }
