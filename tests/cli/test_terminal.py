"""What a person sees, on a real pseudo-terminal."""

import re
from itertools import pairwise
from pathlib import Path

STEERING = "\x1b]0;title\x07\x9b\u202e"


def without_styles(screen):
    return re.sub(r"\x1b\[[0-9;]*m", "", screen)


def test_neighbouring_tokens_differ_in_colour(tokenry, lower):
    screen = tokenry.on_terminal("encode", lower, "low lower")

    coloured = re.findall(r"\x1b\[([0-9;]+)m([^\x1b]+)\x1b\[0m", screen)
    assert [text for _, text in coloured] == ["low", " ", "low", "e", "r"]
    assert all(first != second for (first, _), (second, _) in pairwise(coloured))
    assert screen.endswith(f"257 32 257 101 114\n5 tokens in {lower}\n")


def test_without_colour_a_line_parts_the_tokens(tokenry, lower):
    assert "low│e│r\n" in without_styles(
        tokenry.on_terminal("encode", lower, "lower", NO_COLOR="1")
    )


def test_no_text_steers_the_terminal_or_is_read_as_markup(tokenry, server, unique):
    text = f"[bold]:smile:{STEERING}"
    server.train(unique, [text] * 2, split="none")
    (token,) = server.encode(unique, text)

    for command, *rest in (
        ["encode", text],
        ["decode", token],
        ["merges"],
        ["encode", text, "--json"],
    ):
        screen = without_styles(tokenry.on_terminal(command, unique, *rest, COLUMNS="200"))
        assert "[bold]:smile:" in screen
        assert not set(screen) & set("\x1b\x07\x9b\u202e")


def test_cost_is_drawn_as_bars_in_proportion(tokenry, lower):
    translations = ["-t", "en=low", "-t", "de=abcd", "--input-price", "1000000"]

    screen = without_styles(tokenry.on_terminal("cost", lower, *translations))

    bars = dict(re.findall(r"(English|German).* (█+)", screen))
    assert len(bars["German"]) == 4 * len(bars["English"])
    assert "Total: 5 USD" in screen


def test_training_shows_its_progress_and_export_makes_a_file(tokenry, unique):
    Path("text.txt").write_text("low low low lower")

    screen = tokenry.on_terminal("train", unique, "text.txt")

    assert re.search(r"uploading.*━.*100%", screen)
    assert re.search(r"done.*━", screen)
    assert screen.endswith(f"{unique}@1\n")
    name = tokenry.on_terminal("export", unique).strip()
    assert Path(name).read_text() == tokenry("export", unique)
