import pytest
from playwright.sync_api import expect

TEXT = "low lower lowest newer newest wider widest " * 5


@pytest.fixture(scope="module")
def corpus(stocked):
    return stocked.post("/corpora", name="comparatives", documents=[TEXT])["name"]


def test_a_unigram_is_trained_for_targets_and_shows_its_scores(
    any_console, stocked, corpus, unique
):
    console = any_console
    console.open("registry/jobs", corpus=corpus)
    console.field("Name").fill(unique)
    console.field("Mode").select_option("unigram")
    console.unfold("Programs that must give its ids")
    console.field("transformers").check()
    console.unfold("Special tokens and chat")
    console.field("Added tokens").fill("<think>")
    console.unfold("Extend or prune a base")
    expect(console.field("Keep combining marks in words")).to_be_visible()
    console.press("Start training")
    console.link(f"{unique}@1").click()

    request = stocked.get("/jobs", name=unique)["items"][0]["request"]
    assert (request["targets"], request["added_tokens"]) == (["transformers"], ["<think>"])
    targets = console.card("Portability").get_by_role("listitem")
    expect(targets).to_contain_text(["transformers same ids", "tiktoken not supported"])
    expect(targets.filter(has_text="sentencepiece other ids")).to_contain_text("differs: <think>")
    (token, *_) = stocked.get(f"/vocabularies/{unique}/tokens", contains="low")["items"]
    console.field("Search").fill("low")
    expect(console.rows("Tokens").first).to_contain_text(f"{token['score']:.2f}")
    console.expect_usable()


@pytest.mark.parametrize("mode", ["unigram", "wordpiece"])
def test_no_page_breaks_on_a_mode_that_replays_no_merges(console, stocked, corpus, unique, mode):
    vocabulary = stocked.train(unique, corpora=[corpus], mode=mode)
    version = stocked.get(f"/vocabularies/{vocabulary}")
    evaluated = {"vocabularies": [vocabulary], "corpora": [corpus], "sizes": [version["size"] - 1]}
    evaluation = stocked.wait(stocked.post("/evaluations", **evaluated))
    views = [
        ("tokenize", {"vocabulary": vocabulary, "text": "widest lowest", "token": "0.0"}),
        ("tokenize", {"vocabulary": vocabulary, "show": "chunks"}),
        ("registry/vocabularies", {"ref": vocabulary, "from": "bytes@1"}),
        ("registry/jobs", {"id": version["job"]}),
        ("registry/jobs", {"id": evaluation["id"]}),
        ("cost", {"vocabulary": vocabulary, "corpus": "pairs"}),
    ]
    for path, view in views:
        console.open(path, **view)
        assert console.alert().all_text_contents() == [], (path, view)
