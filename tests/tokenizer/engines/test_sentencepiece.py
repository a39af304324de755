"""A SentencePiece model in the kernel gives the ids and the text that `sentencepiece` gives."""

import random
from itertools import product

import pytest
import sentencepiece

from tokenizer.engines.pipelines import random_text, train_sentencepiece
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import TokenType
from tokenry.tokenizer.vocabulary.sentencepiece import from_pieces


def both_libraries(proto, algorithm):
    spec = proto.normalizer_spec
    vocabulary = from_pieces(
        algorithm,
        *([getattr(piece, name) for piece in proto.pieces] for name in ("piece", "score", "type")),
        byte_fallback=proto.trainer_spec.byte_fallback,
        precompiled_charsmap=spec.precompiled_charsmap,
        add_dummy_prefix=spec.add_dummy_prefix,
        remove_extra_whitespaces=spec.remove_extra_whitespaces,
    )
    oracle = sentencepiece.SentencePieceProcessor(model_proto=proto.SerializeToString())
    return load_tokenizer(vocabulary, threads=2), oracle


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
@pytest.mark.parametrize("rule", ["identity", "nmt_nfkc"])
@pytest.mark.parametrize("byte_fallback", [False, True])
def test_ids_and_decoding_are_the_librarys(algorithm, rule, byte_fallback):
    chance = random.Random(f"{algorithm} {rule} {byte_fallback}")
    proto = train_sentencepiece(
        [random_text(chance, 20).replace("\0", "").replace("雪", "") for _ in range(300)],
        model_type=algorithm,
        vocab_size=150 + 256 * byte_fallback,
        normalization_rule_name=rule,
        byte_fallback=byte_fallback,
        split_by_whitespace=False,
        user_defined_symbols=["<m>", "ª.", "▁▁▁"],
    )
    for adds_prefix, removes_extra, has_ties in product([False, True], repeat=3):
        proto.normalizer_spec.add_dummy_prefix = adds_prefix
        proto.normalizer_spec.remove_extra_whitespaces = removes_extra
        changed = type(proto).FromString(proto.SerializeToString())
        for piece in changed.pieces if has_ties else ():
            piece.score = piece.score // 3 * 3.1
        tokenizer, oracle = both_libraries(changed, algorithm)

        texts = [random_text(chance, chance.randint(0, 12)) for _ in range(150)]
        # The last is cut for threads, and its sum of scores grows until rounding matters.
        for text in [*texts, "".join(texts) * (150 if adds_prefix and has_ties else 3)]:
            ids = oracle.encode(text)
            assert tokenizer.encode(text) == ids, ascii(text[:80])
            assert tokenizer.encode_spans(text[:5000]).ids.tolist() == oracle.encode(text[:5000])
            assert tokenizer.decode(ids).decode() == oracle.decode(ids), ascii(text[:80])


def small_model(tokens, unused=()):
    types = [TokenType.UNUSED if token in unused else TokenType.NORMAL for token in tokens]
    scores = [-float(rank) for rank in range(len(tokens) + 1)]
    return from_pieces("bpe", ["<unk>", *tokens], scores, [TokenType.UNKNOWN, *types])


def test_a_traces_steps_name_merges_of_the_ledger():
    tokenizer = load_tokenizer(small_model(["ab", "▁a", "▁ab", "▁", "a", "b"]))
    (piece,) = tokenizer.trace("ab").pieces
    steps = [(step.left, step.right, step.token) for step in piece.steps]
    assert steps == [(5, 6, 1), (4, 1, 3)]
    assert [tokenizer.merges()[step.rank - 1] for step in piece.steps] == steps


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (small_model(["ab", "a"]), "characters are not all tokens"),
        (small_model(["ab", "a", "b"], unused=["ab"]), "unused token 1"),
    ],
)
def test_a_model_that_would_get_other_ids_is_refused(model, cause):
    with pytest.raises(InvalidInput, match=cause):
        load_tokenizer(model)
