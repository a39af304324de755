"""What a base passes on, and where it holds an extension back."""

import io
import zipfile

import pytest
import tokenizers
from transformers import AutoTokenizer

from support.registry import refused
from support.vocabularies import options_of
from tokenry.formats.exporting import export
from tokenry.tokenizer.engines.loading import load_stored
from tokenry.tokenizer.vocabulary.stored_form import dump_document
from tokenry.training.trainer import train_documents

HINDI = "आपका ऑर्डर रास्ते में है। आपका ऑर्डर कल आएगा।"


@pytest.fixture
def sentences(flores):
    return lambda part, name: (flores / part / f"{name}.{part}").read_text("utf-8").splitlines()


def adapted(base, documents, **given):
    trained = train_documents(documents, options_of({"documents": documents, **given}, base), base)
    return load_stored(dump_document(trained.vocabulary)), trained.warnings


def count(tokenizer, texts):
    return sum(len(tokenizer.encode(text)) for text in texts)


@pytest.mark.parametrize("name", ["llama3", "smollm2"])
def test_a_split_that_cuts_at_marks_is_named_and_the_way_out_works(load, sentences, name):
    base, hindi = load(name), sentences("dev", "hin_Deva")
    capped, (warning,) = adapted(base, hindi, max_merges=2000)
    assert warning.code == "split_caps_gain"
    assert "`marks_in_words: true`" in warning.detail

    lifted, warnings = adapted(base, hindi, max_merges=2000, marks_in_words=True)
    unseen, english = sentences("devtest", "hin_Deva"), sentences("devtest", "eng_Latn")
    assert not warnings
    assert count(lifted, unseen) < 0.7 * count(capped, unseen)
    unmarked = [*filter(str.isascii, english), "def f(x):\n    return x.don't + 12345\n"]
    assert [*map(lifted.encode, unmarked)] == [*map(base.encode, unmarked)]
    library = tokenizers.Tokenizer.from_buffer(export(lifted, "tokenizer_json").data)
    for text in unseen[:100]:
        assert library.encode(text, add_special_tokens=False).ids == lifted.encode(text)


def test_a_split_that_leaves_little_to_merge_points_to_superwords(load, sentences):
    base, english = load("gpt2"), sentences("dev", "eng_Latn")
    capped, (warning,) = adapted(base, english, max_merges=1000)
    assert f"`superwords_from: {base.size}`" in warning.detail
    lifted, warnings = adapted(base, english, max_merges=1000, superwords_from=base.size)
    unseen = sentences("devtest", "eng_Latn")
    assert not warnings
    assert count(lifted, unseen) < 0.95 * count(capped, unseen)


def test_a_base_that_keeps_its_marks_has_no_cap_to_lift(load, sentences):
    assert adapted(load("mistral"), sentences("dev", "hin_Deva"), max_merges=500)[1] == []
    for base in (load("mistral"), load("bytes"), None):
        with refused(422, "conflicting_fields", "marks_in_words"):
            options_of({"documents": [HINDI], "max_merges": 1, "marks_in_words": True}, base)


def test_the_job_and_its_version_have_the_warning(server, unique):
    base = server.train(unique, ["low low"], split="llama3")
    server.train(unique, [HINDI] * 2, base=base, max_merges=100)
    version = server.get(f"/vocabularies/{unique}")
    assert [warning["code"] for warning in version["warnings"]] == ["split_caps_gain"]
    assert server.get(f"/jobs/{version['job']}")["result"]["warnings"] == version["warnings"]


@pytest.mark.parametrize(
    "options",
    [
        {"documents": [HINDI], "max_merges": 5},
        {"special_tokens": ["<a>"]},
        {"added_tokens": ["<a>"]},
    ],
    ids=str,
)
def test_whisper_takes_no_id_after_its_timestamps(load, options):
    with refused(422, "unsuitable_base", "timestamp"):
        options_of(options, load("whisper"))


def test_a_pruned_whisper_keeps_its_timestamps_and_languages(load, tmp_path):
    pruned, _ = adapted(load("whisper"), ["Hello there"], prune_to=3000)
    zipfile.ZipFile(io.BytesIO(export(pruned, "huggingface").data)).extractall(tmp_path)
    auto = AutoTokenizer.from_pretrained(tmp_path, language="hindi")
    text = "<|0.00|> Hello there<|1.50|>"
    decoded = auto.decode(auto.encode(text), decode_with_timestamps=True)
    assert decoded == f"<|startoftranscript|><|hi|><|notimestamps|>{text}<|endoftext|>"


def test_a_version_built_on_a_base_exports_with_its_settings(
    server, unique, published_paths, tmp_path
):
    server.import_files(unique, *published_paths("roberta"))
    extended = server.train(unique, [HINDI] * 2, base=unique, max_merges=5, added_tokens=["<a>"])
    archive = server.http.get(f"/vocabularies/{extended}/export?format=huggingface").content
    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path)
    auto = AutoTokenizer.from_pretrained(tmp_path)
    assert (auto.model_max_length, auto.pad_token, auto.mask_token) == (512, "<pad>", "<mask>")
    text = f"{HINDI}<a>"
    assert auto.encode(text, add_special_tokens=False) == server.encode(extended, text)
