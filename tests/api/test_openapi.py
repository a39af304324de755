from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from support.browser import chromium_tab
from tokenry.api.app import create_flask, route_name

COMMITTED = Path(__file__).parents[2] / "openapi.yaml"


@pytest.fixture(scope="module")
def document():
    return yaml.load(COMMITTED.read_text(encoding="utf-8"), yaml.CSafeLoader)


@pytest.fixture(scope="module")
def operations(document):
    return {
        (method.upper(), path): operation
        for path, item in document["paths"].items()
        for method, operation in item.items()
        if method != "parameters"
    }


@pytest.fixture
def page():
    with chromium_tab() as tab:
        yield tab


def test_the_committed_document_is_what_the_server_serves(server, document):
    assert server.get("/openapi.json") == document, "run `make generate`"


@pytest.mark.slow
def test_the_document_is_valid(document):
    validate(document)


def test_it_has_every_route_but_the_pages(operations):
    routes = {
        (method, route_name(rule.rule))
        for rule in create_flask().url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    missing = {path.split("/")[1] for _, path in routes - operations.keys()}
    assert missing <= {"", "console", "docs"}


def test_each_operation_has_a_summary_and_an_id_of_its_own(operations):
    ids = {operation["operationId"] for operation in operations.values()}
    assert len(ids) == len(operations)
    assert [key for key, operation in operations.items() if not operation.get("summary")] == []


def test_each_body_and_answer_has_an_example_that_fits_its_schema(document, operations):
    wrong = []
    for key, operation in operations.items():
        successes = [each for status, each in operation["responses"].items() if status[0] == "2"]
        assert successes, key
        for message in (operation.get("requestBody", {}), *successes):
            media = message.get("content", {}).values()
            shown = [each for each in media if "example" in each]
            if media and not shown:
                wrong.append((key, "no example"))
            for each in shown:
                schema = {**each["schema"], "components": document["components"]}
                errors = Draft202012Validator(schema).iter_errors(each["example"])
                wrong += [(key, error.message) for error in errors]
    assert wrong == []


def test_the_docs_page_shows_the_routes_and_asks_no_other_host(server, page):
    asked, errors = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))

    page.goto(f"{server.url}/docs")
    page.get_by_text("Turn text into ids").click()
    page.get_by_text("Example Value").first.wait_for()

    assert [url for url in asked if not url.startswith((server.url, "data:"))] == []
    assert errors == []
