from support.registry import add_version, every_page, refused, train
from tokenry.registry.vocabularies.ledger_columns import LedgerColumns
from tokenry.training.ledger import LedgerRow

LOW = ["low low low lower lower newest newest widest"]


def trained(registry, **request):
    return registry.catalog.resolve(train(registry, **request).reference)


def test_the_worked_ledger_is_stored_and_paged(registry):
    demo = trained(registry, documents=LOW, split="gpt2", max_merges=4)
    rows = every_page(lambda cursor: registry.ledgers.merges(demo, None, 3, cursor))
    assert [(rank, demo.tokenizer.token_text(row.token), *row[3:8]) for rank, row in rows] == [
        (1, "lo", 5, 5, 39, 257, 44 / 39),
        (2, "low", 5, 5, 34, 258, 44 / 34),
        (3, " low", 4, 4, 30, 259, 44 / 30),
        (4, "es", 3, 3, 27, 260, 44 / 27),
    ]
    assert list(registry.ledgers.all_merges(demo)) == rows
    assert registry.ledgers.curve(demo, 2) == [rows[0], rows[-1]]
    found = every_page(lambda cursor: registry.ledgers.merges(demo, "ow", 1, cursor))
    assert found == rows[1:3]


def test_frequencies_are_those_of_the_encoded_corpus(registry):
    demo = trained(registry, documents=LOW, special_tokens=["<end>"])
    ids = demo.tokenizer.encode(LOW[0])
    tokens = every_page(lambda cursor: registry.ledgers.tokens(demo, limit=100, cursor=cursor))
    assert tokens == [(token, ids.count(token)) for token in range(demo.tokenizer.size)]
    rare = registry.ledgers.tokens(demo, max_frequency=1, limit=1000).items
    assert rare == [(token, count) for token, count in tokens if count <= 1]
    assert len(registry.ledgers.tokens(demo, max_frequency=10**30, limit=1000).items) == len(tokens)


def test_a_search_is_of_bytes_unless_it_spells_an_escape(registry):
    demo = trained(registry, documents=["雪 雪"], split="words")

    def found(contains):
        tokens = registry.ledgers.tokens(demo, contains).items
        return [demo.tokenizer.token_text(token) for token, _ in tokens]

    assert found("e") == ["e"]
    assert found("雪") == ["雪"]
    assert found("\\xe9") == ["\\xe9"]
    assert found("\0") == ["\0"]


def test_an_import_has_merges_and_no_counts(registry):
    demo = registry.catalog.resolve(add_version(registry, "demo").reference)
    [(rank, row)] = registry.ledgers.merges(demo).items
    assert (rank, *row[:4]) == (1, 97, 98, 256, None)
    assert registry.ledgers.tokens(demo, "ab").items == [(256, None)]
    with refused(422, "no_frequencies"):
        registry.ledgers.tokens(demo, max_frequency=0)


def test_a_vocabulary_with_no_merges_has_an_empty_ledger(registry):
    demo = trained(registry, documents=["abc"], mode="char")
    assert registry.ledgers.merges(demo, "a").items == registry.ledgers.curve(demo) == []
    assert registry.ledgers.tokens(demo).items == [(0, 0), (1, 1), (2, 1), (3, 1)]


def test_nulls_languages_and_large_counts_survive_packing():
    rows = [
        LedgerRow(1, 2, 3, None, None, None, None, None, None),
        LedgerRow(3, 4, 999_999, 2**62, 2**40, 0, 7, 1 / 3, "日本語"),
    ]
    unpacked = LedgerColumns.unpack(LedgerColumns.of(rows, [0, 2**62]).pack())
    assert unpacked.rows([0, 1]) == rows
    assert unpacked.frequencies.tolist() == [0, 2**62]
