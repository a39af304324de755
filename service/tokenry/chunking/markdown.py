"""Markdown as blocks, read by markdown-it-py: CommonMark, with tables and front matter."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import Literal

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import RuleFuncBlockType as Rule
from markdown_it.ruler import Ruler
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from tokenry.chunking.blocks import MAX_DEPTH, Block, as_title, lines_of, trim_end
from tokenry.chunking.limits import ParseBudget

_FRONT_MATTER = re.compile(r"---[^\S\n]*\n[\w\"'-]+:.*?\n---[^\S\n]*$", re.DOTALL | re.MULTILINE)
_UNDERLINE = re.compile(r"\n[ \t>]*+(?:=++|-++)[ \t]*+$", re.MULTILINE)
_MAX_FRONT_MATTER = 65_536  # characters

# The blocks that are cut at line ends, with the number of lines that head each.
_HEADER_LINES = {"fence": 1, "table_open": 2, "code_block": 0, "html_block": 0}
_OTHER_BLOCKS = {
    *("heading_open", "paragraph_open", "hr", "definition"),
    *("blockquote_open", "bullet_list_open", "ordered_list_open", "list_item_open"),
}
# What a line must start with for each rule to match. The other rules may match any line.
_FIRST_CHARACTERS: dict[Rule, str] = {
    rules_block.fence: "`~",
    rules_block.blockquote: ">",
    rules_block.hr: "*-_",
    rules_block.list_block: "*-+0123456789",
    rules_block.reference: "[",
    rules_block.html_block: "<",
    rules_block.heading: "#",
}


def read_markdown(text: str, budget: ParseBudget) -> Block:
    """Return the document. Each heading and all that comes under it make one block."""
    root = Block(0, len(text), is_prose=True)
    front_matter = _FRONT_MATTER.match(text, 0, _MAX_FRONT_MATTER)
    offset = front_matter.end() if front_matter else 0
    tokens = _parse(text[offset:].replace("\r\n", "\n"), budget)
    blocks = _nest(tokens, text, offset, budget)
    if front_matter:
        front = _Lines(0, trim_end(text, 0, offset), leads=True, text=text, budget=budget)
        blocks.insert(0, (0, front))
    root.parts = _as_sections(blocks)
    return root


@dataclass(slots=True, eq=False, kw_only=True)
class _Lines(Block):
    text: str = field(repr=False)
    budget: ParseBudget
    header_lines: int = 0

    def children(self) -> Sequence[Block]:
        if not self.parts:
            self.parts = lines_of(self.text, self.start, self.end, self.budget)
            for number, line in enumerate(self.parts):
                line.is_prose, line.introduces = self.is_prose, number < self.header_lines
        return self.parts


class _State(StateBlock):
    """Keeps only the tokens that start a block or hold a heading's text, to bound the memory."""

    budget: ParseBudget
    has_underlines: bool
    _discarded: Token

    def getLines(self, begin: int, end: int, indent: int, keepLastLF: bool) -> str:
        """Of the blocks whose text is gathered here, only an underlined heading's is needed."""
        is_needed = self.has_underlines and not keepLastLF
        return super().getLines(begin, end, indent, keepLastLF) if is_needed else ""

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        if nesting < 0:
            self.level -= 1
            return self._discarded
        if ttype == "inline":
            if self.tokens[-1].type != "heading_open":
                return self._discarded
        else:
            self.budget.check()
            self.budget.check_time()
            if ttype not in _HEADER_LINES and ttype not in _OTHER_BLOCKS:
                self.level += nesting
                return self._discarded
            self.budget.add_blocks(1)
        return super().push(ttype, tag, nesting)


class _QuickRuler(Ruler[Rule]):
    """Tries on each line only the rules that its first character allows, to save time."""

    def __init__(self, usual: Ruler[Rule]) -> None:
        super().__init__()
        self._active = usual.get_active_rules()
        chains = ("", "paragraph", "reference", "blockquote", "list")
        self._chains = {chain: [_by_first_character(usual.getRules(chain))] for chain in chains}

    def getRules(self, chainName: str = "") -> list[Rule]:
        return self._chains[chainName]

    def get_active_rules(self) -> list[str]:
        return self._active


def _by_first_character(rules: Sequence[Rule]) -> Rule:
    for_any = [rule for rule in rules if rule not in _FIRST_CHARACTERS]
    by_character = {
        character: [rule for rule in rules if character in _FIRST_CHARACTERS.get(rule, character)]
        for character in "".join(_FIRST_CHARACTERS.values())
    }

    def try_rules(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        for rule in by_character.get(state.src[start : start + 1], for_any):
            if rule is rules_block.table and state.src.find("|", start, state.eMarks[line]) < 0:
                continue
            if rule(state, line, end_line, silent):
                return True
        return False

    return try_rules


@cache
def _parser(has_underlines: bool) -> MarkdownIt:
    options = {"maxNesting": MAX_DEPTH, "inline_definitions": True}
    parser = MarkdownIt("commonmark", options).enable("table")
    if not has_underlines:  # this rule reads every paragraph a second time
        parser.disable("lheading")
    parser.block.ruler = _QuickRuler(parser.block.ruler)
    return parser


def _parse(source: str, budget: ParseBudget) -> list[Token]:
    has_underlines = bool(_UNDERLINE.search(source))
    state = _State(source, _parser(has_underlines), {}, [])
    state.has_underlines = has_underlines
    state.budget, state._discarded = budget, Token("", "", 0)
    state.md.block.tokenize(state, 0, state.lineMax)
    return state.tokens


def _nest(
    tokens: Sequence[Token], text: str, offset: int, budget: ParseBudget
) -> list[tuple[int, Block]]:
    """Return the outermost blocks, each with its level if it is a heading and else with 0."""
    lengths = (len(line) + 1 for line in text[offset:].split("\n"))
    line_starts = list(accumulate(lengths, initial=offset))
    outermost = []
    # A block's token precedes its children's, so going backward meets the children first.
    waiting: dict[int, list[Block]] = {}
    title = ""
    for token in reversed(tokens):
        if token.type == "inline" or not token.map:
            title = as_title(token.content)
            continue
        start = line_starts[token.map[0]]
        end = trim_end(text, start, line_starts[token.map[1]] - 1)
        block = _block(token, start, end, text, budget)
        block.parts = waiting.pop(token.level + 1, [])[::-1]
        is_heading = token.type == "heading_open"
        block.leads = is_heading or bool(block.parts and block.parts[-1].leads)
        if token.level:
            waiting.setdefault(token.level, []).append(block)
        else:
            block.title = title if is_heading else None
            outermost.append((int(token.tag[1]) if is_heading else 0, block))
    return outermost[::-1]


def _block(token: Token, start: int, end: int, text: str, budget: ParseBudget) -> Block:
    if token.type not in _HEADER_LINES:
        return Block(start, end, is_unit=token.type == "list_item_open", is_prose=True)
    is_html = token.type == "html_block"
    header_lines = _HEADER_LINES[token.type]
    return _Lines(
        start, end, not is_html, is_html, text=text, budget=budget, header_lines=header_lines
    )


def _as_sections(blocks: Sequence[tuple[int, Block]]) -> list[Block]:
    """Put each heading and the blocks under it into a block that has the heading's title."""
    outermost: list[Block] = []
    open_sections: list[tuple[int, Block, list[Block]]] = []
    for level, block in blocks:
        while level and open_sections and open_sections[-1][0] >= level:
            open_sections.pop()
        siblings = open_sections[-1][2] if open_sections else outermost
        if level:
            parts = [block]
            section = Block(block.start, block.end, is_prose=True, title=block.title, parts=parts)
            block.title = None
            siblings.append(section)
            open_sections.append((level, section, parts))
        else:
            siblings.append(block)
        for _, section, _ in open_sections:
            section.end, section.leads = block.end, block.leads
    return outermost
