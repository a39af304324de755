"""What differs between two vocabularies, and whether any text could get other ids.

Ids are called the same only if every part that encoding reads is equal. So a difference that
happens to be idle, such as a merge that never applies, still counts.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from tokenry.contract.inspection import Change, ChangeKind
from tokenry.formats.checks.notices import quoted
from tokenry.formats.huggingface.tokenizer_config import roles_of
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import (
    MALFORMED,
    Json,
    model_ids,
    model_type,
    steps,
    template_ids,
)
from tokenry.tokenizer.vocabulary.plain import named_split
from tokenry.tokenizer.vocabulary.tokenizer_json import as_saved, file_of

_MATCHING_RULES = ("lstrip", "rstrip", "single_word", "normalized")


def changes(new: Tokenizer, old: Tokenizer, new_settings: Json, old_settings: Json) -> list[Change]:
    """List the differences, first those that can change ids. The settings are their sources'."""
    ours, theirs = _in_one_notation(new, old)
    return [
        *(Change(kind=k, detail=d, affects_ids=True) for k, d in _of_encoding(ours, theirs)),
        *(
            Change(kind=k, detail=d, affects_ids=False)
            for k, d in _of_the_rest(ours, theirs, new_settings, old_settings)
        ),
    ]


def _in_one_notation(new: Tokenizer, old: Tokenizer) -> tuple[Vocabulary, Vocabulary]:
    """A trained vocabulary and its imported export spell the same steps differently."""
    libraries = {new.vocabulary.library, old.vocabulary.library}
    if len(libraries) == 2 and new.plain_vocabulary and old.plain_vocabulary:
        return new.plain_vocabulary, old.plain_vocabulary
    # Read afresh, so that the tokenizers do not keep their tokens once they are parsed.
    return as_saved(new.vocabulary), as_saved(old.vocabulary)


def _of_encoding(new: Vocabulary, old: Vocabulary) -> Iterator[tuple[ChangeKind, str]]:
    if _model(new) != _model(old):
        yield "model", _from_and_to(_model(new), _model(old))
    if _stage(new, "normalizer") != _stage(old, "normalizer"):
        yield "normalizer", _of_steps(_stage(new, "normalizer"), _stage(old, "normalizer"))
    if _stage(new, "pre_tokenizer") != _stage(old, "pre_tokenizer"):
        yield "split", _of_splits(new, old)
    if differing := _differing_places(_tokens(new), _tokens(old)):
        yield "tokens", f"{len(differing):,} ids have another token, from id {differing[0]}."
    elif _spellings(new) != _spellings(old) and new.library == old.library:
        yield "tokens", "The files spell the same tokens differently."
    if differing := _differing_places(new.merges, old.merges):
        counts = f"{len(new.merges):,} merges, from {len(old.merges):,}"
        yield "merges", f"{counts}. The first {differing[0]:,} are the same."
    if differing := _differing_places(new.scores, old.scores):
        yield "scores", f"{len(differing):,} tokens have another score, from id {differing[0]}."
    if texts := _differing_keys(_added_tokens(new), _added_tokens(old)):
        yield "added_tokens", f"New, gone, moved or matched otherwise: {quoted(texts)}."
    if _around(new) != _around(old):
        yield "add_special", f"It gives {_around(new):.200}, and gave {_around(old):.200}."


def _of_the_rest(
    new: Vocabulary, old: Vocabulary, new_settings: Json, old_settings: Json
) -> Iterator[tuple[ChangeKind, str]]:
    pairs = _pair_template(new), _pair_template(old)
    if _around(new) == _around(old) and all(pairs) and pairs[0] != pairs[1]:
        yield "pair_template", "An export marks a pair of texts in another way."
    if _stage(new, "decoder") != _stage(old, "decoder"):
        yield "decoder", _of_steps(_stage(new, "decoder"), _stage(old, "decoder"))
    if (roles := roles_of(new, new_settings)) != (old_roles := roles_of(old, old_settings)):
        yield "roles", _from_and_to(roles, old_roles)
    if names := _differing_keys(new.chat_templates, old.chat_templates):
        yield "chat_template", f"New, gone or rewritten: {quoted(names)}."
    if _differing_keys(new_settings, old_settings):
        yield "settings", _from_and_to(new_settings, old_settings)


def _model(vocabulary: Vocabulary) -> Json:
    """Return the model's settings. One that is false, empty or null is the same as none."""
    model = vocabulary.pipeline["model"]
    return {name: value for name, value in model.items() if value} | {
        "type": model_type(model),
        "mode": vocabulary.mode,
        "library": vocabulary.library,
        "unknown_id": vocabulary.unknown_id,
    }


def _stage(vocabulary: Vocabulary, name: str) -> list[Json]:
    return [
        {setting: value for setting, value in step.items() if setting != "trim_offsets"}
        for step in steps(vocabulary.pipeline.get(name))
    ]


def _tokens(vocabulary: Vocabulary) -> list[object]:
    tokens: list[object] = list(vocabulary.with_tokens([]).tokens)
    for token in vocabulary.word_ends:
        tokens[token] = (tokens[token], "at a word's end")
    if vocabulary.library == "tokenry" and not vocabulary.ignore_merges:
        # A file may list an added token in its model too, where only a merge could reach it.
        for token, text, _ in vocabulary.added_tokens:
            if len(text) > 1 and tokens[token] == text.encode():
                tokens[token] = None
    return tokens


def _spellings(vocabulary: Vocabulary) -> Mapping[str, int]:
    """A tokenizer.json can hold more than a token for each id, such as two with one id."""
    if vocabulary.library != "tokenizers":
        return {}
    return model_ids(file_of(vocabulary).whole(["vocab"])["model"])


def _added_tokens(vocabulary: Vocabulary) -> dict[str, object]:
    rules = {
        entry["content"]: [rule for rule in _MATCHING_RULES if entry.get(rule)]
        for entry in vocabulary.pipeline.get("added_tokens", ())
    }
    return {token.text: (token, rules.get(token.text, [])) for token in vocabulary.added_tokens}


def _around(vocabulary: Vocabulary) -> str:
    """Return what `add_special` makes of a text, as in `[1, text, 2]`."""
    processor = vocabulary.pipeline.get("post_processor")
    try:
        template_ids(processor)
    except MALFORMED:  # it does more than add ids
        return str(processor)
    return f"[{', '.join(map(str, [*vocabulary.prefix_ids, 'text', *vocabulary.suffix_ids]))}]"


def _pair_template(vocabulary: Vocabulary) -> list[object]:
    return [step.get("pair", step.get("type")) for step in _stage(vocabulary, "post_processor")]


def _of_splits(new: Vocabulary, old: Vocabulary) -> str:
    ours, theirs = named_split(new), named_split(old)
    if ours and theirs and ours != theirs:
        return _from_and_to(
            {"split": ours[0], "split_digits": ours[1]},
            {"split": theirs[0], "split_digits": theirs[1]},
        )
    return _of_steps(_stage(new, "pre_tokenizer"), _stage(old, "pre_tokenizer"))


def _of_steps(new: Sequence[Json], old: Sequence[Json]) -> str:
    ours, theirs = (", ".join(str(step.get("type")) for step in each) for each in (new, old))
    if ours != theirs:
        return f"The steps are {ours or 'none':.200}, and were {theirs or 'none':.200}."
    at = _differing_places(new, old)[0]
    return f"In {new[at].get('type')}, {_from_and_to(new[at], old[at])}"


def _from_and_to(new: Json, old: Json, shown: int = 5) -> str:
    names = _differing_keys(new, old) or sorted(new.keys() ^ old.keys())
    listed = [
        f"{name:.80} is {_show(new.get(name))}, and was {_show(old.get(name))}"
        for name in names[:shown]
    ]
    return "; ".join(listed) + ("; and more." if len(names) > shown else ".")


def _show(value: object) -> str:
    return "unset" if value is None else f"{value!r:.80}"


def _differing_keys(new: Json, old: Json) -> list[str]:
    return sorted(name for name in new.keys() | old.keys() if new.get(name) != old.get(name))


def _differing_places(new: Sequence[Any], old: Sequence[Any]) -> list[int]:
    return [at for at, (ours, theirs) in enumerate(zip_longest(new, old)) if ours != theirs]
