import csv
import io

import pytest
from playwright.sync_api import expect

from support.browser import figure

# `bytes` has no merge in these, so a token is a byte: 4 in English, 8 in Greek and 12 in Japanese.
SENTENCES = {"el": ["αβ", "γδ"], "en": ["ab", "cd"], "ja": ["あい", "うえ"]}


@pytest.fixture(scope="module")
def view(stocked):
    stocked.post("/corpora", name="pairs", parallel=SENTENCES)
    return {"vocabulary": "bytes@1", "corpus": "pairs"}


def cells(console, language):
    return console.page.locator("tbody", has=console.button(language)).locator("td.number")


def test_languages_are_sorted_and_priced(console, view):
    console.open("cost", vocabulary="bytes@1")
    console.field("Parallel corpus").select_option("pairs")
    console.field("Output tokens").fill("100")
    console.field("Requests in each language").fill("1,000")
    console.field("Context window").fill("2200")

    expect(cells(console, "English")).to_have_text(["1.00× 1.00–1.00", "1,100", "50.00%", "3.50"])
    expect(cells(console, "Japanese")).to_have_text(
        ["3.00× 3.00–3.00", "3,300", "Over: 150.00%", "10.50"]
    )
    expect(console.page.locator("tbody th")).to_have_text(["Japanese", "Greek", "English"])
    expect(figure(console.page, "Total with bytes@1")).to_have_text("21.00 USD")
    widths = [bar.bounding_box()["width"] for bar in console.page.locator(".fill").all()]
    assert [width / widths[-1] for width in widths] == pytest.approx([3, 2, 1], abs=0.05)


def test_a_traffic_mix_a_text_and_a_model_reach_the_estimate(console, stocked, view):
    console.open("cost", **view, output_tokens=0, requests=1_000_000)
    total = figure(console.page, "Total with bytes@1")

    console.field("Or the input as text").fill("abcd")
    console.field("By language").check()
    console.field("Add a language").select_option("ja")
    console.field("Requests in Japanese").fill("2000000")
    console.reload_once_url_has("2000000")
    expect(total).to_have_text("70.00 USD")  # 4 + 2 × 12 million tokens at 2.50
    expect(console.page.locator("tbody th")).to_have_text(["Japanese", "English"])

    console.field("A model's").check()
    console.field("Model").fill("openai: gpt-4o-mini")
    expect(console.page.locator("option[value='openai: gpt-4o-mini']")).to_be_attached()
    expect(console.page.get_by_text("Priced as gpt-4o-mini from openai")).to_be_visible()
    model = stocked.post("/cost-estimate", **view, input_tokens=28, model="gpt-4o-mini")
    rate = float(model["price"]["input_per_million"])
    expect(total).to_have_text(f"{28 * rate:.2f} USD")


def test_the_csv_has_every_vocabulary_under_one_header(console, view):
    console.open("cost", **view | {"vocabulary": ["bytes@1", "letters@1"]}, requests=1)

    name, content = console.download("Download CSV")

    rows = list(csv.DictReader(io.StringIO(content.decode())))
    assert name == "cost-estimate.csv"
    assert [row["vocabulary"] for row in rows] == ["bytes@1"] * 3 + ["letters@1"] * 3
    assert {row["language"]: row["cost"] for row in rows[:3]} == {
        "en": "0.0045",
        "el": "0.009",
        "ja": "0.0135",
    }


def test_a_language_opens_on_a_sentence_beside_the_reference(console, view):
    console.open("cost", **view)
    sample = console.page.get_by_label("Sample sentence")

    console.press("Japanese")
    expect(sample.locator("p[dir]")).to_have_text(["あい", "ab"])
    console.press("Another sentence")

    expect(sample.get_by_label("Japanese in bytes@1").locator(".whole")).to_have_text(["う", "え"])
    expect(sample.get_by_label("English in bytes@1").locator(".token")).to_have_text(["c", "d"])
    expect(sample).to_contain_text("6 tokens in bytes@1")


@pytest.mark.parametrize(
    ("label", "typed", "named"),
    [("Input", "2,50", "input_per_million"), ("Input tokens", "1,5", "input_tokens")],
)
def test_a_number_that_could_be_misread_gives_no_price(console, view, label, typed, named):
    console.expect_refusals(422)
    console.open("cost", **view)

    console.field(label).fill(typed)

    expect(console.alert()).to_contain_text(named)
    expect(console.page.get_by_role("table")).to_have_count(0)
