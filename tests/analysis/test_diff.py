"""/diff maps ids between any two vocabularies."""

import pytest

from support.problems import problem
from tokenry.analysis.diff import diff


def test_the_route_maps_kept_ids_and_spells_added_tokens(server, unique):
    old = server.train(unique, ["ab ab cd cd"], split="words", special_tokens=["<s>"])
    new = server.train(unique, ["cde cde cde"], split="words", special_tokens=["<s>"])
    answer = server.get(f"/vocabularies/{unique}/diff", **{"from": old})

    assert (answer["vocabulary"], answer["old"]["vocabulary"]) == (new, old)
    assert (answer["kept"], answer["added"], answer["removed"]) == (258, 1, 1)
    assert answer["old_ids"] == [*range(256), 257, None, 258]
    assert answer["spellings"] == {"257": [257, ord("e")]}
    problem(server.http.get(f"/vocabularies/{new}/diff"), 422)
    problem(server.http.get(f"/vocabularies/{new}/diff?from={unique}@9"), 404)


def test_a_vocabulary_maps_to_itself(tokenizer):
    in_use = [id if tokenizer.token_bytes(id) is not None else None for id in range(tokenizer.size)]
    found = diff(tokenizer, tokenizer)
    assert (found.added, found.removed, found.old_ids, found.spellings) == (0, 0, in_use, {})


@pytest.mark.parametrize("name", ["mistral", "gpt2"])
def test_spellings_have_exactly_the_bytes_even_of_part_of_a_character(load, name):
    new, old = load("unsplit"), load(name)
    found = diff(new, old)
    assert found.kept > 256
    assert found.added > 20
    for token, old_id in enumerate(found.old_ids):
        ids = found.spellings[token] if old_id is None else [old_id]
        assert b"".join(map(old.token_bytes, ids)) == new.token_bytes(token)
