"""The two modes that search for tokens, beside naive trainers and the libraries that run them."""

import io
import random
import zipfile
from collections import Counter

import pytest
import tokenizers

from support.registry import refused
from support.texts import invented_text
from support.vocabularies import PROSE, options_of
from tokenry.analysis.diff import diff
from tokenry.formats.exporting import export
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.stored_form import dump_document
from tokenry.training.editing import cut_to_size, edit
from tokenry.training.trainer import Training, train_documents
from training import naive_searching as naive

MODES = ["unigram", "wordpiece"]
BERT_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
CORPUS = [invented_text(3000), PROSE, PROSE, "000 0000 00 ... ....\n\n    indented"]
UNSEEN = [invented_text(300, seed=1), PROSE, " a  b\t\n", "<0x41> 00000 ..... ##ba", "ꙮ𝔘 x", ""]


def small_case(seed):
    """Return a source of chance, and documents and options that are full of ties."""
    chance = random.Random(seed)
    lengths = chance.choices(range(60), k=chance.randint(1, 6))
    documents = ["".join(chance.choices("aaabbcAé港 01.#\n", k=length)) for length in lengths]
    options = {
        "min_pair_count": chance.randint(1, 3),
        "max_token_bytes": chance.choice([3, 256]),
        "split_digits": chance.random() < 0.5,
    }
    return chance, documents, options


def trained_on(documents, base=None, **given):
    trained = train_documents(documents, options_of({"documents": documents, **given}, base), base)
    return load_tokenizer(trained.vocabulary), trained


def spellings(tokenizer):
    return list(map(tokenizer.token_spelling, range(tokenizer.size)))


def in_tokenizers(tokenizer):
    return tokenizers.Tokenizer.from_buffer(export(tokenizer, "tokenizer_json").data)


def assert_exports_the_same_ids(tokenizer, texts):
    library = in_tokenizers(tokenizer)
    for text in texts:
        ids = tokenizer.encode(text, parse_special=True, add_special=True)
        assert library.encode(text).ids == ids


def assert_frequencies(tokenizer, trained, texts):
    counts = Counter(token for text in texts for token in tokenizer.encode(text))
    assert trained.frequencies == [counts[token] for token in range(tokenizer.size)]


@pytest.mark.parametrize("seed", range(40))
def test_a_unigram_is_the_naive_one(seed):
    chance, documents, options = small_case(seed)
    byte_fallback = chance.random() < 0.5
    size = (257 + 28 if byte_fallback else 1 + 12) + chance.randint(0, 14)
    options |= {"mode": "unigram", "byte_fallback": byte_fallback, "vocab_size": size}
    tokenizer, trained = trained_on(documents, **options)

    ordinary = range(257 if byte_fallback else 1, tokenizer.size)
    scored = [(tokenizer.token_spelling(each), tokenizer.token_score(each)) for each in ordinary]
    assert scored == naive.train_unigram(documents, options_of(options))
    assert_frequencies(tokenizer, trained, documents)


@pytest.mark.parametrize("seed", range(40))
def test_a_wordpiece_is_the_naive_one(seed):
    chance, documents, options = small_case(seed)
    lowercase, size = chance.random() < 0.5, chance.randint(20, 50)
    options |= {"mode": "wordpiece", "lowercase": lowercase, "vocab_size": size}
    tokenizer, trained = trained_on(documents, **options)

    tokens = spellings(tokenizer)
    ledger = [(tokens[row.left], tokens[row.right], row.pair_count) for row in trained.ledger]
    assert (tokens, ledger) == naive.train_wordpiece(documents, options_of(options))
    assert_frequencies(tokenizer, trained, documents)


@pytest.mark.parametrize("mode", MODES)
def test_threads_do_not_change_the_result(mode):
    text, results = invented_text(40_000) + " " + "жa" * 3000, set()
    for threads in (1, 2, 5):
        training = Training(options_of({"mode": mode, "vocab_size": 1500}), threads=threads)
        counter = training.counter(threads=threads)
        counter.add(text.encode())
        trained = training.run(counter)
        results.add((dump_document(trained.vocabulary), *trained.frequencies))
    assert len(results) == 1


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"normalize": "nfkc", "lowercase": True, "split_digits": True},
        {"bos_token": "<s>", "eos_token": "</s>", "add_eos": True},
        {"special_tokens": ["<pad>", "<unk>", "[UNK]"], "special_tokens_first": True},
        {"pad_token": "<pad>", "special_tokens_first": True, "lowercase": True},
    ],
)
def test_an_export_gives_the_same_ids(mode, options):
    tokenizer, trained = trained_on(CORPUS, mode=mode, vocab_size=700, **options)

    assert (tokenizer.mode, tokenizer.engine, tokenizer.size) == (mode, "native", 700)
    assert trained.stop_reason == "vocab_size"
    assert_frequencies(tokenizer, trained, CORPUS)
    assert_exports_the_same_ids(tokenizer, [*UNSEEN, "a<s>b <pad> [UNK] <unk>"])
    if options.get("special_tokens_first"):
        listed = options.get("special_tokens", ["<pad>"])
        assert spellings(tokenizer)[: len(listed)] == listed


def test_a_unigram_loses_no_text_and_its_scores_are_a_distribution():
    tokenizer, _ = trained_on(CORPUS, mode="unigram", vocab_size=700)

    assert all(tokenizer.decode(tokenizer.encode(text)).decode() == text for text in UNSEEN)
    assert tokenizer.token_spelling(tokenizer.encode("The")[0]).startswith("▁")
    scores = list(map(tokenizer.token_score, range(257, 700)))
    assert scores == sorted(scores, reverse=True)
    assert 0.9 < sum(2.718281828**score for score in scores) <= 1


def test_a_wordpiece_keeps_accents_and_may_group_digits():
    options = {"lowercase": True, "digit_groups": {"size": 2}}
    tokenizer, _ = trained_on(["Café नौका 1234"] * 2, mode="wordpiece", **options)
    ids = tokenizer.encode("CAFÉ नौका 1234")
    assert list(map(tokenizer.token_spelling, ids)) == ["café", "नौका", "12", "34"]


@pytest.mark.parametrize("first", [False, True])
def test_berts_five_tokens_bring_its_templates_and_roles(tmp_path, first):
    from transformers import AutoTokenizer

    options = {"special_tokens": BERT_TOKENS, "special_tokens_first": first}
    tokenizer, _ = trained_on(["low lower"] * 2, mode="wordpiece", **options)
    zipfile.ZipFile(io.BytesIO(export(tokenizer, "huggingface").data)).extractall(tmp_path)
    loaded = AutoTokenizer.from_pretrained(tmp_path)

    roles = ("pad", "unk", "cls", "sep", "mask")
    assert [getattr(loaded, f"{role}_token") for role in roles] == BERT_TOKENS
    pair = loaded("low", "lower [MASK] ?", return_token_type_ids=True)
    assert pair.tokens() == ["[CLS]", "low", "[SEP]", "lower", "[MASK]", "[UNK]", "[SEP]"]
    assert pair["token_type_ids"] == [0, 0, 0, 1, 1, 1, 1]
    assert tokenizer.encode("low", add_special=True) == loaded("low")["input_ids"]
    assert (spellings(tokenizer)[:5] == BERT_TOKENS) == first


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        *((mode, {"split": "gpt2"}) for mode in MODES),
        *((mode, {"superwords_from": 400}) for mode in MODES),
        *((mode, {"end_of_word": True}) for mode in MODES),
        ("unigram", {"digit_groups": {"size": 3}}),
        ("unigram", {"max_merges": 5}),
        ("unigram", {"objective": "parity"}),
        ("wordpiece", {"byte_fallback": True}),
    ],
)
def test_an_option_that_cannot_work_is_refused(mode, options):
    with refused(422, "conflicting_fields") as refusal:
        options_of({"mode": mode, **options})
    assert refusal.value.pointer == f"/{next(iter(options))}"


@pytest.mark.parametrize(("mode", "text"), [("unigram", "a"), ("wordpiece", "##a")])
def test_a_special_token_may_not_be_spelled_like_a_character(mode, text):
    with refused(422, "invalid_special_token"):
        options_of({"mode": mode, "special_tokens": [text]})


def test_only_a_wordpiece_is_cut_down_without_a_corpus():
    whole, trained = trained_on(CORPUS, mode="wordpiece", vocab_size=700, pad_token="[PAD]")
    _, smaller = trained_on(CORPUS, mode="wordpiece", vocab_size=400, pad_token="[PAD]")
    cut = cut_to_size(trained, whole, 500)
    cut = cut_to_size(cut, load_tokenizer(cut.vocabulary), 400)
    assert dump_document(cut.vocabulary) == dump_document(smaller.vocabulary)
    assert cut.ledger == smaller.ledger

    whole, trained = trained_on(CORPUS, mode="unigram", vocab_size=700)
    with refused(422, "unsuitable_base", "prune_to"):
        cut_to_size(trained, whole, 500)


@pytest.fixture(
    params=[*MODES, "folded unigram", "bert", "t5", pytest.param("xlm-r", marks=pytest.mark.slow)]
)
def base(request, load):
    if (mode := request.param.split()[-1]) not in MODES:
        return load(request.param)
    return trained_on(CORPUS, mode=mode, vocab_size=900, lowercase=mode != request.param)[0]


def test_a_base_is_extended_and_keeps_its_ids_and_scores(base):
    texts = [invented_text(2000, seed=2), "ꙮꙮ ꙮꙮ"]
    options = {"vocab_size": base.size + 200, "special_tokens": ["<|new|>"]}
    extended, trained = trained_on(texts, base, **options)

    assert extended.size == base.size + 200
    for describe in ("token_spelling", "token_score"):
        old, new = (map(getattr(each, describe), range(base.size)) for each in (base, extended))
        assert list(old) == list(new)
    assert extended.count(texts[0]) < base.count(texts[0]) - 200  # each new id saves some
    assert extended.decode(extended.encode("ꙮꙮ")).decode().strip() == "ꙮꙮ"
    assert_frequencies(extended, trained, texts)
    assert_exports_the_same_ids(extended, [*UNSEEN, "a <|new|> b"])


def test_a_base_is_pruned_and_its_corpus_keeps_its_tokens(base):
    size = base.size - 300 if base.size < 1000 else 20_000
    pruned, trained = trained_on([PROSE], base, prune_to=size)

    mapping = diff(pruned, base)
    assert (pruned.size, mapping.kept, mapping.added) == (size, size, 0)
    ids = pruned.encode(PROSE, add_special=True)
    assert [mapping.old_ids[token] for token in ids] == base.encode(PROSE, add_special=True)
    assert pruned.vocabulary.roles == base.vocabulary.roles
    for text in UNSEEN:
        assert pruned.decode(pruned.encode(text)) == base.decode(base.encode(text))
    assert_frequencies(pruned, trained, [PROSE])
    assert_exports_the_same_ids(pruned, UNSEEN)


@pytest.mark.parametrize("mode", MODES)
def test_pruning_keeps_the_tokens_that_take_over(mode):
    base, _ = trained_on(CORPUS, mode=mode, vocab_size=1200)
    pruned, trained = trained_on(CORPUS, base, prune_to=600)

    stems = (text.removeprefix("##") for text in spellings(pruned))
    counts = zip(stems, trained.frequencies, strict=True)
    assert all(count for stem, count in counts if len(stem) > 1 and stem[0] not in "<[")


@pytest.mark.parametrize("mode", MODES)
def test_roles_are_set_without_a_corpus(mode):
    base, trained = trained_on(CORPUS, mode=mode, vocab_size=700)
    options = {"special_tokens": BERT_TOKENS} if mode == "wordpiece" else {"bos_token": "[CLS]"}
    edited = load_tokenizer(edit(trained, base, options_of(options, base)).vocabulary)

    around = list(map(edited.token_spelling, edited.encode("", add_special=True)))
    assert around == (["[CLS]", "[SEP]"] if mode == "wordpiece" else ["[CLS]"])
    assert edited.encode(PROSE) == base.encode(PROSE)
    assert_exports_the_same_ids(edited, UNSEEN)


def test_a_vocabulary_of_whole_words_is_no_base(load):
    with refused(422, "unsuitable_base", "BPE, Unigram or WordPiece"):
        options_of({"documents": ["a"], "vocab_size": 900}, load("words"))
