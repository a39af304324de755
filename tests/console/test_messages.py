"""A message stands at its field, in the page's words, where it can be seen."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.browser import figure

PRICED = {"vocabulary": "bytes@1", "corpus": "pairs", "mix": ["en:1", "ja:2"]}


@pytest.mark.parametrize("width", [1280, 375])
def test_a_value_that_gives_no_price_says_why_at_its_field(open_console, stocked, width):
    console = open_console(stocked, width=width)
    console.expect_refusals(422)
    console.open("cost", **PRICED)
    cases = [
        ("Input price", "", "Enter a price, even if it is 0."),
        ("Output price", "2,50", "“2,50” has a comma."),
        ("Input tokens", "1,5", "“1,5” is not a whole number."),
        ("Input tokens", "2000000000", "Enter a number from 0 to 1,000,000,000."),
        ("Requests in Japanese", "300.000", "could be a decimal point. Write 300000 or 300,000."),
    ]
    for label, typed, said in cases:
        before = console.field(label).input_value()
        console.field(label).fill(typed)

        message = console.fault(label)
        expect(message).to_contain_text(said)
        expect(message).to_contain_text(f"{label}: ")
        expect(message).to_be_in_viewport(ratio=0.99)
        expect(console.page.get_by_role("table")).to_have_count(0)
        console.field(label).fill(before)


def test_the_servers_refusals_use_the_pages_labels(console):
    console.expect_refusals(422)
    console.open("cost", **PRICED, cached_tokens=5000)
    cached = console.fault("Input read from a cache")
    expect(cached).to_contain_text("is a part of the tokens that are sent, so it is at most 1,000.")
    expect(cached).to_be_in_viewport()

    console.open("cost", models=["gpt-4o", "no-such-model"])
    expect(console.fault("Model 2")).to_contain_text("Choose a model from the list")
    expect(console.fault("Model 2")).not_to_contain_text("GET")

    console.open("registry/corpora")
    console.drop({"pairs-2.csv": "en,de\nlow,tief\n"})
    console.press("Upload")
    expect(console.alert()).to_contain_text(
        "“en” or “de” as “Column or key of the text”, or tick “Parallel” if"
    )

    console.open("registry/vocabularies", ref="words@1")
    console.field("Format").select_option("gpt2")
    console.press("Download")
    expect(console.fault("Format")).to_contain_text("As “GPT-2 (zip)”, this vocabulary")
    expect(console.fault("Format")).not_to_contain_text("huggingface")


def test_a_form_that_is_incomplete_says_what_to_do_and_sends_nothing(console):
    console.open("registry/vocabularies")
    console.drop({"tokenizer.json": "{}"})
    console.field("Name").fill("org/Model")
    console.press("Import")
    expect(console.fault("Name")).to_contain_text("as in org-model.")
    expect(console.field("Name")).to_be_focused()

    console.link("Jobs").click()
    console.field("Name").fill("new")
    console.press("Start training")
    expect(console.alert()).to_have_text("Corpora: Tick at least one.")
    console.field("Evaluate").check()
    console.press("Start evaluating")
    expect(console.alert()).to_have_text("Vocabularies: Tick at least one.")


def test_a_deleted_corpus_leads_to_the_list(console):
    console.expect_refusals(404)
    console.open("registry/corpora", name="zzzzqq")

    expect(console.alert()).to_contain_text("No corpus is named 'zzzzqq'.")
    console.alert().get_by_role("link").click()
    expect(console.card("Corpora")).to_be_visible()


def test_warnings_name_the_pages_own_steps_and_keep_the_users_text(console, stocked, unique):
    special = stocked.train(unique, ["abab"], special_tokens=["<|end|>"])
    console.open("tokenize", vocabulary=[special, "words@1"], text="<|end|>")
    card = console.card(special)
    expect(card).to_contain_text("Tick “Read special tokens” if you mean the token.")
    expect(console.page.get_by_text("a coverage of at least 99.5%")).to_be_visible()
    console.field("Read special tokens").check()
    expect(card.locator(".token .text")).to_have_text(["<|end|>"])
    expect(figure(card, "Tokens")).to_have_text("1")

    console.open("tokenize", vocabulary=stocked.reference("bert"), text="👩\u200d🚀")
    expect(console.card("bert@1").locator(".note")).to_contain_text("“👩\u200d🚀”")
    console.field("Text").fill("   ")
    expect(console.card("bert@1")).to_contain_text("This vocabulary drops all of this text.")


def test_a_long_prompts_warning_comes_first_and_no_panel_covers_a_token(console, stocked):
    console.open("tokenize", vocabulary=stocked.reference("gpt2"), text="The river runs. " * 700)
    card = console.card("gpt2@1")
    warning, tokens = card.locator(".note"), card.locator(".token")
    expect(warning).to_have_text(re.compile(r"The text ends in a space.* Leave it out\.$", re.S))
    assert warning.bounding_box()["y"] < tokens.first.bounding_box()["y"]

    for token in (tokens.first, tokens.nth(200)):
        token.click()
        expect(token).to_have_attribute("aria-pressed", "true")
        panel = console.page.get_by_label("Selected token")
        expect(panel).to_be_in_viewport(ratio=0.99)
        expect(token).to_be_in_viewport(ratio=0.9)
        assert token.bounding_box()["y"] < panel.bounding_box()["y"]


@pytest.mark.parametrize("width", [1280, 375])
def test_a_long_name_leaves_a_jobs_outcome_in_view(open_console, stocked, unique, width):
    reference = stocked.train(unique.replace("-", "").ljust(64, "w"), ["abab"])
    console = open_console(stocked, width=width)
    console.open("registry/jobs")

    expect(console.link(reference)).to_be_in_viewport(ratio=0.99)


def test_a_dialog_closes_on_back(console):
    console.open("registry/corpora")
    console.link("letters").click()
    console.press("Delete letters")
    expect(console.page.get_by_role("dialog")).to_be_visible()

    console.page.go_back()
    expect(console.page.get_by_role("dialog")).to_have_count(0)


def test_a_message_is_built_from_its_parameters_or_shown_as_it_came(any_console, unique):
    console = any_console
    console.expect_refusals(422)
    console.open("cost", **PRICED, currency="x" * 201)
    expect(console.fault("Currency")).to_contain_text("This takes from 1 to 200 characters.")

    console.open("registry/vocabularies")
    console.drop({f"{unique}.tiktoken": "YQ== 0\nYg== 1\n"})
    console.press("Import")
    expect(console.fault("Split")).to_contain_text("Choose a split")

    console.open("registry/corpora")
    console.drop({f"{unique}.txt": "low"})
    console.unfold("Options")
    console.field("Column or key of the text").fill("body")
    console.press("Upload")
    expect(console.alert()).to_contain_text("Choose their “Format”, or clear")

    detail = 'Run `pip install ".[code]"` for code.'
    problem = {"code": "extra_missing", "detail": detail}
    problem["errors"] = [{"pointer": "/structure", "detail": detail}]
    console.page.route("**/chunk", lambda route: route.fulfill(status=422, json=problem))
    console.open("tokenize", show="chunks", vocabulary="bytes@1")
    expect(console.fault("Read as")).to_contain_text('Run pip install ".[code]" for code.')
    console.page.unroute("**/chunk")


def test_a_job_names_its_subject_and_the_size_that_it_reached(console, stocked, unique):
    job = stocked.post("/vocabularies", name=unique, documents=["abab"], vocab_size=32_000)
    stocked.result(job)
    console.open("registry/jobs", id=job["id"])
    expect(figure(console.page, "Target size")).to_have_text("32,000")
    expect(figure(console.card("Result"), "Ids")).to_have_text("257")

    dataset = {"vocabulary": "bytes", "corpora": ["letters"], "format": "npy", "separator": ""}
    stocked.result(stocked.post("/datasets", name=unique, **dataset))
    stocked.http.delete(f"/datasets/{unique}")
    console.open("registry/jobs")
    expect(console.link(f"Remove the files of {unique}")).to_be_visible()


def test_a_request_too_long_for_its_model_is_not_said_to_fit(console, stocked):
    stocked.reference("o200k")
    function = {"name": "weather", "arguments": '{"city": "Oslo"}'}
    messages = [
        {"role": "user", "content": "Rain? " * 500},
        {
            "role": "assistant",
            "tool_calls": [{"id": "1", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "1", "content": "Yes"},
    ]
    request = {"model": "gpt-4o", "messages": messages, "max_tokens": 127_900}
    console.open("tokenize", show="request", request=json.dumps(request), limit=5000)

    card = console.card("Input tokens")
    expect(card).to_contain_text("too long for the model")
    expect(card).to_contain_text("That is for your limit of 5,000 tokens.")
    expect(card).not_to_contain_text("It fits")
    expect(console.rows("Parts").nth(1)).to_contain_text('weather({"city": "Oslo"})')


def test_no_message_about_an_earlier_key_stays(open_console, start_server):
    server = start_server()
    console = open_console(server, width=375)
    console.expect_refusals(401, 409)
    console.open("registry/keys")
    console.field("Name").fill("first")
    console.press("Make key")
    secret = console.page.locator(".secret")
    key = secret.text_content()

    console.field("Name").fill("first")
    console.press("Make key")
    expect(console.alert()).to_contain_text("first")
    expect(secret).to_have_count(0)

    expired = {"code": "key_expired", "detail": "This key expired."}
    console.page.route("**/keys", lambda route: route.fulfill(status=401, json=expired), times=1)
    console.press("Make key")
    expect(console.field("API key")).to_be_visible()
    console.sign_in(key)
    expect(console.field("Name")).to_have_value("first")
    expect(console.alert()).to_have_count(0)
