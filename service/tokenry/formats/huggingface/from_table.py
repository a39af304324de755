"""A table, written as the tokenizer.json that gives the same ids."""

from collections.abc import Mapping, Sequence

from tokenry.formats.common import steps
from tokenry.formats.common.refusals import CannotCarry
from tokenry.formats.common.steps import Part
from tokenry.tokenizer.vocabulary.definition import (
    END_OF_WORD,
    SPLIT_PATTERNS,
    UNKNOWN_BYTES,
    UNKNOWN_ID,
    UNKNOWN_TEXT,
    AddedToken,
    Preparation,
    Table,
)
from tokenry.tokenizer.vocabulary.spelling import spell_bytes


def table_as_json(table: Table) -> Part:
    spellings = _spell(table)
    unknown = None if table.mode == "byte_bpe" else spellings[UNKNOWN_ID]
    ids = spelled_ids(spellings, table.added_tokens)
    return steps.tokenizer_json(
        _model(table, spellings, _model_vocab(spellings, ids), unknown),
        [steps.added_token(token) for token in sorted(table.added_tokens)],
        normalizer=_normalizer(table.preparation),
        pre_tokenizer=_pre_tokenizer(table),
        post_processor=post_processor(ids, table.prefix_ids, table.suffix_ids),
        decoder=_decoder(table, unknown),
    )


def spelled_ids(spellings: Sequence[str | None], added: Sequence[AddedToken]) -> dict[str, int]:
    """Return each token's id by its spelling, which no two tokens may share."""
    ids: dict[str, int] = {}
    own = [(token, spelling) for token, spelling in enumerate(spellings) if spelling]
    for token, spelling in sorted([*own, *((token.id, token.text) for token in added)]):
        if ids.setdefault(spelling, token) != token:
            raise CannotCarry(
                f"the ids {ids[spelling]} and {token} would both be spelled {spelling!r:.40}"
            )
    return ids


def _spell(table: Table) -> list[str | None]:
    if table.mode == "byte_bpe":
        return [spell_bytes(data) if data else None for data in table.tokens]
    texts = [data.decode() if data else None for data in table.tokens]
    # <unk> must be no part of any other token, which the decoder would take for it.
    others = "\n".join([*filter(None, texts), *(token.text for token in table.added_tokens)])
    unknown = UNKNOWN_TEXT
    while unknown in others:
        unknown = f"<{unknown}>"
    spellings = _mark_word_ends(table, texts) if table.word_ends else texts
    spellings[UNKNOWN_ID] = unknown
    return spellings


def _mark_word_ends(table: Table, texts: Sequence[str | None]) -> list[str | None]:
    """Add `</w>` wherever `tokenizers` expects it.

    That library marks the end of every piece, and tokenry only the end of a word. Under the split
    `words`, a character outside a word is always a whole piece, so it can always carry the mark.
    """
    if table.preparation.split != "words":
        raise CannotCarry(
            "`tokenizers` marks the end of every piece, so end_of_word needs the split `words`"
        )
    word_characters = {texts[token] for token in table.word_ends}
    return [
        text + END_OF_WORD
        if text and (token in table.word_ends or (len(text) == 1 and text not in word_characters))
        else text
        for token, text in enumerate(texts)
    ]


def _model_vocab(spellings: Sequence[str | None], ids: Mapping[str, int]) -> Mapping[str, int]:
    """`tokenizers` numbers added tokens on from the model's size, unless the model has them too."""
    own = {spelling: token for token, spelling in enumerate(spellings) if spelling}
    numbered_on = list(ids.values()) == list(range(len(ids))) and max(own.values()) < len(own)
    return own if numbered_on else ids


def _model(
    table: Table, spellings: Sequence[str | None], vocab: Mapping[str, int], unknown: str | None
) -> Part:
    if table.mode == "word":
        return {"type": "WordLevel", "vocab": vocab, "unk_token": unknown}
    return steps.bpe(
        vocab,
        [[spellings[left], spellings[right]] for left, right in table.merges],
        unk_token=unknown,
        end_of_word_suffix=END_OF_WORD if table.word_ends else None,
        ignore_merges=table.ignore_merges,
    )


def _normalizer(preparation: Preparation) -> Part | None:
    types = [preparation.normalize.upper()] if preparation.normalize != "none" else []
    types += ["Lowercase"] if preparation.lowercase else []
    return steps.sequence("normalizers", [{"type": name} for name in types])


def _pre_tokenizer(table: Table) -> Part | None:
    split, split_digits = table.preparation.split, table.preparation.split_digits
    is_bytes = table.mode == "byte_bpe"
    if is_bytes and split == "gpt2" and not split_digits:
        return steps.byte_level(use_regex=True)
    patterns = [SPLIT_PATTERNS[split]] if split != "none" else []
    # The library's own Digits step follows another version of Unicode than its patterns do.
    patterns += [r"\p{N}"] if split_digits else []
    splits = [steps.split(pattern) for pattern in patterns]
    return steps.sequence("pretokenizers", [*splits, steps.byte_level()] if is_bytes else splits)


def post_processor(
    ids: Mapping[str, int], prefix_ids: Sequence[int], suffix_ids: Sequence[int]
) -> Part | None:
    wanted = {*prefix_ids, *suffix_ids}
    named = {token: AddedToken(token, text) for text, token in ids.items() if token in wanted}
    return steps.template([named[t] for t in prefix_ids], [named[t] for t in suffix_ids])


def _decoder(table: Table, unknown: str | None) -> Part | None:
    if unknown is None:
        return steps.byte_level()
    replacements = [steps.replace(unknown, UNKNOWN_BYTES.decode())]
    replacements += [steps.replace(END_OF_WORD, "")] if table.word_ends else []
    return steps.sequence("decoders", [*replacements, {"type": "Fuse"}])
