"""What the user has typed or chosen is not thrown away."""

import re

from playwright.sync_api import expect

from support.browser import figure


def test_traffic_and_price_outlast_a_change_of_corpus(console, stocked, unique):
    stocked.post("/corpora", name=unique, parallel={"English": ["ab"], "jpn_Jpan": ["あ"]})
    traffic = {"mix": ["en:1000", "ja:2000"], "output_tokens": 0, "input_per_million": 2}
    console.open("cost", vocabulary="bytes@1", corpus="pairs", **traffic)
    total = figure(console.page, "Total with bytes@1")
    expect(total).to_have_text("14.00 USD")  # 1 + 2 × 3 million tokens

    console.field("Parallel corpus").select_option(unique)
    expect(total).to_have_text("8.00 USD")  # 1 + 2 × 1.5 million
    console.field("The same in each").check()
    console.field("By language").check()
    expect(console.field("Requests in Japanese")).to_have_value("2000")

    console.link("Usage log").click()
    console.link("Registry").click()
    console.link("Corpora").click()
    console.link("pairs").click()
    console.link("Price with it").click()
    expect(total).to_have_text("14.00 USD")


def test_a_typed_text_comes_back_after_a_preset(console):
    console.open("tokenize", vocabulary="bytes@1")
    text = console.field("Text")
    ways_back = (
        lambda: console.page.keyboard.press("ControlOrMeta+z"),
        console.page.go_back,
        lambda: console.press("Your text 3"),
    )
    for number, go_back in enumerate(ways_back):
        text.fill(f"my text {number}")
        console.press("Code")
        expect(console.page.locator(".token").first).to_contain_text("d")
        assert text.input_value().startswith("def amounts(rows):\n    for")
        go_back()
        expect(text).to_have_value(f"my text {number}")


def test_a_pages_own_tab_and_a_link_to_it_keep_its_text(console):
    console.open("tokenize", vocabulary="bytes@1", text="mine")
    console.link("Tokenize").click()
    expect(console.field("Text")).to_have_value("mine")

    console.open("registry/vocabularies", ref="words@1")
    console.link("Tokenize with it").click()
    expect(console.card("words@1")).to_be_visible()
    expect(console.field("Text")).to_have_value("mine")


def test_a_form_keeps_its_values_while_other_pages_are_open(console):
    console.open("registry/corpora")
    console.drop({"notes.txt": "low"})
    console.link("Jobs").click()
    console.field("Name").fill("half-done")
    console.field("letters").check()
    console.field("Evaluate").check()
    console.link("Merges").click()
    console.link("Registry").click()
    console.field("Train").check()

    expect(console.field("Name")).to_have_value("half-done")
    expect(console.field("letters")).to_be_checked()
    console.link("Corpora").click()
    expect(console.page.get_by_label("Chosen files")).to_contain_text("notes.txt")


def test_a_failed_preview_keeps_the_player_and_can_be_tried_again(console):
    console.expect_refusals(503)
    console.open("merges", text="low low lower")
    console.page.route("**/preview", lambda route: route.fulfill(status=503), times=1)

    console.field("Training text").fill("abab abab")
    expect(console.alert()).to_contain_text("503")
    expect(console.button("Step")).to_be_enabled()
    expect(console.button("Save")).to_be_disabled()
    console.press("Try again")

    expect(console.card("Training").locator(".token").first).to_have_text("a")
    expect(console.alert()).to_have_count(0)


def test_a_typed_text_outlasts_an_edited_preset(any_console):
    console = any_console
    console.open("tokenize", vocabulary="bytes@1", text="mine")
    text = console.field("Text")
    console.press("Numbers")
    text.fill("380 and more")
    console.press("Code")

    console.press("Your text")
    expect(text).to_have_value("mine")
    console.press("Your text 2")
    expect(text).to_have_value("380 and more")


def test_trying_again_restores_every_column_and_escape_closes_a_token(any_console):
    console = any_console
    console.expect_refusals(503)
    failing = re.compile("/(explain|compare)$")
    console.page.route(failing, lambda route: route.fulfill(status=503))
    console.open("tokenize", vocabulary=["bytes@1", "words@1"], text="low")
    console.page.unroute(failing)

    console.button("Try again").first.click()
    expect(figure(console.page, "Tokens")).to_have_text(["1", "1"])
    expect(console.alert()).to_have_count(0)

    token = console.page.locator(".token").first
    token.click()
    console.button("Close").press("Escape")
    expect(console.page.get_by_label("Selected token")).to_have_count(0)
    expect(token).to_be_focused()


def test_files_that_are_chosen_one_by_one_are_all_kept(any_console):
    console = any_console
    console.open("registry/vocabularies")
    for name in ("vocab.json", "wrong.txt", "merges.txt", "merges.txt"):
        console.drop({name: "{}"})
    console.button("Remove wrong.txt").dblclick()

    chosen = console.page.get_by_label("Chosen files").locator("bdi")
    expect(chosen).to_have_text(["vocab.json", "merges.txt"])


def test_a_tables_last_column_is_in_view_on_a_phone(open_console, stocked):
    console = open_console(stocked, width=375)
    for section in ("corpora", "bigrams"):
        console.open(f"registry/{section}")
        for cell in console.page.locator("tbody td:last-child").all():
            box = cell.bounding_box()
            assert box is None or box["x"] + box["width"] < 375


def test_an_extended_vocabularys_curve_has_each_new_merge(stocked, unique):
    text = "zqxjzqxj vkwqvkwq " * 3
    reference = stocked.train(unique, [text], base=stocked.reference("gpt2"), max_merges=4)

    points = stocked.get(f"/vocabularies/{reference}/curve")["items"]
    assert [bool(point["bytes_per_token"]) for point in points] == [True] * 4
