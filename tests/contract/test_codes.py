"""The table of error codes is whole, and holds no code that cannot be raised.

`support.problems.problem` also checks each refusal that any test receives against the table.
"""

import ast
import re

import pytest

from support.manual import PROJECT
from tokenry.contract.codes import CODES

TABLE = PROJECT / "service/tokenry/contract/codes.py"


def read_all(*folders):
    paths = (path for folder in folders for path in (PROJECT / folder).rglob("*.py"))
    return [path.read_text() for path in paths if path != TABLE]


@pytest.fixture(scope="module")
def source():
    return [node for text in read_all("service", "workers") for node in ast.walk(ast.parse(text))]


def codes_given_to_errors(source):
    classes = [node for node in source if isinstance(node, ast.ClassDef)]
    errors = {"TokenryError"}
    while more := [
        node
        for node in classes
        if node.name not in errors and errors & set(map(ast.unparse, node.bases))
    ]:
        errors |= {node.name for node in more}
    inside_errors = {inner for node in classes if node.name in errors for inner in ast.walk(node)}

    for call in (node for node in source if isinstance(node, ast.Call)):
        name = ast.unparse(call.func)
        if name in (*errors, "bad_file") or (name == "super().__init__" and call in inside_errors):
            arguments = call.args[:1]
        else:
            arguments = [
                each.value for each in call.keywords if (name, each.arg) == ("Limit", "code")
            ]
        for argument in arguments:
            if isinstance(argument, ast.Constant) and re.fullmatch("[a-z0-9_]+", argument.value):
                yield argument.value


@pytest.mark.slow
def test_the_table_has_exactly_the_codes_of_the_source(source):
    assert set(codes_given_to_errors(source)) - CODES.keys() == set()
    strings = {node.value for node in source if isinstance(node, ast.Constant)}
    assert CODES.keys() - strings == set()


def test_some_test_expects_each_code():
    words = set(re.findall(r'"(\w+)"', "\n".join(read_all("tests"))))
    assert CODES.keys() - words == set()
