"""The same files import to the same digest in every release. Never change a digest here."""

import pytest

from formats.test_tekken import small as small_tekken
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.vocabulary.stored_form import digest_of, dump_document

# As release 0.1.0 gives them.
RELEASED = {
    "gpt2": "4cf1341b3a3d012bcf130932c085cd5b0e604557088472d7087b561f162f5d34",
    "p50k": "31313c719ee245fe0ec30c9d41ffb6802e8f3a83af6772e87bb67712751f292d",
    "cl100k": "a544c916502482ea5b442510cf44460c27874f2134be00324e9debfac30fdedb",
    "llama3": "004a9f99c9c443dfbff5d99eeb4b907308b3f36da6fa6a2e4413891e9692425c",
    "qwen3": "4e4b1847375fd0e75bd7af8091248f411bb9f4e22af75eb3d08333611fba7d9d",
    "smollm2": "261716c9b488bb96cd31066702b46ba30c24572cf0e7d74071fcf86b2b43db4c",
    "bert": "3069ac01ca6e6ec0a2c31a153d361f03728831fce6aa030414904d1de906894b",
    "mistral": "91bf1b5a6a68f666afcb89b936a67660137a63040cda2f4cd65f86f177fbec8e",
}
OTHER_FORMATS = {
    "vocabularies/gpt2/[vm]*": "462edf603dc5a70b69775d28967963a5145e04ebedf8c64d17414fe418c55241",
    "gguf/bert-bge.gguf": "aec6a9fbf04f76773ab7013b59b6a996b4f1d536db24c3478f22d3138fc5b598",
    "gguf/gpt-2.gguf": "020f15fdebe5c785767277cb6b03d80c9c472d44df3cf0a220ef92f1e0ed5f51",
    "gguf/llama-spm.gguf": "fe2039bde44ad8d57802370c467ff8fe85b5fae1ee0f75c612c0dfd14748bd1f",
}


def digest(imported):
    return digest_of(dump_document(imported.vocabulary)).removeprefix("sha256:")


@pytest.mark.parametrize("name", RELEASED)
def test_a_published_vocabulary_keeps_its_digest(published, name):
    assert digest(published(name)) == RELEASED[name]


@pytest.mark.parametrize("pattern", OTHER_FORMATS)
def test_public_files_of_the_other_formats_keep_their_digests(reference_data, pattern):
    files = {path.name: path.read_bytes() for path in reference_data.glob(pattern)}
    assert digest(read_vocabulary(files)) == OTHER_FORMATS[pattern]


def test_a_sentencepiece_model_keeps_its_digest(mistral_files):
    data = (mistral_files / "mistral_instruct_tokenizer_240323.model.v3").read_bytes()
    expected = "b7a54376833606416c0c20ab5301417470df9e4f345bbf0e69ac6ec64ef2cb0f"
    assert digest(read_vocabulary({"tokenizer.model": data})) == expected


def test_a_tekken_file_keeps_its_digest():
    expected = "1d581f64198f6714c81f02a39d776806f75c8e001c00202da93211af83e51ddb"
    assert digest(read_vocabulary({"tekken.json": small_tekken()})) == expected


def test_a_word_list_keeps_its_digest():
    files = {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\ncafé\n##s\n".encode()}
    expected = "b6146abba574d2c6eb7ba3b847a3cd70965c75f63b296ef956d4978108ced595"
    assert digest(read_vocabulary(files, lowercase=True)) == expected
