"""Samples of the built-in table, counted again by each maker's own library."""

import csv
import random
import re
from importlib import import_module
from importlib.resources import files

import pytest
import tiktoken
import tokenizers

from tokenry.models.families import FAMILIES
from tokenry.pricing.flores import (
    ENGLISH,
    built_in_premiums,
    check,
    measurements,
    read_table,
    rebuild,
)

pytestmark = pytest.mark.slow

FOLDERS = {
    "gemma3": "gemma3",
    "llama3": "llama3",
    "qwen3": "qwen3",
    "deepseek_v3": "deepseek-v3",
    "mistral_v1": "mistral-v1",
}


def assert_sample_agrees(family, count, flores, others=2):
    table = measurements()[family]
    for language in ENGLISH, *random.Random(family).sample(sorted(table), others):
        text = (flores / f"devtest/{language}.devtest").read_text(encoding="utf-8")
        assert sum(map(count, text.split("\n")[:-1])) == table[language].tokens, language


def test_every_family_has_every_language_with_an_interval_around_its_premium(flores):
    assert measurements().keys() == FAMILIES.keys()
    languages = {path.stem for path in (flores / "devtest").iterdir()}
    assert len(languages) == 204
    for family in FAMILIES:
        for reference in ENGLISH, "hin_Deva":
            premiums = built_in_premiums(family, reference)
            assert premiums.keys() == languages
            for ratio, (low, high), _ in premiums.values():
                assert 0.9 * ratio < low <= ratio <= high < 1.1 * ratio


@pytest.mark.parametrize("family", ["o200k_base", "cl100k_base", "p50k_base", "r50k_base"])
def test_openais_rows_are_tiktokens_counts(family, flores, tiktoken_cache):
    encode = tiktoken.get_encoding(family).encode_ordinary
    assert_sample_agrees(family, lambda text: len(encode(text)), flores)


@pytest.mark.parametrize("family", FOLDERS)
def test_open_models_rows_are_the_counts_of_tokenizers(family, flores, reference_data):
    path = reference_data / "vocabularies" / FOLDERS[family] / "tokenizer.json"
    encode = tokenizers.Tokenizer.from_file(str(path)).encode
    assert_sample_agrees(family, lambda text: len(encode(text, add_special_tokens=False)), flores)


def test_tekkens_rows_are_the_counts_of_mistrals_library(flores):
    reader = import_module("mistral_common.tokens.tokenizers.tekken").Tekkenizer
    encode = reader.from_file(files("mistral_common") / "data/tekken_240718.json").encode
    assert_sample_agrees("tekken", lambda text: len(encode(text, bos=False, eos=False)), flores)


@pytest.mark.python313
@pytest.mark.parametrize(
    ("family", "version", "frame"), [("claude3", "4.5", 7), ("claude4_7", "4.8", 6)]
)
def test_claudes_rows_are_ctoks_counts_without_the_frame(family, version, frame, flores):
    count = import_module("ctok").token_count
    assert_sample_agrees(family, lambda text: count(text, version) - frame, flores, others=1)


def test_the_premiums_are_within_3_percent_of_those_published_for_cl100k(reference_data):
    with (reference_data / "petrov-premiums.csv").open(encoding="utf-8") as file:
        published = {row["code"]: float(row["cl100k_premium"]) for row in csv.DictReader(file)}
    ours = {name: float(p.ratio) for name, p in built_in_premiums("cl100k_base", ENGLISH).items()}
    assert ours == pytest.approx(published, rel=0.03)


def test_the_script_rebuilds_the_same_rows_and_refuses_another_vocabulary(
    flores, published_paths, tmp_path, monkeypatch
):
    languages = ENGLISH, "amh_Ethi", "deu_Latn"
    for language in languages:
        (tmp_path / f"{language}.devtest").symlink_to(flores / f"devtest/{language}.devtest")

    def run(family):
        arguments = tmp_path, family, *published_paths("gpt2"), "--table", tmp_path / "table.csv"
        monkeypatch.setattr("sys.argv", ["rebuild", *map(str, arguments)])
        rebuild.main()

    run("r50k_base")
    shipped = {language: measurements()["r50k_base"][language] for language in languages}
    assert read_table(tmp_path / "table.csv") == {"r50k_base": shipped}
    with pytest.raises(SystemExit, match="not the vocabulary of Llama 3"):
        run("llama3")


def test_the_check_finds_no_gap_on_flores_itself_and_some_on_ntrex(
    flores, ntrex, published_paths, tmp_path, monkeypatch, capsys
):
    def run(folder, *names):
        (chosen := tmp_path / folder.name).mkdir()
        for name in names:
            (chosen / name).symlink_to(folder / name)
        arguments = chosen, "r50k_base", *published_paths("gpt2")
        monkeypatch.setattr("sys.argv", ["check", *map(str, arguments)])
        check.main()
        return capsys.readouterr().out

    own = (f"{name}.devtest" for name in (ENGLISH, "deu_Latn", "hin_Deva"))
    assert "2 languages: median 0.0%, 90th percentile 0.0%" in run(flores / "devtest", *own)
    other = (f"newstest2019-{name}.txt" for name in ("src.eng", "ref.deu", "ref.hin", "ref.div"))
    assert re.search(r"2 languages: median [1-9]\.\d%", run(ntrex, *other))
