"""Unigram's conventions, which are SentencePiece's: `▁` for a space, and one before the text."""

from collections.abc import Mapping
from dataclasses import replace

from tokenry.contract.training import TrainingOptions
from tokenry.tokenizer.vocabulary import parts, plain, sentencepiece
from tokenry.tokenizer.vocabulary.definition import MAX_ID, UNKNOWN_TEXT, AddedToken, Vocabulary
from tokenry.tokenizer.vocabulary.spelling import SPACE_MARK

MAX_TOKEN_BYTES = 1024  # the kernel searches for none that is longer
# `tokenizers` would take the text `<0x41>` for that byte, unless its characters score higher.
_FALLBACK_SCORE = -512.0
_SPELL_BYTE_TOKENS = "<0x>123456789ABCDEF"
_RARITY_PER_ID = 64  # at 32,000 ids, a character needs more than one occurrence in two million


def empty_sentencepiece(options: TrainingOptions) -> Vocabulary:
    """Return a Unigram or a BPE with only its fallback tokens. Digests rest on its pipeline."""
    is_unigram = options.mode == "unigram"
    fallback_score = _FALLBACK_SCORE if is_unigram else 0.0
    fixed = plain.FALLBACK_TOKENS if options.byte_fallback else plain.FALLBACK_TOKENS[:1]
    model = sentencepiece.from_pieces(
        "unigram" if is_unigram else "bpe",
        [token.spelling for token in fixed],
        [0.0, *[fallback_score] * (len(fixed) - 1)],
        [token.type for token in fixed],
        byte_fallback=options.byte_fallback,
        # Programs disagree on where a prefix goes: after added tokens, and before only spaces.
        add_dummy_prefix=is_unigram and "llama.cpp" not in options.targets,
    )
    unknown = AddedToken(0, UNKNOWN_TEXT)
    model = replace(model, added_tokens=[unknown], roles={"unk_token": unknown.text})
    if not (normalizers := plain.normalizers_of(options.normalize, options.lowercase)):
        return model
    # A SentencePiece model cannot hold these steps, so it becomes a tokenizer.json.
    spaces = [{"type": "Prepend", "prepend": SPACE_MARK}, parts.replace(" ", SPACE_MARK)]
    pipeline = parts.tokenizer_json(
        {"type": "Unigram", "vocab": [], "byte_fallback": options.byte_fallback},
        normalizer=parts.sequence("normalizers", [*normalizers, *spaces]),
        decoder=parts.space_mark_decoder(strip_prefix=True),
    )
    return replace(model, pipeline=pipeline, library="tokenizers")


def characters_for_sentencepiece(
    counts: Mapping[str, int], options: TrainingOptions
) -> dict[str, int]:
    """Return the characters that a new model wants tokens for, with their counts."""
    wanted, total = dict(counts), sum(counts.values())
    if options.byte_fallback and options.mode == "unigram":
        # The id of a rarer one saves more tokens if a word has it.
        too_rare = total // (_RARITY_PER_ID * (options.vocab_size or MAX_ID))
        common = {character: count for character, count in counts.items() if count > too_rare}
        wanted = dict.fromkeys(_SPELL_BYTE_TOKENS, 0) | common
    # It must have one, since in bytes it would not be decoded as a space.
    return wanted | {SPACE_MARK: total + 1}
