"""Markdown and code. The samples are model-written, and `audit` judges the cuts."""

import argparse
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chunking import audit
from support.manual import PROJECT
from tokenry.chunking import code, limits
from tokenry.chunking.chunking import Chunker
from tokenry.chunking.languages import LANGUAGES
from tokenry.chunking.limits import NO_LIMITS, Limits
from tokenry.contract.chunking import ChunkOptions
from tokenry.errors import InvalidInput

MARKDOWN_PARTS = [
    *["# Ferry\n", "## Times ##\n", "Harbour\n===\n", "\n", "\r\n", "\r", "---\n", "[a]: /b\n"],
    *["```sh\nrun --all\n\nstop\n```\n", "~~~\n", "    indented\n", "<div>\nHi\n</div>\n"],
    *["| a | b |\n|---|---|\n| 1 | 2 |\n", "- one\n", "  - two and two\n", "1. first\n", "> "],
    *[
        "The ferry leaves at nine. ",
        "It sells bread:\n",
        "港のカフェ。",
        "e\u0301",
        "👍🏽",
        " ",
        "\0",
    ],
]
CODE_PARTS = [
    *["def f(a):\n", "class C:\n", "    return 'é. 港'\n", "@cache\n", "# note\n", '"""', "\n"],
    *["function g() {\n", "int h(void) {\n", "fn i() {\n", "func j() {\n", "class K {\n", "}", "("],
    *["// note\n", "/* a\n b */", "x = y + 1;", "#[test]\n", "\r\n", "\r", " ", "\u0301", "\ufeff"],
]

# For each language: a file with a place for a body, a statement, and the path of that body.
SOURCES = {
    "python": (
        "import os\n\nclass Café:\n    # Opens.\n    @cache\n    def open(self):\n{}\n",
        "        total = add(total, 'é')\n",
        ["Café", "open"],
    ),
    "javascript": (
        "class Cafe {\n  // Opens.\n  open() {\n    const serve = () => {\n{}    };\n  }\n}\n",
        "      total = add(total, 'é');\n",
        ["Cafe", "open", "serve"],
    ),
    "typescript": (
        "export class Cafe {\n  // Opens.\n  @cache\n  open(at: number): void {\n{}  }\n}\n",
        "    total = add<number>(total, 1);\n",
        ["Cafe", "open"],
    ),
    "tsx": (
        "// Opens.\nexport function Cafe(props: Props) {\n{}}\n",
        "  menu.push(<b>é</b>);\n",
        ["Cafe"],
    ),
    "go": (
        "package cafe\n\n// Opens.\nfunc (c *Cafe) Open() {\n{}}\n",
        '\ttotal = add(total, "é")\n',
        ["Open"],
    ),
    "rust": (
        "impl Shop for Cafe {\n    /// Opens.\n    #[inline]\n    fn open(&self) {\n{}    }\n}\n",
        "        total = add(total, 'é');\n",
        ["Cafe", "open"],
    ),
    "java": (
        "class Cafe {\n  /** Opens. */\n  @Override\n  void open() {\n{}  }\n}\n",
        "    total = add(total, 'é');\n",
        ["Cafe", "open"],
    ),
    "c": (
        "/* Opens. */\nstatic char *\nopen_cafe(struct cafe *c)\n{\n{}}\n",
        '  total = add(total, "é");\n',
        ["open_cafe"],
    ),
    "cpp": (
        "namespace port {\n// Opens.\ntemplate <class T>\nT& Cafe::open() {\n{}}\n}\n",
        '  total = add(total, "é");\n',
        ["port", "Cafe::open"],
    ),
}


def chunk(tokenizer, text, max_tokens, language=None, limits=NO_LIMITS, **options):
    options = {"structure": "code" if language else "markdown", "add_special": False, **options}
    chosen = ChunkOptions(max_tokens=max_tokens, language=language, **options)
    return Chunker(tokenizer, chosen, limits).chunk(text)


def assert_covers(tokenizer, text, chunks, max_tokens, overlap=0, **options):
    for each in chunks:
        assert each.text == text[each.start : each.end] != ""
        assert each.count == tokenizer.count(each.text, **options) <= max_tokens
    for before, after in pairwise(chunks):
        assert before.start < after.start <= before.end < after.end
        assert tokenizer.count(text[after.start : before.end]) <= overlap
    assert (chunks[0].start, chunks[-1].end) == (0, len(text))


def faults(tokenizer, text, chunks, max_tokens, language):
    def fits(part):
        return tokenizer.count(part) <= max_tokens

    outline, offsets = audit.outline(text, language), [(each.start, each.end) for each in chunks]
    broken = audit.broken(text, audit.fitting_units(text, outline, fits), offsets)
    found = [*broken, *audit.stranded(text, outline, offsets, fits)]
    return [text[each.start : each.end] for each in found]


def joined(parts):
    return st.lists(st.sampled_from(parts), min_size=1, max_size=40).map("".join)


@pytest.mark.slow
@settings(max_examples=40)
@given(
    document=st.tuples(joined(MARKDOWN_PARTS), st.none())
    | st.tuples(joined(CODE_PARTS), st.sampled_from(list(LANGUAGES))),
    max_tokens=st.integers(14, 40),
    overlap=st.integers(0, 11),
    add_special=st.booleans(),
)
def test_any_text_is_covered_by_chunks_that_fit(
    tokenizer, document, max_tokens, overlap, add_special
):
    text, language = document
    chunks = chunk(tokenizer, text, max_tokens, language, overlap=overlap, add_special=add_special)
    assert_covers(tokenizer, text, chunks, max_tokens, overlap, add_special=add_special)


@settings(max_examples=300)
@given(text=joined(MARKDOWN_PARTS), max_tokens=st.integers(8, 40), overlap=st.integers(0, 7))
def test_no_fence_table_or_item_that_fits_is_cut(load, text, max_tokens, overlap):
    gpt2 = load("gpt2")
    text = "\n" + text  # so that a rule does not start front matter
    chunks = chunk(gpt2, text, max_tokens, overlap=overlap)
    outline = audit.outline(text, None)
    for unit in audit.fitting_units(text, outline, lambda part: gpt2.count(part) <= max_tokens):
        edges = [edge for each in chunks for edge in (each.start, each.end)]
        assert [edge for edge in edges if unit.start < edge < unit.end] == []


@pytest.mark.parametrize(
    ("files", "language"),
    [
        (sorted(PROJECT.glob("docs/guides/*.md")), None),
        ([Path(argparse.__file__)], "python"),
        (sorted(PROJECT.glob("service/tokenry/console/lib/*.js")), "javascript"),
        (sorted(PROJECT.glob("service/kernel/base/*.?pp")), "cpp"),
    ],
)
def test_real_files_have_no_unit_broken_and_no_lead_stranded(load, files, language):
    gpt2, plain_faults = load("gpt2"), []
    for text in (file.read_text() for file in files):
        chunks = chunk(gpt2, text, 256, language, overlap=32)
        assert_covers(gpt2, text, chunks, 256, 32)
        assert faults(gpt2, text, chunks, 256, language) == []
        plain_faults += faults(
            gpt2, text, Chunker(gpt2, ChunkOptions(max_tokens=256)).chunk(text), 256, language
        )
    assert plain_faults


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_definition_stays_whole_with_its_comment_or_is_cut_at_line_ends(load, language):
    gpt2, (template, statement, path) = load("gpt2"), SOURCES[language]
    short, long = (template.replace("{}", statement * count) for count in (2, 30))

    for max_tokens in range(gpt2.count(short), gpt2.count(short) + 40, 4):
        chunks = chunk(gpt2, short * 5, max_tokens, language)
        assert faults(gpt2, short * 5, chunks, max_tokens, language) == []

    chunks = chunk(gpt2, long, 80, language, overlap=30)
    assert all(each.text.endswith("\n") for each in chunks)
    assert all(long[each.start - 1] == "\n" for each in chunks[1:])
    assert chunks[2].start < chunks[1].end
    assert chunks[2].path == path


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Intro goes here.\n\n¦## Install\n\nRun the installer.", "a heading starts a chunk"),
        ("One two three four.\n\n¦# A\n\n## B\n\nFive six seven.", "headings stay together"),
        ("# Title\n\nOne two three four. ¦Five six seven.", "a paragraph gives way to a heading"),
        ("Hi.\n\n# Title\n\n¦```\none two three four five\n```", "a fence does not"),
        ("# A\n¦## B\n```\none two three four five s\n```", "the nearest heading stays"),
        ("```\none two three\nfour five six\n¦seven eight nine\n```", "a long fence, by lines"),
        ("One two three four.\n\n¦a | b\n--|--\n1 | 2\n3 | 4\n5 | 6\n7 | 8\n¦9 | 0\n", "by rows"),
        ("- one\n  - two three four\n¦  - five six\n    seven eight\n", "a long item, by items"),
        ("One two. Three four five.\r¦# Title\rSix seven eight.", "old line ends"),
    ],
)
def test_markdown_is_cut_where_marked(load, text, rule):
    chunks = chunk(load("characters"), text.replace("¦", ""), 38)
    assert "¦".join(each.text for each in chunks) == text, rule


def test_a_heading_goes_with_its_paragraph_in_cl100k(load):
    first = "Intro text goes here and it is long enough.\n\n"
    second = "## Install\n\nRun the installer and wait for it to finish."
    chunks = chunk(load("cl100k"), first + second, 16)
    assert [(each.text, each.path) for each in chunks] == [(first, []), (second, ["Install"])]


def test_a_long_line_of_code_is_cut_between_its_parts_and_not_in_a_string(load):
    text = 'raise ValueError(first_argument, "Bad input. Try again.", second_argument, third)\n'
    chunks = chunk(load("characters"), text, 50, "python")
    assert len(chunks) > 1
    assert any('"Bad input. Try again."' in each.text for each in chunks)


@pytest.mark.parametrize("start", ["", "\ufeff", "---\ntitle: Ferry\n---\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_path_has_the_headings_over_a_chunk(load, start, line_end):
    body = "One two three four five six seven eight nine ten.\n\n"
    headings = ["# Port\n", "### `Deep` ###\n", "Times\n-----\n", "```\n# not\n```\n", "# Café\n"]
    text = (start + "".join(heading + body for heading in headings)).replace("\n", line_end)
    paths = [each.path for each in chunk(load("gpt2"), text, 30, overlap=5)]
    distinct = list(dict.fromkeys(tuple(path) for path in paths if path))
    assert distinct == [("Port",), ("Port", "`Deep`"), ("Port", "Times"), ("Café",)]


def test_a_chunk_of_white_space_has_the_path_before_it(load):
    chunks = chunk(load("characters"), "\n" * 30 + "# A\none" + "\n" * 60 + "# B\ntwo", 20)
    paths = [each.path for each in chunks if each.text.isspace()]
    assert (paths[0], paths[-1], chunks[-1].path) == ([], ["A"], ["B"])


def test_an_indent_that_does_not_fit_with_its_method_is_not_a_chunk_by_itself(load):
    method = "def long(self):\n        return 'one two three four five six seven eight'"
    text = f"class C:\n    def a(self):\n        return 1\n\n    {method}"
    chunks = chunk(load("characters"), text, len(method) + 1, "python")
    assert [each.text for each in chunks] == [text.removesuffix(method), method]


def test_a_chunk_of_several_definitions_has_the_path_around_them_all(load):
    methods = "".join(f"    def m{number}(self):\n        return 1\n" for number in range(4))
    last = "    # Last.\n    def last(self):\n        return 'one two three four five'\n"
    chunks = chunk(load("characters"), f"class C:\n{methods}{last}", 80, "python")
    assert [each.path for each in chunks] == [["C"], ["C"], ["C", "last"]]


def test_overlap_repeats_whole_items_and_shrinks_before_a_fence_is_cut(load):
    text = "- one\n- two\n- three\n- four\n- five\n\n```\none two three\n```\n"
    chunks = chunk(load("characters"), text, 24, overlap=12)
    assert [each.text for each in chunks] == [
        "- one\n- two\n- three\n",
        "- three\n- four\n- five\n\n",
        "```\none two three\n```\n",
    ]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("> " * 2_000 + "deep\n", None),
        ("".join(" " * (2 * depth) + "- deep\n" for depth in range(150)), None),
        ("# heading\n" * 2_000, None),
        ("x = " + "[\n" * 2_000 + "]\n" * 2_000, "python"),
        ("f(function () {" * 1_000 + "})" * 1_000, "javascript"),
        ("This is prose, and }{ not Rust.\n" * 200, "rust"),
    ],
    ids=["quotes", "items", "headings", "lists", "callbacks", "prose"],
)
def test_deep_or_unparsable_text_is_still_chunked(load, text, language):
    assert_covers(load("gpt2"), text, chunk(load("gpt2"), text, 50, language), 50)


@pytest.mark.parametrize("language", [None, "python"])
def test_a_text_that_takes_too_long_to_parse_is_refused(load, monkeypatch, language):
    text = "# Title\ndef f():\n    return 1\n" * 200
    assert any(each.path for each in chunk(load("gpt2"), text, 20, language))
    monkeypatch.setattr(limits, "_PARSE_SECONDS", -1_000)
    with pytest.raises(InvalidInput) as caught:
        chunk(load("gpt2"), text, 20, language)
    assert caught.value.code == "structure_too_slow"


@pytest.mark.parametrize("language", [None, "python"])
def test_a_text_past_a_limit_is_refused(load, language):
    text = "é = 1\n\n" * 100
    with pytest.raises(InvalidInput, match="at most 799 bytes"):
        chunk(load("gpt2"), text, 20, language, limits=Limits(structured_bytes=799))
    with pytest.raises(InvalidInput, match="more than 99 blocks") as caught:
        chunk(load("gpt2"), text, 20, language, limits=Limits(blocks=99))
    assert (caught.value.code, caught.value.parameters["limit"]) == ("too_many_blocks", 99)
    assert chunk(load("gpt2"), text, 20, language, limits=Limits(structured_bytes=800))


@pytest.mark.parametrize("language", [None, "python"])
def test_parsing_stops_when_its_check_raises(load, language):
    checks = []

    def check():
        checks.append(1)
        if len(checks) > 3:
            raise ConnectionError

    with pytest.raises(ConnectionError):
        chunk(load("gpt2"), "a = 1\n\n" * 5_000, 20, language, limits=Limits(check=check))
    assert len(checks) == 4


def test_a_missing_grammar_gives_the_install_command(load, monkeypatch):
    code.load_grammar.cache_clear()
    monkeypatch.setitem(sys.modules, "tree_sitter_go", None)
    with pytest.raises(InvalidInput, match=r'pip install "\.\[code\]"'):
        chunk(load("gpt2"), "package a", 20, "go")
