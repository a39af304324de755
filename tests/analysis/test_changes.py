"""/diff lists what changed, and calls ids the same only if they are."""

import json
from copy import deepcopy

import pytest
import tokenizers

from tokenizer.samples import DOCUMENTS, TEXTS
from tokenry.analysis.changes import changes
from tokenry.formats.exporting import export
from tokenry.formats.importing import read_vocabulary

SPECIAL = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
FILE = {
    "added_tokens": [{"id": 7, "content": "<s>", "special": True, **SPECIAL}],
    "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
    "model": {
        "type": "BPE",
        "vocab": {"▁": 0, "a": 1, "b": 2, "c": 3, "ab": 4, "bc": 5, "▁ca": 6},
        "merges": [["a", "b"], ["b", "c"]],
    },
}
A, B = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")


def template(*single):
    special = {"<s>": {"id": "<s>", "ids": [7], "tokens": ["<s>"]}}
    return {
        "type": "TemplateProcessing",
        "single": single,
        "pair": [A, B],
        "special_tokens": special,
    }


def altered(path, value):
    file = part = deepcopy(FILE)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    return file


def imported(file):
    return read_vocabulary({"tokenizer.json": json.dumps(file).encode()}).tokenizer


def kinds(new, old):
    return {change.kind: change.affects_ids for change in changes(new, old, {}, {})}


@pytest.mark.parametrize(
    ("kind", "path", "value", "text"),
    [
        ("merges", ["model", "merges"], [["b", "c"], ["a", "b"]], "abc"),
        ("model", ["model", "ignore_merges"], True, "ca"),
        ("tokens", ["model", "vocab"], FILE["model"]["vocab"] | {"a": 3, "c": 1}, "a"),
        ("split", ["pre_tokenizer", "prepend_scheme"], "never", "a"),
        ("normalizer", ["normalizer"], {"type": "Lowercase"}, "A"),
        ("added_tokens", ["added_tokens", 0, "lstrip"], True, "a <s>"),
        (
            "add_special",
            ["post_processor"],
            template({"SpecialToken": {"id": "<s>", "type_id": 0}}, A),
            "a",
        ),
        ("add_special", ["post_processor"], template(A, A), "a"),
    ],
)
def test_each_part_that_changes_ids_is_named(kind, path, value, text):
    files = altered(path, value), FILE
    new, old = (tokenizers.Tokenizer.from_str(json.dumps(file)).encode(text).ids for file in files)
    assert new != old
    assert kinds(*map(imported, files))[kind] is True


def test_a_decoder_changes_no_id():
    assert kinds(imported(altered(["decoder"], {"type": "Fuse"})), imported(FILE)) == {
        "decoder": False
    }


def test_a_vocabulary_has_not_changed_from_itself(tokenizer):
    assert kinds(tokenizer, tokenizer) == {}


def test_an_imported_export_has_not_changed(train):
    trained = train(DOCUMENTS, bos_token="<s>", normalize="nfc")
    again = read_vocabulary({"a.zip": export(trained, "huggingface").data}).tokenizer
    assert again.encode(TEXTS[0]) == trained.encode(TEXTS[0])
    assert kinds(again, trained) == {}


def test_the_same_tokens_with_other_steps_do_not_have_the_same_ids(published_paths):
    files = {path.name: path.read_bytes() for path in published_paths("mistral")}
    new, old = (read_vocabulary(files, transformers_ids=each).tokenizer for each in (True, False))
    assert new.encode(" Hello") != old.encode(" Hello")
    assert kinds(new, old) == {"normalizer": True, "split": True}


def test_the_route_tells_a_role_and_a_template_from_a_change_of_ids(server, unique):
    first = server.train(unique, DOCUMENTS, special_tokens=["<pad>"])
    server.train(unique, None, base=first, pad_token="<pad>", chat_template="{{ messages }}")
    answer = server.get(f"/vocabularies/{unique}/diff", **{"from": first})
    assert answer["same_ids"] is True
    assert [(change["kind"], change["detail"]) for change in answer["changes"]] == [
        ("roles", "pad_token is '<pad>', and was unset."),
        ("chat_template", "New, gone or rewritten: 'default'."),
    ]
    server.train(unique, None, base=first, bos_token="<pad>")
    assert server.get(f"/vocabularies/{unique}/diff", **{"from": first})["same_ids"] is False
