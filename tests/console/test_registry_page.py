import codecs
import io
import json
import os
import re

import numpy as np
from playwright.sync_api import expect

from support.browser import figure
from support.faults import freeze_when, thaw, wait_for_worker


def test_a_dropped_file_is_uploaded_trained_on_and_evaluated(console, stocked, unique):
    console.open("registry/corpora")
    console.drop({f"{unique.upper()}.txt": "low low\nlow lower\n"})
    console.unfold("Options")
    console.field("In plain text, a document is").select_option("line")
    console.press("Upload")
    expect(console.page.get_by_role("status")).to_contain_text(f"{unique}, with 2 documents")

    console.link("Train on it").click()
    console.field("Name").fill(unique)
    console.field("Target size").fill("258")
    console.press("Start training")
    console.link(f"{unique}@1").click()
    version = console.card(f"{unique}@1")
    expect(figure(version, "Ids")).to_have_text("258")
    expect(figure(version, "Corpora")).to_contain_text(stocked.get(f"/corpora/{unique}")["digest"])
    expect(console.card("Compression")).to_contain_text("2.00 at 258 ids")

    console.link("Jobs").click()
    console.field("Evaluate").check()
    console.field(f"{unique}@1").check()
    console.field(unique).check()
    console.field("Sizes").fill("256, 257 258")
    console.press("Start evaluating")
    console.link(f"Evaluate on {unique}").click()
    expect(console.card("Result")).to_contain_text(f"{unique}@1 needs the fewest tokens (8)")
    curve = console.card(f"Tokens against size, {unique}@1")
    expect(curve.locator("tbody td:nth-child(2)")).to_have_text(["16", "12", "8"])
    expect(curve.locator("figcaption")).to_contain_text("8 at 258 ids")
    assert console.serious_findings() == []


def test_an_upload_shows_its_progress_and_can_be_cancelled(console, stocked, unique, request):
    console.open("registry/corpora")
    network = console.page.context.new_cdp_session(console.page)
    request.addfinalizer(network.detach)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 10_000}
    network.send("Network.emulateNetworkConditions", slow)
    file = {"name": f"{unique}.txt", "mimeType": "text/plain", "buffer": b"low " * 1_000_000}
    console.page.locator("input[type=file]").set_input_files(file)

    console.press("Upload")
    expect(console.page.get_by_text(re.compile(r"KiB of 3\.8 MiB"))).to_be_visible()
    console.press("Cancel")

    expect(console.alert()).to_contain_text("cancelled")
    expect(console.page.get_by_label("Chosen files")).to_contain_text(file["name"])
    assert stocked.http.get(f"/corpora/{unique}").status_code == 404


def test_an_export_is_imported_again_and_a_bad_file_is_named(console, stocked, unique):
    console.expect_refusals(422)
    console.open("registry/vocabularies", ref="words")
    console.field("Format").select_option("tiktoken")
    console.press("Download")
    expect(console.fault("Format")).to_contain_text("tiktoken")
    console.field("Format").select_option("tokenry")
    name, exported = console.download("Download")
    assert (name, json.loads(exported)) == (
        "words-1.tokenry.json",
        stocked.get("/vocabularies/words/export"),
    )

    console.link("Vocabularies").click()
    console.field("Name").fill(unique)
    console.drop({"cut.json": exported.decode()[:40]})
    console.press("Import")
    expect(console.alert()).to_contain_text("cut.json")
    console.drop({name: exported.decode()})
    console.press("Import")

    console.page.get_by_role("status").get_by_role("link").click()
    digest = stocked.get("/vocabularies/words")["digest"]
    expect(figure(console.card(f"{unique}@1"), "Digest")).to_have_text(digest)


def test_a_job_is_cancelled_and_a_failed_one_says_why(console, stocked, unique):
    stocked.wait(
        stocked.post("/vocabularies", name=unique, documents=["abc"], mode="char", vocab_size=2)
    )
    wait_for_worker(stocked.process)
    frozen = freeze_when(stocked, lambda: True, "an idle worker")
    try:
        job = stocked.post("/vocabularies", name=unique, documents=["abab"])
        console.open("registry/jobs")
        rows = console.page.get_by_role("row").filter(has_text=unique)
        expect(rows).to_contain_text(["queued", "Ask for at least 4 ids."])
        console.press("Cancel")
        expect(rows.first).to_contain_text("cancelled")
    finally:
        thaw(frozen)
    assert stocked.get(f"/jobs/{job['id']}")["state"] == "cancelled"


def test_an_alias_moves_and_deleting_asks_first(console, stocked, unique):
    console.expect_refusals(409)
    for text in ("abab", "cdcd"):
        stocked.train(unique, [text])
    console.open("registry/vocabularies", ref=unique)
    aliases = console.card("Aliases")

    for version in (2, 1):
        console.link(f"{unique}@{version}").click()
        expect(console.card(f"{unique}@{version}")).to_be_visible()
        console.field("Alias").fill("production")
        console.press(f"Point at @{version}")
        if version == 1:
            console.confirm("Move it")
        expect(aliases).to_contain_text(f"production → @{version}")
    expect(aliases.locator("li")).to_contain_text(["To @1", "To @2"])

    console.press(f"Delete {unique}@1")
    console.confirm("Delete")
    expect(console.alert()).to_contain_text("production")
    console.press("Keep it")
    console.press("Delete the alias production")
    console.confirm("Delete")
    expect(aliases).to_contain_text("None.")
    console.press(f"Delete {unique}@1")
    expect(console.page.get_by_role("dialog")).to_be_visible()
    console.page.keyboard.press("Escape")
    assert len(stocked.get(f"/vocabularies/{unique}/versions")["items"]) == 2

    console.press(f"Delete {unique}@1")
    console.confirm("Delete")
    expect(console.card("Vocabularies")).to_be_visible()
    versions = stocked.get(f"/vocabularies/{unique}/versions")["items"]
    assert [each["version"] for each in versions] == [2]


def test_a_bigram_model_is_fitted_and_deleted_with_its_corpus(console, stocked, unique):
    stocked.post("/corpora", name=unique, documents=["low"])
    console.open("registry/bigrams")
    console.link("Fit one").click()
    console.field("Name").fill(unique)
    console.field("Vocabulary").select_option("letters@1")
    console.field("Corpus").select_option(unique)
    console.press("Start fitting")
    console.link("Follow it").click()
    expect(figure(console.card("Result"), "Pairs counted")).to_have_text("4")
    expect(console.link("Predict with it")).to_be_visible()

    console.link("Bigrams").click()
    console.press(f"Delete {unique}")
    console.confirm("Delete")
    expect(console.link(unique)).to_have_count(0)
    console.open("registry/corpora", name=unique)
    console.press(f"Delete {unique}")
    console.confirm("Delete")

    expect(console.card("Corpora")).to_be_visible()
    for kind in ("corpora", "bigram-models"):
        assert stocked.http.get(f"/{kind}/{unique}").status_code == 404


def test_a_ledger_of_200_000_merges_is_searched_a_page_at_a_time(console, stocked):
    console.open("registry/vocabularies", ref=stocked.reference("o200k"))
    rows = console.card("Ledger").locator("tbody tr")

    expect(figure(console.card("o200k@1"), "Merges")).to_have_text("199,742")
    expect(rows).to_have_count(50)
    console.press("Next")
    console.reload_once_url_has("after=")
    expect(rows.first.locator("td").first).to_have_text("51")

    console.field("Search").fill("␣strawberry")
    expect(rows).to_have_text([re.compile("→ ␣strawberry101830$")])
    name, content = console.download("Download CSV")
    assert (name, len(content.splitlines())) == ("o200k-1-merges.csv", 2)
    assert content.startswith(codecs.BOM_UTF8)


def test_a_search_takes_tokens_as_the_rows_spell_them(console, stocked, unique):
    reference = stocked.train(unique, ["\n\n", "\t\t", "\u200b"] * 2, split="none")
    console.open("registry/vocabularies", ref=reference)
    tokens = console.rows("Merges").locator(".chip:last-child")

    for typed, found in {"↵": "↵↵", "⇥": "⇥⇥", "U+200B": "U+200B"}.items():
        console.field("Search").fill(typed)
        expect(tokens).to_have_text([found])
    console.field("Search").fill("80 8B")
    expect(tokens).to_have_text(["80 8B"])


def test_any_version_can_be_chosen_and_the_list_follows_the_registry(console, stocked, unique):
    stocked.train(unique, ["ABAB"])
    console.open("registry/jobs", kind="evaluation")
    console.field(f"{unique}@1").check()
    stocked.train(unique, ["ACAC"])
    console.page.evaluate("dispatchEvent(new Event('focus'))")

    console.field(f"{unique}@2").check()
    console.field("letters").first.check()
    console.press("Start evaluating")
    console.link("Follow it").click()
    expect(console.rows("Results")).to_contain_text([f"{unique}@14", f"{unique}@25"])

    console.link("Jobs").click()
    for kind, label in (("Bigrams", "Vocabulary"), ("Train", "Base vocabulary")):
        console.field(kind).check()
        offered = console.field(label).locator("option", has_text=unique)
        expect(offered).to_have_text([f"{unique}@2", f"{unique}@1"])


def test_files_are_linked_and_encoded_into_a_dataset(console, stocked, storage, unique):
    console.expect_refusals(422)
    (storage / f"{unique}.txt").write_text("low\nlo\n")
    console.open("registry/corpora")
    console.field("Link files").check()
    console.field("Name").fill(unique)
    console.field("Source").fill(f"{storage.as_uri()}/{unique}*")
    console.unfold("Options")
    console.field("In plain text, a document is").select_option("line")
    console.press("Link")
    console.page.get_by_role("status").get_by_role("link", name=unique).click()
    expect(console.rows("Files")).to_contain_text([f"{unique}.txt27 B"])

    console.link("Datasets").click()
    console.field("Name").fill(unique)
    console.field("Vocabulary").select_option("bytes@1")
    console.field(unique).check()
    console.field("Format").select_option(label="NumPy")
    console.press("Make dataset")
    expect(console.fault("Separator")).to_contain_text("no EOS token. Tick “No separator”.")
    console.field("No separator").check()
    console.press("Make dataset")
    console.page.get_by_role("status").get_by_role("link", name=unique).click()

    [file] = stocked.get(f"/datasets/{unique}")["files"]
    name, content = console.download(f"Download {file['name']}")
    assert (name, np.load(io.BytesIO(content)).tolist()) == (file["name"], [257, 256])
    console.press(f"Delete {unique}")
    console.confirm("Delete")
    expect(console.card("Datasets")).to_be_visible()
    assert stocked.http.get(f"/datasets/{unique}").status_code == 404


def test_a_gguf_is_imported_without_its_weights(console, stocked, reference_data, tmp_path, unique):
    model = tmp_path / f"{unique}.gguf"
    model.write_bytes((reference_data / "gguf/llama-spm.gguf").read_bytes())
    os.truncate(model, 200 * 2**20)  # far over the limit for an import
    console.open("registry/vocabularies")
    console.page.locator("input[type=file]").set_input_files(model)
    console.press("Import")

    expect(console.page.get_by_role("status")).to_contain_text(f"Imported as {unique}@1")
    assert stocked.get(f"/vocabularies/{unique}")["size"] == 32_000
