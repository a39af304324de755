"""A form stores and prices only what the user meant."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from support.browser import figure

RANKS = "YQ== 0\nYg== 1\nYWI= 2\n"


def test_an_option_is_listed_while_folded_and_does_not_reach_the_next_upload(
    console, stocked, unique
):
    console.open("registry/corpora")
    console.drop({f"{unique}-1.txt": "eins"})
    console.unfold("Options")
    console.field("Language").fill("de")
    console.unfold("Options")
    expect(console.page.locator("summary")).to_contain_text("Language: de")
    console.press("Upload")
    expect(console.page.get_by_role("status")).to_contain_text(f"{unique}-1")
    console.drop({f"{unique}-2.txt": "two"})
    console.press("Upload")
    expect(console.page.get_by_role("status")).to_contain_text(f"{unique}-2")

    languages = [stocked.get(f"/corpora/{unique}-{n}")["languages"] for n in (1, 2)]
    assert languages == [["de"], []]


def test_an_import_does_not_take_the_split_of_the_one_before(console, stocked, unique):
    console.open("registry/vocabularies")
    console.drop({f"{unique}.tiktoken": RANKS})
    console.unfold("Options")
    console.field("Split").select_option("o200k")
    console.unfold("Options")
    console.press("Import")
    expect(console.page.get_by_role("status")).to_contain_text(f"{unique}@1")

    merges = "#version: 0.2\na b\n"
    console.drop({"vocab.json": '{"a": 0, "b": 1, "ab": 2}', "merges.txt": merges})
    console.field("Name").fill(unique)
    console.press("Import")
    console.confirm("Add a version")
    console.page.get_by_role("status").get_by_role("link", name=f"{unique}@2").click()

    expect(figure(console.card(f"{unique}@2"), "Split")).to_have_text("gpt2")
    console.link(f"{unique}@1").click()
    expect(figure(console.card(f"{unique}@1"), "Split")).to_have_text("o200k")


def test_saving_stores_one_version_and_asks_before_adding_another(console, stocked, unique):
    def jobs():
        return stocked.get("/jobs", name=unique)["items"]

    console.open("merges", text="low low lower")
    console.field("Name").fill(unique)
    console.button("Save").dblclick(delay=100)
    saved = console.page.get_by_role("status")
    expect(saved).to_contain_text(f"Saved as {unique}@1")
    assert len(jobs()) == 1

    console.field("Training text").fill("new new newer")
    expect(saved).to_have_count(0)
    console.press("Save")
    expect(console.page.get_by_role("dialog")).to_contain_text(f"{unique}@1 exists")
    console.press("Choose another name")
    expect(console.button("Save")).to_be_enabled()
    assert len(jobs()) == 1

    console.press("Save")
    console.confirm("Add a version")
    expect(saved).to_contain_text(f"Saved as {unique}@2")
    assert jobs()[0]["request"] != jobs()[1]["request"]
    console.field("Name").fill("Not a name")
    console.press("Save")
    expect(console.fault("Name")).to_be_visible()
    expect(saved).to_have_count(0)


def test_a_blank_text_is_not_priced_and_folded_tokens_are_listed(console):
    view = {"vocabulary": "bytes@1", "corpus": "pairs", "output_tokens": 0, "requests": 1000}
    console.open("cost", **view, input_tokens=400, fixed_tokens=200)
    total = figure(console.page, "Total with bytes@1")
    expect(console.card("Traffic").locator("summary")).to_contain_text("Fixed tokens: 200")
    expect(total).to_have_text("7.50 USD")  # (400 × (1 + 2 + 3) + 200 × 3) × 1,000 at 2.50

    console.field("As text").check()
    console.field("Input text").fill(" ")
    expect(console.fault("Input text")).to_be_visible()
    expect(total).to_have_count(0)
    console.field("As tokens").check()
    expect(total).to_have_text("7.50 USD")


def test_a_corpus_with_no_english_has_no_reference_until_one_is_chosen(console, stocked, unique):
    console.expect_refusals(422)
    stocked.post("/corpora", name=unique, parallel={"de": ["abcd"], "fr": ["ab"]})
    console.open("cost", vocabulary="bytes@1", corpus=unique)

    expect(console.fault("Reference language")).to_contain_text("Choose a language")
    console.field("Reference language").select_option(label="French")
    expect(console.page.locator(".premium strong")).to_have_text(["2.00×", "1.00×"])


def test_a_date_with_no_time_does_not_make_a_key_that_never_expires(open_console, start_server):
    server = start_server()
    console = open_console(server)
    console.open("registry/keys")
    console.unfold("Limits")
    expiry = console.page.locator("[name=expires_at]")
    expiry.press_sequentially("01022100")
    console.unfold("Limits")
    console.press("Make key")

    expect(console.alert()).to_contain_text("Fill in every part")
    expect(expiry).to_be_focused()
    assert server.get("/keys")["items"] == []

    expiry.fill("2100-01-02T12:00")
    console.press("Make key")
    expect(console.page.get_by_role("dialog")).to_contain_text("Let every admin key expire?")
    console.confirm("Make it anyway")
    expect(console.page.get_by_role("row").last).to_contain_text("2100")


@pytest.mark.parametrize(
    ("name", "typed"), [("min_coverage", "%"), ("min_coverage", "9e"), ("sizes", ";")]
)
def test_a_half_typed_number_is_not_taken_for_none(console, name, typed):
    console.open("registry/jobs", kind="evaluation")
    for listed in ("vocabularies", "corpora"):
        console.page.locator(f"[name={listed}]").get_by_role("checkbox").first.check()
    console.unfold("Options")
    console.page.locator(f"[name={name}]").fill(typed)
    console.press("Start evaluating")

    expect(console.alert()).to_contain_text(f"“{typed}” is not a")


def test_deleting_and_pointing_say_what_callers_would_get_by_now(any_console, stocked, unique):
    console = any_console
    for text in ("abab", "cdcd"):
        stocked.train(unique, [text])
    console.open("registry/vocabularies", ref=f"{unique}@2")
    dialog = console.page.get_by_role("dialog")

    console.press(f"Delete {unique}@2")
    expect(dialog).to_contain_text(f"plain “{unique}” will get {unique}@1 instead")
    console.press("Keep it")

    console.field("Alias").fill("live")
    stocked.http.put(f"/vocabularies/{unique}/aliases/live", json={"version": 1})
    console.press("Point at @2")
    expect(dialog).to_contain_text("Move live from @1 to @2?")


@pytest.mark.parametrize(
    ("path", "view"), [("tokenize", {"show": "chunks"}), ("merges", {"text": "low low"})]
)
def test_a_link_names_the_vocabulary_that_was_chosen_by_default(console, stocked, path, view):
    first = stocked.get("/vocabularies")["items"][0]["vocabulary"]
    console.open(path, **view)

    expect(console.page).to_have_url(re.compile(re.escape(urlencode({"vocabulary": first}))))


def test_a_view_that_is_too_large_for_its_link_says_so(console):
    console.expect_refusals(422)  # the opening request's vocabulary may not be stored
    console.open("tokenize", show="request")
    console.field("Request body").fill("雪" * 120_000)  # nine characters each, in a URL

    expect(console.page.get_by_text("too large for a link")).to_be_visible()
    console.field("Request body").fill("雪")
    expect(console.page.get_by_text("too large for a link")).to_have_count(0)


def test_sizes_may_be_parted_by_commas_unless_that_has_two_readings(console):
    console.expect_refusals(422)  # `bytes` has fewer ids than the first of these sizes
    console.open("registry/jobs", kind="evaluation")
    for listed, name in (("vocabularies", "bytes@1"), ("corpora", "letters")):
        console.page.locator(f"[name={listed}]").get_by_label(name, exact=True).check()

    for typed, sizes in {"300,500,800": [300, 500, 800], "257, 8,000": [257, 8000]}.items():
        console.field("Sizes").fill(typed)
        with console.page.expect_response("**/evaluations") as sent:
            console.press("Start evaluating")
        assert sent.value.request.post_data_json["sizes"] == sizes
        expect(console.button("Start evaluating")).to_be_enabled()
    console.field("Sizes").fill("300,500")
    console.press("Start evaluating")
    expect(console.fault("Sizes")).to_contain_text("Write 300500, or 300 500.")
