"""The grammar of each language that the contract's `CodeLanguage` names."""

from typing import NamedTuple

from tokenry.contract.chunking import CodeLanguage, Structure

_MARKDOWN_EXTENSIONS = (".md", ".markdown", ".mdx")


class Grammar(NamedTuple):
    """Each list is separated by spaces."""

    loader: str  # the package and its function
    extensions: str
    definitions: str  # the types of node that are functions, classes and the like
    decorators: str = ""  # the types of node that belong to the node after them


JS_FUNCTIONS = "arrow_function function_expression generator_function class"
_JS = f"{JS_FUNCTIONS} function_declaration generator_function_declaration class_declaration"
_TS = (
    f"{_JS} method_definition abstract_class_declaration interface_declaration enum_declaration "
    "type_alias_declaration internal_module module function_signature method_signature"
)
_C = "function_definition struct_specifier union_specifier enum_specifier"

LANGUAGES: dict[CodeLanguage, Grammar] = {
    "python": Grammar(
        "tree_sitter_python:language",
        ".py .pyi",
        "function_definition class_definition decorated_definition",
        "decorator",
    ),
    "javascript": Grammar(
        "tree_sitter_javascript:language",
        ".js .jsx .mjs .cjs",
        f"{_JS} method_definition",
        "decorator",
    ),
    "typescript": Grammar(
        "tree_sitter_typescript:language_typescript", ".ts .mts .cts", _TS, "decorator"
    ),
    "tsx": Grammar("tree_sitter_typescript:language_tsx", ".tsx", _TS, "decorator"),
    "go": Grammar(
        "tree_sitter_go:language",
        ".go",
        "function_declaration method_declaration func_literal type_spec",
    ),
    "rust": Grammar(
        "tree_sitter_rust:language",
        ".rs",
        "function_item function_signature_item struct_item enum_item union_item trait_item "
        "impl_item mod_item macro_definition",
        "attribute_item",
    ),
    "java": Grammar(
        "tree_sitter_java:language",
        ".java",
        "method_declaration constructor_declaration compact_constructor_declaration "
        "class_declaration interface_declaration enum_declaration record_declaration "
        "annotation_type_declaration",
        "modifiers",
    ),
    "c": Grammar("tree_sitter_c:language", ".c", _C),
    # A header may be either language, and the grammar of C++ reads both.
    "cpp": Grammar(
        "tree_sitter_cpp:language",
        ".cc .cpp .cxx .h .hh .hpp .hxx",
        f"{_C} class_specifier namespace_definition",
        "template_parameter_list attribute_declaration",
    ),
}


def structure_of(extension: str) -> tuple[Structure, CodeLanguage | None]:
    """Return the structure and the language of a file whose name ends so, as in `.py`."""
    for language, grammar in LANGUAGES.items():
        if extension.lower() in grammar.extensions.split():
            return "code", language
    return "markdown" if extension.lower() in _MARKDOWN_EXTENSIONS else "text", None
