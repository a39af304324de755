"""Finds faults in a chunker's cuts. It shares no code with tokenry, and reads Python by `ast`.

A chunk is its start and end. `fits` says whether a text is within the token limit.
"""

import ast
import re
from bisect import bisect_right
from importlib import import_module
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt
from tree_sitter import Language, Parser

MARKDOWN_UNITS = {"fence": "fence", "table_open": "table", "list_item_open": "item"}
DEFINITION = re.compile(
    r"(generator_)?(function|method|constructor|class|interface)_(declaration|definition|item)"
    r"|(function_expression|arrow_function|func_literal|(struct|enum|trait|impl)_item)"
)
LEADING = re.compile(r"\w*comment|decorator|attribute_item")


class Unit(NamedTuple):
    kind: str
    start: int
    end: int


class Outline(NamedTuple):
    units: list[Unit]
    # Each heading, comment or decorator, with the start of the text that it belongs to.
    leads: list[tuple[Unit, int]]


def outline(text, language):
    if language is None:
        return markdown_outline(text)
    return python_outline(text) if language == "python" else syntax_outline(text, language)


def fitting_units(text, outline, fits):
    return [unit for unit in outline.units if fits(text[unit.start : unit.end])]


def broken(text, units, chunks):
    """The units that no chunk holds whole. A chunker may have trimmed their indentation."""
    starts = [start for start, _ in chunks]
    return [
        unit
        for unit in units
        if chunks[bisect_right(starts, after_spaces(text, unit.start)) - 1][1] < unit.end
    ]


def stranded(text, outline, chunks, fits):
    """The leads that end a chunk, except where staying would have cut a unit that fits alone."""
    ends = {start + len(text[start:end].rstrip()) for start, end in chunks}

    def is_excused(lead, following):
        after = (unit for unit in outline.units if lead.end <= unit.start <= following)
        return any(
            fits(text[unit.start : unit.end]) and not fits(text[lead.start : unit.end])
            for unit in after
        )

    return [
        lead
        for lead, following in outline.leads
        if lead.end in ends and not is_excused(lead, following)
    ]


def after_spaces(text, offset):
    return re.compile(r"\s*").match(text, offset).end()


def line_starts(text):
    return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text)), len(text)]


def markdown_outline(text):
    starts = line_starts(text)
    units, headings = [], []
    for token in MarkdownIt("commonmark").enable("table").parse(text):
        if token.type in MARKDOWN_UNITS or token.type == "heading_open":
            start, end = (starts[line] for line in token.map)
            span = start, start + len(text[start:end].rstrip())
            kind = MARKDOWN_UNITS.get(token.type, "heading")
            (headings if kind == "heading" else units).append(Unit(kind, *span))

    # A heading belongs to the first thing after it that is no heading.
    leads, led_from = [], {}
    for heading in reversed(headings):
        following = after_spaces(text, heading.end)
        following = led_from[after_spaces(text, heading.start)] = led_from.get(following, following)
        if following < len(text):
            leads.append((heading, following))
    return Outline(units, leads)


def python_outline(text):
    starts = line_starts(text)

    def offset(line, column):
        within = text[starts[line - 1] : starts[line]].encode()[:column].decode()
        return starts[line - 1] + len(within)

    def line_text(line):
        return text[starts[line - 1] : starts[line]]

    units, leads = [], []
    for node in ast.walk(ast.parse(text)):
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            continue
        start = offset(node.lineno, node.col_offset)
        end = offset(node.end_lineno, node.end_col_offset)
        units.append(Unit("definition", start, end))
        for each in node.decorator_list:
            span = starts[each.lineno - 1], offset(each.end_lineno, each.end_col_offset)
            leads.append((Unit("decorator", *span), start))
        top = first = min(each.lineno for each in [node, *node.decorator_list])
        while top > 1 and line_text(top - 1).lstrip().startswith("#"):
            top -= 1
        if top < first:
            comment_end = len(text[: starts[first - 1]].rstrip())
            leads.append((Unit("comment", starts[top - 1], comment_end), start))
    return Outline(units, leads)


def syntax_outline(text, language):
    package = import_module(f"tree_sitter_{language.replace('tsx', 'typescript')}")
    load = getattr(package, f"language_{language}", None) or package.language
    source = text.encode()
    byte_offsets = list(accumulate((len(character.encode()) for character in text), initial=0))

    def span(node):
        start, end = (bisect_right(byte_offsets, at) - 1 for at in node.byte_range)
        return start, start + len(text[start:end].rstrip())

    units, leads = [], []
    pending = [Parser(Language(load())).parse(source).root_node]
    while pending:
        children = pending.pop().named_children
        pending += children
        for index, node in enumerate(children):
            if not DEFINITION.fullmatch(node.type):
                continue
            units.append(unit := Unit("definition", *span(node)))
            top, ends = unit.start, []
            for before in reversed(children[max(index - 200, 0) : index]):
                start, end = span(before)
                line_start = text.rfind("\n", 0, start) + 1
                is_above = text.count("\n", end, top) == 1 and not text[line_start:start].strip()
                if not (is_above and LEADING.fullmatch(before.type)):
                    break
                top, ends = line_start, [*ends, end]
            if ends:
                leads.append((Unit("comment", top, ends[0]), unit.start))
    return Outline(units, leads)
