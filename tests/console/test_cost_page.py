import codecs
import csv
import io
import json
import os
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from support.browser import figure


@pytest.fixture
def view():
    return {"vocabulary": "bytes@1", "corpus": "pairs"}


def csv_rows(content):
    assert content.startswith(codecs.BOM_UTF8)
    assert content.count(codecs.BOM_UTF8) == 1
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def cells(console, language):
    return console.page.locator("tbody", has=console.button(language)).locator("td.number")


def test_languages_are_sorted_and_priced(console, view):
    console.open("cost", vocabulary="bytes@1")
    console.field("Parallel corpus").select_option("pairs")
    console.field("Output tokens").fill("100")
    console.field("Requests in each language").fill("1,000")
    console.field("Context window").fill("2200")

    expect(cells(console, "English")).to_have_text(
        ["1.00× 1.00–1.00", "1,100", "50.00%", "1,000", "3.50"]
    )
    expect(cells(console, "Japanese")).to_have_text(
        ["3.00× 3.00–3.00", "3,300", "Over: 150.00%", "1,000", "10.50"]
    )
    expect(console.page.locator("tbody th")).to_have_text(["Japanese", "Greek", "English"])
    expect(figure(console.page, "Total with bytes@1")).to_have_text("21.00 USD")
    widths = [bar.bounding_box()["width"] for bar in console.page.locator(".fill").all()]
    assert [width / widths[-1] for width in widths] == pytest.approx([3, 2, 1], abs=0.05)


def test_a_traffic_mix_a_text_and_a_model_reach_the_estimate(console, stocked, view):
    console.open("cost", **view, output_tokens=0, requests=1_000_000)
    total = figure(console.page, "Total with bytes@1")

    console.field("As text").check()
    console.field("Input text").fill("abcd")
    console.field("By language").check()
    console.field("Add a language").select_option("ja")
    console.press("Add")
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

    rows = csv_rows(content)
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


def test_models_are_compared_in_a_chart_and_a_table(console, stocked):
    console.open("cost", models=["gpt-4o", "gpt-4o-mini"], languages=["en", "de"], requests=2000)
    console.press("Remove German")
    console.field("Add a language").select_option(label="Hindi")
    console.press("Add")
    console.press("Add a model")
    console.field("Model 3").fill("anthropic: claude-sonnet-4-5")

    models = ["gpt-4o", "gpt-4o-mini", "anthropic/claude-sonnet-4-5"]
    workload = {"input_tokens": 1000, "output_tokens": 200, "requests": 2000}
    answer = stocked.post("/cost-comparison", models=models, languages=["en", "hi"], **workload)
    costs = [each["languages"][row]["cost"] for row in (0, 1) for each in answer["estimates"]]
    rows = console.rows("Cost by model")
    expect(rows).to_contain_text(["English2,0009.00", "Hindi2,000"])
    expect(rows.locator(".amount")).to_have_count(6)
    assert [cell.get_attribute("title") for cell in rows.locator(".amount").all()] == costs
    expect(rows.locator("td:nth-child(4) .badge")).to_have_text(["cheapest"] * 2)
    expect(console.page.locator("tfoot td").nth(1)).to_have_text("4,000")
    widths = [bar.bounding_box()["width"] for bar in console.page.locator(".fill").all()]
    shares = [float(cost) / float(costs[-1]) for cost in costs]
    assert [width / widths[-1] for width in widths] == pytest.approx(shares, abs=0.01)

    _, content = console.download("Download CSV")
    assert sorted(row["cost"] for row in csv_rows(content)) == sorted(costs)


def test_a_dropped_log_gives_the_spend_by_model_day_and_key(console):
    def record(model, day, team):
        usage = {"prompt_tokens": 1_000_000, "completion_tokens": 0}
        return {"model": model, "usage": usage, "time": f"2025-06-0{day}T12:00:00Z", "team": team}

    log = [record("gpt-4o", 1, "ads"), record("gpt-4o", 2, "<b>"), record("gpt-4o-mini", 2, "ads")]
    log.append(record("no-such-model", 2, "ads"))
    console.open("cost")
    console.drop({"log.jsonl": "\n".join(map(json.dumps, log))}, onto=".grouped-bars")
    groups = console.rows("Spend by group").locator("td:is(.name, :last-child)")

    expect(groups).to_have_text(["gpt-4o", "5.00", "gpt-4o-mini", "0.15"])
    expect(figure(console.page, "Total")).to_have_text("5.15 USD")
    expect(console.rows("Not priced")).to_contain_text(["First at 'log.jsonl', line 4"])
    console.field("Model").uncheck()
    console.field("Day").check()
    expect(groups).to_have_text(["2025-06-01", "2.50", "2025-06-02", "2.65"])
    console.field("Day").uncheck()
    console.field("And by your own keys").fill("team")
    expect(groups).to_have_text(["<b>", "2.50", "ads", "2.65"])
    assert console.serious_findings() == []

    _, content = console.download("Download CSV")
    assert [Decimal(row["cost"] or 0) for row in csv_rows(content)] == [2.5, Decimal("2.65"), 0]


def test_uploaded_translations_are_priced_against_their_english(console, unique):
    console.open("cost", vocabulary="bytes@1")
    console.unfold("Upload translations")
    console.drop({f"{unique}.csv": "German,Source (EN),Japanese\nabcd,ab,あい\n"})
    console.press("Upload")

    expect(console.field("Parallel corpus")).to_have_value(unique)
    expect(console.page.locator(".premium strong")).to_have_text(["3.00×", "2.00×", "1.00×"])
    reference = console.field("Reference language")
    expect(reference).to_have_value("Source (EN)")
    expect(reference.locator("option")).to_have_text(["German", "Japanese", "Source (EN)"])


def test_a_warning_about_one_model_names_it(console):
    console.open("cost", models=["gpt-4o", "gpt-4.1"], languages="en", input_tokens=200_000)

    warning = console.page.locator(".note", has_text="too long")
    expect(warning).to_contain_text("gpt-4o: A request is too long for the model in English")
    expect(console.rows("Cost by model").locator("td").nth(2)).to_contain_text("too long")


def test_a_removed_reference_language_is_not_billed(any_console):
    console, models = any_console, ["gpt-5", "claude-haiku-4-5", "gpt-4o"]
    console.open("cost", models=models, languages=["en", "de", "hi"], output_tokens=300, requests=1)
    console.button("Remove English").dblclick()

    expect(console.rows("Cost by model").locator("td:first-child")).to_have_text(
        ["German", "Hindi"]
    )
    expect(console.page.locator("tfoot td").nth(1)).to_have_text("2")
    for amount in console.page.locator(".amount").all():
        box = amount.bounding_box()
        assert box["x"] + box["width"] < console.page.viewport_size["width"]
    _, content = console.download("Download CSV")
    billed = {row["name"] for row in csv_rows(content) if Decimal(row["cost"])}
    assert billed == {"German", "Hindi"}


def test_the_chosen_languages_outlast_a_change_of_corpus_or_tab(any_console):
    console = any_console
    console.expect_refusals(422)
    console.open("cost", models="gpt-4o", languages=["en", "ja"], vocabulary="bytes", show="models")
    add = console.field("Add a language")
    add.press_sequentially("Fren")
    add.press("Enter")
    pills = console.page.get_by_label("Languages compared").locator(".pill")
    expect(pills).to_contain_text(["English", "Japanese", "French"])
    expect(pills).to_have_count(3)

    console.link("Vocabularies").click()
    expect(console.page.locator("tbody th")).to_have_text(["Japanese", "French", "English"])
    console.field("Parallel corpus").select_option("pairs")
    expect(console.fault("Add a language")).to_contain_text("This corpus has no French.")
    console.press("Remove French")
    expect(console.page.locator("tbody th")).to_have_text(["Japanese", "English"])
    console.press("Use all 3")
    expect(console.page.locator("tbody th")).to_have_text(["Japanese", "Greek", "English"])


def test_an_assumed_cost_is_a_range_and_marks_no_model_that_it_overlaps(any_console, stocked):
    console = any_console
    sent = {"models": ["grok-4", "gpt-4o"], "languages": ["en", "hi"], "requests": 100_000}
    sent |= {"input_tokens": 1000, "output_tokens": 200}
    answer = stocked.post("/cost-comparison", **sent)
    assumed = answer["estimates"][0]
    assert answer["cheapest"]["hin_Deva"] is None
    console.open("cost", **sent)

    def as_range(ends):
        return "–".join(f"{Decimal(end):,.2f}" for end in ends)

    hindi = console.rows("Cost by model").last
    expected = as_range(assumed["languages"][1]["cost_interval"])
    expect(hindi.locator(".amount").first).to_have_text(expected)
    expect(console.page.locator(".grouped-bars")).to_contain_text(expected)
    expect(console.page.locator("tfoot")).to_contain_text(as_range(assumed["total_cost_interval"]))
    expect(hindi).not_to_contain_text("cheapest")
    expect(console.page.get_by_text("No model is marked")).to_be_visible()


def test_a_model_that_is_not_known_to_fit_is_not_marked_cheapest(console, stocked, unique):
    prices = [{"input_per_million": "0.01", "output_per_million": "0.01"}]
    stocked.http.put(f"/models/{unique}", json={"prices": prices}).raise_for_status()
    console.open("cost", models=["gpt-4o", unique], languages="en", input_tokens=5_000_000)

    expect(console.rows("Cost by model").locator(".badge")).to_have_text(
        ["too long", "may not fit"]
    )


def test_a_log_shows_its_own_total_its_repeats_and_each_unpriced_team(any_console):
    console = any_console
    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 0}
    priced = {"id": "chatcmpl-1", "model": "gpt-4o", "usage": usage, "spend": 2, "team": "ads"}
    unpriced = {"model": "no-such-model", "usage": usage, "spend": 1.25, "team": "research"}
    console.open("cost")
    log = "\n".join(map(json.dumps, [priced, priced, unpriced]))
    console.drop({"log.jsonl": log}, onto=".masthead")
    console.field("And by your own keys").fill("team")

    expect(console.rows("Not priced")).to_contain_text(["research"])
    shown = {"Total": "2.50 USD", "Stated in the log": "3.25", "Repeated lines": "1"}
    for name, value in shown.items():
        expect(figure(console.page, name)).to_have_text(value)
    cost = console.rows("Spend by group").locator("td").last
    console.card("Spend").evaluate("(card) => card.scrollIntoView()")
    expect(cost).to_be_in_viewport(ratio=0.99)


def test_a_log_that_has_grown_is_asked_for_again(console, tmp_path):
    log = tmp_path / "log.jsonl"
    line = json.dumps({"model": "gpt-4o", "usage": {"prompt_tokens": 1, "completion_tokens": 1}})
    log.write_text(f"{line}\n")
    os.utime(log, (0, 1_000_000))
    console.open("cost", log="true")
    console.page.locator("[type=file]").set_input_files(log)
    expect(figure(console.page, "Requests priced")).to_have_text("1")

    log.write_text(f"{line}\n{line}\n")
    console.field("Day").check()
    expect(console.alert()).to_contain_text("“log.jsonl” has changed since it was chosen.")
