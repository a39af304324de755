"""Source code as blocks, read by tree-sitter. A node's children are read only when needed."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from tokenry.chunking.blocks import MAX_DEPTH, Block, as_title, trim_end
from tokenry.chunking.languages import JS_FUNCTIONS, LANGUAGES, Grammar
from tokenry.chunking.limits import ParseBudget
from tokenry.contract.chunking import CodeLanguage
from tokenry.errors import InvalidInput

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_COMMENTS = frozenset(("comment", "line_comment", "block_comment"))
# JavaScript names a function by what it is assigned to. These are the fields that hold the name.
_ASSIGNMENTS = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "field_definition": "property",
    "pair": "key",
    "assignment_expression": "left",
}
_BLANK_LINE_NEXT = re.compile(r"[^\S\n]*+\n[^\S\n]*+\n")
_READ_BYTES = 16_384
_STEPS_PER_CALLBACK = 100  # fixed by tree-sitter


def read_code(text: str, language: CodeLanguage, budget: ParseBudget) -> Block:
    grammar = load_grammar(language)
    from tree_sitter import Parser

    source = text.encode()

    def on_progress(_offset: int, _has_error: bool) -> bool:
        # This runs often, which also lets other threads take the GIL.
        budget.check()
        budget.add_parser_steps(_STEPS_PER_CALLBACK)
        budget.check_time()
        return False  # go on

    def read(offset: int, _point: object) -> bytes:
        return source[offset : offset + _READ_BYTES]

    tree = Parser(grammar).parse(read, progress_callback=on_progress)
    reader = _Reader(text, source, LANGUAGES[language], budget)
    return _Syntax(0, len(text), reader=reader, node=tree.root_node, depth=0)


@cache
def load_grammar(language: CodeLanguage) -> "Language":
    package, function = LANGUAGES[language].loader.split(":")
    try:
        from tree_sitter import Language

        return Language(getattr(import_module(package), function)())
    except ImportError:
        raise InvalidInput(
            "extra_missing",
            'Chunking code needs tree-sitter: run `pip install ".[code]"` in a clone of tokenry.',
            "/structure",
        ) from None


@dataclass(slots=True, eq=False, kw_only=True)
class _Syntax(Block):
    reader: "_Reader"
    node: "Node | None"  # None once its children have been read
    depth: int

    def children(self) -> Sequence[Block]:
        if self.node is not None and self.depth < MAX_DEPTH:
            self.parts, self.node = self.reader.read_children(self, self.node), None
        return self.parts


class _Reader:
    """Makes blocks of one text's syntax nodes. Keywords and punctuation lie between blocks."""

    def __init__(self, text: str, source: bytes, grammar: Grammar, budget: ParseBudget) -> None:
        self._text, self._budget = text, budget
        self._offsets = _character_offsets(text, source)
        self._definitions = frozenset(grammar.definitions.split())
        self._decorators = frozenset(grammar.decorators.split())

    def read_children(self, parent: _Syntax, parent_node: "Node") -> list[Block]:
        self._budget.add_blocks(parent_node.named_child_count)
        blocks: list[Block] = []
        previous_end, comment = parent.start, None
        text, offsets, depth = self._text, self._offsets, parent.depth + 1
        for node in parent_node.named_children:
            kind, start = node.type, offsets[node.start_byte]
            end = trim_end(text, start, min(offsets[node.end_byte], parent.end))
            if start >= end:
                continue
            if kind not in _COMMENTS:
                block = _Syntax(start, end, reader=self, node=node, depth=depth)
                if kind in self._decorators:
                    block.is_unit = block.leads = True
                elif kind in self._definitions and not _only_names_a_type(node):
                    self._mark_definition(block, node, parent_node)
                blocks.append(block)
                comment = None
            elif not blocks or text.find("\n", previous_end, start) >= 0:
                if not (comment and comment.leads):
                    comment = Block(start, end, introduces=True)
                    blocks.append(comment)
                # Comments on consecutive lines make one block.
                comment.end, comment.leads = end, not _BLANK_LINE_NEXT.match(text, end)
            previous_end = end
        if parent.is_unit:  # the parts of a signature
            for part in blocks[:-1]:
                part.introduces = True
        return blocks

    def _mark_definition(self, block: Block, node: "Node", parent: "Node") -> None:
        text, offsets = self._text, self._offsets
        block.is_unit = True
        if name := _name_of(node, parent):
            block.title = as_title(text[offsets[name.start_byte] : offsets[name.end_byte]])
        # Python's grammar puts the comments after a body into it, which could make it too long.
        while text.rfind("#", block.start, block.end) > text.rfind("\n", block.start, block.end):
            end_byte = bisect_left(offsets, block.end)
            last = node.descendant_for_byte_range(end_byte - 1, end_byte)
            if last is None or last.type not in _COMMENTS:
                break
            block.end = trim_end(text, block.start, offsets[last.start_byte])


def _only_names_a_type(node: "Node") -> bool:
    """C has one type of node for both `struct a {...}` and the `struct a` of a declaration."""
    return node.type.endswith("_specifier") and node.child_by_field_name("body") is None


def _name_of(node: "Node", parent: "Node") -> "Node | None":
    if parent.type in _ASSIGNMENTS and node.type in JS_FUNCTIONS.split():
        return parent.child_by_field_name(_ASSIGNMENTS[parent.type])
    if node.type == "impl_item":
        return node.child_by_field_name("type")
    if node.type.endswith("_specifier") and parent.type == "type_definition":
        return node.child_by_field_name("name") or parent.child_by_field_name("declarator")
    if (name := node.child_by_field_name("declarator")) is None:
        return node.child_by_field_name("name")
    # In C the name lies inside declarators, as in `char *(name)(int)`.
    while name.type.endswith("declarator") and name.named_child_count:
        name = name.child_by_field_name("declarator") or name.named_child(0)
    return name


def _character_offsets(text: str, source: bytes) -> Sequence[int]:
    """Map the offset of each character's first byte, and of the end, to a code point offset."""
    if len(text) == len(source):
        return range(len(text) + 1)
    import numpy as np

    starts_character = np.frombuffer(source, np.uint8) & 0xC0 != 0x80
    offsets = np.zeros(len(source) + 1, np.uint32)
    np.cumsum(starts_character, dtype=np.uint32, out=offsets[1:])
    return offsets.data
