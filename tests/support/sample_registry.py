"""A registry with one of everything, and a way to read all of it back through the API."""

import json

from support.servers import answer

ADMIN_KEY = "the-sample-registry-admin-key-is-no-secret"
# A linked file's URL is stored. This one means the server's own folder, wherever a test runs.
LINKED_FOLDER = "file:///proc/self/cwd/linked"
DOCUMENTS = [
    {"text": "Low low low lower lower newest newest widest 2024<|end|>", "language": "en"},
    {"text": "la neige la plus basse, la plus neuve, ﬁne\0", "language": "fr"},
    {"text": "雪がふる、雪がつもる 🌨", "language": "ja"},
]
PARALLEL = {"en": ["low snow", "new snow"], "fr": ["neige basse", ""], "ja": ["低い雪", "新しい雪"]}
PROBE = "Lowest ﬁne 2024 雪 🌨<|end|> unseen\n"
CHAT_TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
TRAININGS = {
    "bytes": {
        "max_merges": 12,
        "eos_token": "<|end|>",
        "add_eos": True,
        "chat_template": CHAT_TEMPLATE,
    },
    "characters": {"mode": "char"},
    "subwords": {"mode": "char_bpe", "end_of_word": True, "normalize": "nfkc", "lowercase": True},
    "words": {"mode": "word", "split_digits": True},
    "extended": {"base": "bytes@1", "max_merges": 3, "min_pair_count": 1},
    "fair": {"objective": "parity", "parity_corpus": "parallel", "max_merges": 6},
}
WORDPIECE = {
    "version": "1.0",
    "added_tokens": [],
    "normalizer": {"type": "Lowercase"},
    "pre_tokenizer": {"type": "Whitespace"},
    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": False},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {"[UNK]": 0, "low": 1, "##est": 2, "雪": 3},
    },
}


def fill(api):
    api.post("/corpora", name="mixed", documents=DOCUMENTS)
    api.post("/corpora", name="parallel", parallel=PARALLEL)
    for name, options in TRAININGS.items():
        api.train(name, corpora=["mixed"], **options)
    api.train("bytes", corpora=[{"name": "mixed", "weight": 2}], split="gpt2", max_merges=5)
    api.train("bytes", base="bytes@2", vocab_size=258)
    api.http.delete("/vocabularies/bytes@3").raise_for_status()
    for version in (2, 1):
        answer(api.http.put("/vocabularies/bytes/aliases/production", json={"version": version}))

    exported = api.http.get("/vocabularies/bytes@2/export?format=tokenizer_json").content
    for name, data in [("imported", exported), ("wordpiece", json.dumps(WORDPIECE).encode())]:
        answer(
            api.http.post(f"/vocabularies/{name}/import", files={"files": ("tokenizer.json", data)})
        )

    api.result(api.post("/bigram-models", name="bigrams", vocabulary="characters", corpus="mixed"))
    api.result(api.post("/evaluations", vocabularies=["bytes", "words"], corpus="parallel"))
    api.post("/keys", role="reader", name="service")
    api.post("/keys", role="writer", name="revoked")
    api.http.delete("/keys/revoked").raise_for_status()


def read_back(api):
    """Answers that depend on what is stored, by the request that gave them."""
    references = [*TRAININGS, "bytes@production", "imported", "wordpiece"]
    paths = ["/vocabularies", "/vocabularies/bytes/aliases/production", "/keys", "/bigram-models"]
    paths += ["/jobs?state=succeeded&kind=evaluation", "/jobs?state=succeeded&name=bytes"]
    for name in ("mixed", "parallel"):
        paths += [f"/corpora/{name}", f"/corpora/{name}/documents"]
    for reference in references:
        paths += [f"/vocabularies/{reference}/{part}?limit=4" for part in ("merges", "tokens")]
    answers = {path: answer(api.http.get(path)) for path in paths}

    for reference in references:
        encoded = api.post("/encode", vocabulary=reference, text=PROBE, parse_special=True)
        decoded = api.post("/decode", vocabulary=reference, ids=encoded["ids"])
        answers[f"/encode {reference}"] = {**encoded, "decoded": decoded["text"]}
    chat = [{"role": "user", "content": "low"}]
    answers["/token-count"] = api.post("/token-count", vocabulary="bytes@1", messages=chat)
    answers["/predict"] = api.post("/bigram-models/bigrams/predict", prefix="lo")
    estimate = api.post("/cost-estimate", vocabulary="fair", input_tokens=100, corpus="parallel")
    answers["/cost-estimate"] = [each["premium"] for each in estimate["languages"]]
    return answers


def write_linked_files(server, files):
    (server.folder / "linked").mkdir()
    for name, text in files.items():
        (server.folder / "linked" / name).write_bytes(text.encode())


def ask(api, method, path, body):
    """The answer as JSON, or a file's bytes in hexadecimal."""
    response = api.http.request(method, path, json=body).raise_for_status()
    is_json = response.headers["Content-Type"].startswith("application/json")
    return response.json() if is_json else response.content.hex()
