import json

import pytest
from playwright.sync_api import expect

from support.browser import figure
from support.servers import answer


def left_to_right(tokens):
    """The indexes of tokens on one line, as the eye meets them."""
    edges = [token.bounding_box()["x"] for token in tokens.all()]
    return sorted(range(len(edges)), key=edges.__getitem__)


def test_typing_shows_tokens_and_figures_side_by_side(console, stocked):
    console.open("tokenize", vocabulary=[stocked.reference("gpt2"), "words@1"])
    console.field("Text").fill("red snow\n")
    console.press("Compare another")
    console.field("Vocabulary 3").select_option("bytes")

    gpt2, words = console.card("gpt2@1"), console.card("words@1")
    expect(gpt2.locator(".token .text")).to_have_text(["red", "␣snow", "↵"])
    expect(gpt2.locator(".token .id")).to_have_text(["445", "6729", "198"])
    expect(gpt2.locator(".figures dd")).to_have_text(["3", "3.00", "1.50", "100%", "Exact"])
    expect(words.locator(".figures dd")).to_have_text(["4", "2.25", "2.00", "50%", "Lossy"])
    expect(words.get_by_label("Unknown spellings").locator(".chip")).to_have_text(["↵", "snow"])
    expect(words.locator(".warned .text")).to_have_text(["<unk>", "<unk>"])
    expect(figure(console.card("bytes@1"), "Tokens")).to_have_text("9")
    expect(console.button("Compare another")).to_have_count(0)
    expect(console.page.get_by_text("gpt2@1 needs the fewest tokens (3)")).to_be_visible()


def test_the_keyboard_selects_a_token_and_the_url_keeps_it(console):
    console.open("tokenize", vocabulary="bytes@1", text="a lower")
    detail = console.page.get_by_label("Selected token")

    console.button("Compare another").focus()
    for key in ("Tab", "ArrowRight", "ArrowRight"):
        console.page.keyboard.press(key)
    console.reload_once_url_has("token=0.2")

    expect(figure(detail, "Id")).to_have_text("257")
    expect(figure(detail, "3 bytes")).to_have_text("6C 6F 77")
    expect(detail.get_by_role("listitem")).to_have_text(
        ["Merge 1 l + o → lo", "Merge 2 lo + w → low"]
    )
    console.button("e 101").click()
    expect(detail).to_contain_text("Encoding used no merge for this token.")
    console.press("Close")
    expect(console.button("e 101")).to_be_focused()


def test_the_presets_show_their_quirks(console, stocked):
    console.open("tokenize", vocabulary=stocked.reference("gpt2"))
    card = console.card("gpt2@1")

    console.press("Leading space")
    expect(card.locator(".id")).to_have_text(["301", "1831", "8396", "41236"])
    console.press("Glitch token")
    expect(card.locator(".id")).to_have_text(["43453"])
    console.press("Trailing space")
    expect(card.locator(".warned .id")).to_have_text(["220"])
    expect(card).to_contain_text("The text ends in a space")
    console.press("Emoji")
    expect(card.locator(".whole")).to_have_text(["␣👍🏽", "␣👩\u200d🚀", "␣🇧🇷"])
    for preset in ("Numbers", "Code", "Japanese", "Right to left"):
        console.press(preset)
        ids = stocked.encode("gpt2", console.field("Text").input_value())
        expect(card.locator(".id")).to_have_text([*map(str, ids)])


def test_tokens_that_share_a_character_stand_under_it(console):
    console.open("tokenize", vocabulary="bytes@1", text="😀e\u0301 \u202e\\xe9")

    shared = console.page.locator(".shared")
    expect(shared.locator(".whole")).to_have_text(["😀", "e\u0301", "U+202E"])
    expect(shared.first.locator(".text")).to_have_text(["F0", "9F", "98", "80"])
    expect(shared.nth(1).locator(".text")).to_have_text(["e", "CC", "81"])


def test_right_to_left_text_keeps_its_order_and_its_joins(console, stocked, unique):
    text = "بيت دار 12 ab"
    console.open("tokenize", vocabulary=stocked.train(unique, [text], mode="char"), text=text)
    tokens = console.page.locator(".token .text")

    assert left_to_right(tokens) == [11, 12, 10, 8, 9, 7, 6, 5, 4, 3, 2, 1, 0]
    joined = ["ب\u200d", "\u200dي\u200d", "\u200dت", "␣", "د", "ا", "ر"]
    assert tokens.all_text_contents()[:7] == joined

    console.field("Text").fill("a بيت 12 b")
    expect(tokens).to_have_count(10)
    assert left_to_right(tokens) == [0, 1, 6, 7, 5, 4, 3, 2, 8, 9]


def test_a_bigram_model_gives_the_next_token(console, stocked, unique):
    console.open("tokenize", vocabulary="letters@1", text="CA")

    forecast = console.card("Next token")
    expect(forecast.get_by_role("listitem")).to_have_text(
        ["B37.5%", "C25%", "<unk>12.5%", "A12.5%", "End of text12.5%"]
    )
    expect(forecast.locator(".bar")).to_have_count(5)

    stocked.result(
        stocked.post("/bigram-models", name=unique, vocabulary="bytes", corpus="letters")
    )
    console.page.reload()
    console.field("Bigram model").select_option(unique)
    # Of 3 + 259 counts, the five hold 3, 2, 1, 1 and 1.
    expect(forecast).to_contain_text("96.9% is left for the other 254.")


def test_a_slow_answer_never_replaces_a_newer_one(console):
    console.open("tokenize", vocabulary="bytes@1")
    # The first answer is read at once, so that aborting cannot stop it, and handed over last.
    console.page.evaluate(
        """() => {
            const realFetch = fetch;
            window.fetch = async (url, request) => {
                const response = await realFetch(url, request);
                if (url !== "explain" || !request.body.includes("slow")) return response;
                const body = await response.json();
                await new Promise((resolve) => (window.release = resolve));
                return { ok: true, json: () => body };
            };
        }"""
    )
    tokens = console.page.locator(".token .text")

    console.field("Text").fill("slow")
    console.page.wait_for_function("() => Boolean(window.release)")
    console.field("Text").fill("lo")
    expect(tokens).to_have_text(["lo"])
    console.page.evaluate("async () => { release(); await new Promise(requestAnimationFrame); }")

    assert tokens.all_text_contents() == ["lo"]


def test_an_error_shows_its_detail_and_spares_the_other_columns(console):
    console.expect_refusals(404)
    console.open("tokenize", vocabulary=["bytez", "bytes@1"], text="low")

    expect(console.card("bytez").get_by_role("alert")).to_contain_text(
        "No vocabulary is named 'bytez'. Did you mean 'bytes'?"
    )
    expect(console.card("bytes@1").locator(".id")).to_have_text(["257"])


def test_a_text_too_long_to_explain_is_still_counted(console):
    console.expect_refusals(422)
    console.open("tokenize", vocabulary="bytes@1", text="x" * 70_000)

    expect(console.alert()).to_contain_text("up to 65,536 bytes")
    expect(figure(console.card("bytes@1"), "Tokens")).to_have_text("70,000")


def test_a_request_is_counted_by_part_and_fitted(console, stocked):
    stocked.reference("o200k")
    console.open("tokenize")
    console.link("Request").click()
    request = json.loads(console.field("Request body").input_value())
    parts = stocked.post("/requests/count", format="openai_chat", request=request)["parts"]
    card, rows = console.card("Input tokens"), console.rows("Parts")

    expect(figure(card, "Basis")).to_have_text("Exact")
    expect(rows.locator(".number")).to_have_text([*map(str, parts["messages"]), "3"])
    console.field("Fit to tokens").fill("30")
    expect(card).to_contain_text("Fitting would drop 2 messages, and leave 24 tokens.")
    expect(rows.filter(has_text="would be dropped")).to_contain_text(["2. user", "3. assistant"])

    console.field("Fit to tokens").fill("")
    stored = {"model": "gpt-4o", "input": "Hi", "previous_response_id": "resp_1"}
    console.field("Request body").fill(json.dumps(stored))
    expect(figure(card, "Basis")).to_have_text("Estimated")
    expect(figure(card, "Range")).to_contain_text("or more")
    expect(card).to_contain_text("Not counted: previous_response_id")
    console.field("Room for what is not counted").fill("900")
    console.field("Fit to tokens").fill("1000")
    expect(card).to_contain_text("It fits, so nothing would be dropped.")
    console.field("Request body").fill('{"model": ')
    expect(console.fault("Request body")).to_contain_text("This is not JSON.")


def test_a_text_is_shown_as_chunks_with_their_headings(console):
    console.open("tokenize", vocabulary="bytes@1", text="# A\n\nfirst\n\n## B\n\nsecond")
    console.link("Chunks").click()
    console.field("Tokens in a chunk").fill("14")
    console.field("Read as").select_option("markdown")
    chunks = console.card("Chunks").get_by_role("listitem")

    expect(chunks.locator(".path")).to_have_text(["A", "A › B"])
    expect(chunks.locator("p")).to_have_text(["# A first", "## B second"])

    console.field("Read as").select_option("text")
    console.field("Text").fill("😀a bb cc dd ee ff")
    console.field("Overlap").fill("3")
    expect(chunks.locator("mark")).to_have_text(["dd"])


def test_a_token_that_is_looked_up_whole_shows_the_merges_that_make_it(console, stocked):
    console.open("tokenize", vocabulary=stocked.reference("o200k"), text=" strawberry", token="0.0")

    merges = console.page.get_by_label("Selected token").get_by_role("listitem")
    expect(merges).to_have_count(len(" strawberry") - 1)
    expect(merges.last).to_contain_text("→ ␣strawberry")


def test_a_unigram_token_shows_its_score(console, stocked, unique):
    model = {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0], ["a", -1.5], ["ab", -2.25]]}
    files = {"files": ("tokenizer.json", json.dumps({"version": "1.0", "model": model}))}
    answer(stocked.http.post(f"/vocabularies/{unique}/import", files=files))
    console.open("tokenize", vocabulary=unique, text="aab", token="0.1")

    expect(figure(console.page.get_by_label("Selected token"), "Score")).to_have_text("-2.25")


def test_code_is_shown_as_chunks_with_their_definitions(any_console):
    console = any_console
    methods = [f"def {name}(self):\n        return 1 < 2" for name in ("open", "shut")]
    code = "class Door:\n    " + "\n\n    ".join(methods)
    console.open("tokenize", show="chunks", vocabulary="bytes@1", text=code, max_tokens=60)
    console.field("Read as").select_option("code")
    console.field("Language").select_option("python")
    chunks = console.card("Chunks").get_by_role("listitem")

    expect(chunks.locator("p")).to_have_text([f"class Door: {methods[0]}", methods[1]])
    expect(chunks.last.locator(".path")).to_contain_text("Door")
    console.expect_usable()


@pytest.mark.python313
def test_a_request_to_claude_is_estimated_with_no_vocabulary(any_console, stocked):
    console = any_console
    messages = [{"role": "user", "content": "What is a token?"}]
    request = {"model": "claude-haiku-4-5", "system": "Be brief.", "messages": messages}
    counted = stocked.post("/requests/count", format="anthropic", request=request)
    console.open("tokenize", show="request", request=json.dumps(request))
    card = console.card("Input tokens")

    expect(figure(card, "Count")).to_have_text(str(counted["count"]))
    expect(figure(card, "Basis")).to_have_text("Estimated")
    expect(figure(card, "Range")).to_have_text(f"{counted['low']} to {counted['high']}")
    expect(card).to_contain_text("with ctok")
    console.expect_usable()
