"""WordPiece's conventions, which are BERT's. Its tokens are learned by merging, as a BPE's are."""

from collections.abc import Collection
from dataclasses import replace

from tokenry.contract.training import TrainingOptions
from tokenry.tokenizer.engines.native.splitter import Preparation
from tokenry.tokenizer.vocabulary import parts, plain
from tokenry.tokenizer.vocabulary.definition import AddedToken, FixedToken, TokenType, Vocabulary
from tokenry.training.splits import patterns_of

UNKNOWN = "[UNK]"
BERT_ROLES = {
    "unk_token": UNKNOWN,
    "pad_token": "[PAD]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}


def empty_wordpiece(options: TrainingOptions) -> Vocabulary:
    """Return a WordPiece with only its unknown token. Digests rest on its pipeline."""
    ids = {text: token for token, text in enumerate(BERT_ROLES.values())}
    # Stripping accents would also strip the vowels of Hindi and Thai.
    bert = parts.bert(ids, [], BERT_ROLES, lowercase=options.lowercase, strip_accents=False)
    forms = [] if options.normalize == "none" else [{"type": options.normalize.upper()}]
    digits = [plain.DIGIT] if options.split_digits else patterns_of("none", options.digit_groups)
    splits = [bert["pre_tokenizer"], *map(parts.split, digits)]
    pipeline = parts.tokenizer_json(
        {**bert["model"], "vocab": {}},
        normalizer=parts.sequence("normalizers", [*forms, bert["normalizer"]]),
        pre_tokenizer=parts.sequence("pretokenizers", splits),
        decoder=bert["decoder"],
    )
    return Vocabulary(
        "wordpiece",
        pipeline,
        "tokenizers",
        tokens=[FixedToken(UNKNOWN, TokenType.UNKNOWN)],
        unknown_id=0,
        added_tokens=[AddedToken(0, UNKNOWN)],
        roles={"unk_token": UNKNOWN},
    )


def spellings_of_characters(vocabulary: Vocabulary, characters: Collection[str]) -> list[str]:
    """Return the tokens that spell these characters anywhere: `a` and `##a`, but only `!`."""
    splitter = Preparation(replace(vocabulary, added_tokens=())).splitter
    doubled = " ".join(character * 2 for character in characters)
    stand_alone = {piece for piece, *_ in splitter.pieces(doubled, False)}
    inside_words = sorted({*characters} - stand_alone)
    prefix = vocabulary.spelling.prefix
    return [*sorted(characters), *(prefix + character for character in inside_words if prefix)]


def completes_bert(vocabulary: Vocabulary, new_special_tokens: Collection[str]) -> bool:
    """Whether these make it a WordPiece with BERT's five special tokens."""
    lacking = {*BERT_ROLES.values()} - {token.text for token in vocabulary.added_tokens}
    return vocabulary.mode == "wordpiece" and bool(lacking) and lacking <= {*new_special_tokens}


def with_bert_roles(vocabulary: Vocabulary) -> Vocabulary:
    """Give the five their roles, and the templates `[CLS] A [SEP]` and `[CLS] A [SEP] B [SEP]`."""
    added = {token.text: token for token in vocabulary.added_tokens}
    first, last = added[BERT_ROLES["cls_token"]], added[BERT_ROLES["sep_token"]]
    template = parts.template([first], [last]) or {}
    del template["pair"][len(template["single"])]  # the second text has no [CLS]
    return replace(
        vocabulary,
        pipeline={**vocabulary.pipeline, "post_processor": template},
        prefix_ids=[first.id],
        suffix_ids=[last.id],
        roles={**BERT_ROLES, **vocabulary.roles},
    )
