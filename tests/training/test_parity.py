"""Parity training evens out what real languages cost."""

from itertools import product

from support.servers import answer

# NTREX's name for each, and FLORES's.
LANGUAGES = {
    "src.eng": "eng_Latn",
    "ref.deu": "deu_Latn",
    "ref.spa": "spa_Latn",
    "ref.tur": "tur_Latn",
    "ref.swa": "swh_Latn",
    "ref.rus": "rus_Cyrl",
    "ref.arb": "arb_Arab",
    "ref.hin": "hin_Deva",
    "ref.tam": "tam_Taml",
    "ref.tha": "tha_Thai",
    "ref.jpn": "jpn_Jpan",
    "ref.kor": "kor_Hang",
}


def gini(counts):
    return sum(abs(a - b) for a, b in product(counts, counts)) / (2 * len(counts) * sum(counts))


def test_twelve_languages_come_to_cost_the_same_on_unseen_text(server, unique, flores, ntrex):
    corpora = []
    for source, tag in LANGUAGES.items():
        name, text = f"{unique}-{source}", (ntrex / f"newstest2019-{source}.txt").read_bytes()
        server.upload(name, text, language=tag, document_per="line")
        corpora.append({"name": name, "weight": 20 if tag == "eng_Latn" else 1})
    dev = [flores / "dev" / f"{tag}.dev" for tag in LANGUAGES.values()]
    files = [("files", (path.name, path.read_bytes())) for path in dev]
    answer(server.http.post("/corpora", params={"name": unique, "parallel": "true"}, files=files))

    def inequality(vocabulary):
        paths = (flores / "devtest" / f"{tag}.devtest" for tag in LANGUAGES.values())
        columns = (path.read_text("utf-8").splitlines() for path in paths)
        return gini(
            [server.post("/token-count", vocabulary=vocabulary, texts=c)["count"] for c in columns]
        )

    options = {"corpora": corpora, "max_merges": 16_000}
    plain = server.train(unique, **options)
    fair = server.train(unique, **options, objective="parity", parity_corpus=unique)
    assert inequality(fair) <= 0.01
    assert inequality(plain) > 0.05
    ledger = server.get(f"/vocabularies/{fair}/merges", limit=10_000)["items"]
    assert {row["language"] for row in ledger} == set(LANGUAGES.values())
