import pytest
from playwright.sync_api import expect

from support.browser import figure

TEXT = "low low low lower lower newest newest widest"


def ledger(console):
    return console.card("Ledger").locator("tbody tr")


def test_stepping_follows_the_ledger_forward_and_back(console):
    console.open("merges", text=TEXT, probe="lowest", vocabulary="bytes@1")
    console.field("Characters").check()
    figures = console.page.locator("figcaption strong")
    training, probe = console.card("Training"), console.card("Probe")

    expect(figures).to_have_text(["12", "44", "1.00"])
    expect(training.locator(".pair-left")).to_have_text(["l"] * 5)
    expect(training.locator(".pair-right")).to_have_text(["o"] * 5)
    for _ in range(4):
        console.press("Step")
    expect(ledger(console)).to_have_text(
        ["4es + t → est3", "3e + s → es3", "2lo + w → low5", "1l + o → lo5"]
    )
    expect(figures).to_have_text(["16", "28", "1.57"])
    expect(probe.locator(".token")).to_have_text(["low", "est"])
    expect(figure(probe, "Tokens after 4 merges")).to_have_text("2")
    expect(figure(probe, "Tokens in bytes@1")).to_have_text("4")

    console.press("Back")
    console.reload_once_url_has("step=3")
    expect(probe.locator(".token")).to_have_text(["low", "es", "t"])
    expect(training.locator(".pair-left")).to_have_text(["es"] * 3)
    console.press("Reset")
    expect(ledger(console)).to_have_count(0)


def test_auto_play_stops_for_a_reason_and_save_trains_the_same(console, stocked, unique):
    console.open("merges", text="low low low lower", probe="my probe")
    training = console.card("Training")
    console.field("Speed").fill("60")
    console.press("Auto-play")
    expect(training).to_contain_text("Stopped after 3 merges")
    expect(training).to_contain_text("nothing that is left occurs often enough")

    console.field("Target size").fill("258")
    expect(training).to_contain_text("Stopped after 2 merges")
    expect(training).to_contain_text("reached its target size")
    console.field("Name").fill(unique)
    console.press("Save")
    expect(console.page.get_by_role("status")).to_contain_text(f"Saved as {unique}@1")

    saved = stocked.get(f"/vocabularies/{unique}")
    assert (saved["size"], saved["stop_reason"]) == (258, "vocab_size")
    console.link("Tokenize with it").click()
    expect(console.card(f"{unique}@1")).to_be_visible()
    expect(console.field("Text")).to_have_value("my probe")


@pytest.mark.parametrize("mode", ["byte_bpe", "char_bpe"])
def test_the_replay_agrees_with_the_trainer_at_every_step(console, stocked, mode):
    sentences = stocked.get("/corpora/starter/documents", limit=1000)["items"][::40]
    text = "aaaaaaa 😀😀😀 " + "\n".join(each["text"] for each in sentences)
    probe = "aaaaa ☃☃ shipped 😀"
    request = {"documents": [text], "mode": mode, "probe": probe}
    preview = stocked.post("/preview", **request)
    halfway = stocked.post("/preview", **request, max_merges=len(preview["merges"]) // 2)
    console.open("merges")

    replayed = console.page.evaluate(
        """async ([{ documents, probe, merges }, mode]) => {
            const { Replay } = await import("/console/merges/replay.js");
            const text = new Replay(documents[0].pieces, merges, mode);
            return {
                counts: merges.map(({ rank }) => text.at(rank).tokens.length),
                probe: new Replay(probe.pieces, merges, mode).at(merges.length >> 1).tokens,
            };
        }""",
        [preview, mode],
    )

    assert len(preview["merges"]) > 50
    assert replayed["counts"] == [row["corpus_tokens"] for row in preview["merges"]]
    placed = [{name: token[name] for name in halfway["tokens"][0]} for token in replayed["probe"]]
    assert placed == halfway["tokens"]


def test_a_long_text_shows_the_part_that_merges_next(console):
    filler = "".join(map(chr, range(0x4E00, 0x4E00 + 1500)))
    console.open("merges", text=f"{filler} xy xy", mode="char_bpe")

    training = console.card("Training")
    expect(training.locator(".pair-left")).to_have_text(["x", "x"])
    expect(training).to_contain_text("Characters 1,401 to 1,506 of 1,506")


def test_an_empty_text_says_so_and_typing_goes_on(console):
    console.expect_refusals(422)
    console.open("merges")

    console.field("Training text").fill("")
    expect(console.fault("Training text")).to_contain_text("There is no text to train on.")
    console.field("Training text").fill("ab")
    expect(console.card("Training")).to_contain_text("Stopped after 0 merges")
