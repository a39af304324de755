"""The published vocabularies that the benchmarks use, in the form that each library reads."""

import json
import shutil
from importlib.resources import files
from pathlib import Path

from huggingface_hub import hf_hub_download

from benchmarks.harness import reference
from tokenry.formats.exporting import export
from tokenry.formats.importing import read_vocabulary

IN_REFERENCE_DATA = {
    "GPT-2": "tiktoken/r50k_base.tiktoken",
    "o200k": "tiktoken/o200k_base.tiktoken",
    "Qwen 3": "qwen3/tokenizer.json",
    "DeepSeek V3": "deepseek-v3/tokenizer.json",
    "Gemma 3": "gemma3/tokenizer.json",
    "Mistral v1": "mistral-v1/tokenizer.json",
    "BERT": "bert-base-uncased/tokenizer.json",
}
ON_HUGGING_FACE = {
    "XLM-R": ("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"),
    "T5": ("google-t5/t5-small", "spiece.model"),
}
VOCABULARIES = (*IN_REFERENCE_DATA, *ON_HUGGING_FACE)


def write_vocabulary(name: str, folder: Path) -> None:
    """Write `tokenry`, `tokenizer.json`, and any other file that some library needs."""
    folder.mkdir()
    if name in ON_HUGGING_FACE:
        repository, model = ON_HUGGING_FACE[name]
        source = Path(hf_hub_download(repository, "tokenizer.json"))
        shutil.copy(hf_hub_download(repository, model), folder / "tokenizer.model")
    else:
        source = reference(f"vocabularies/{IN_REFERENCE_DATA[name]}")
    if name == "Mistral v1":
        model_bytes = (files("mistral_common") / "data/tokenizer.model.v1").read_bytes()
        (folder / "tokenizer.model").write_bytes(model_bytes)

    tokenizer = read_vocabulary({source.name: source.read_bytes()}).tokenizer
    (folder / "tokenry").write_bytes(export(tokenizer, "tokenry").data)
    shutil.copy(source, folder)
    if source.name != "tokenizer.json":
        (folder / "tokenizer.json").write_bytes(export(tokenizer, "tokenizer_json").data)
    if name == "o200k":
        write_bare_copy(folder)


def write_bare_copy(folder: Path) -> None:
    """Leave out what snaptokens refuses: the special tokens after a gap in the ids."""
    file = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = file["model"]["vocab"]
    first_gap = min(set(range(len(vocabulary) + 1)) - set(vocabulary.values()))
    file["model"]["vocab"] = {token: id for token, id in vocabulary.items() if id < first_gap}
    file["added_tokens"] = [token for token in file["added_tokens"] if token["id"] < first_gap]
    (folder / "bare.json").write_text(json.dumps(file))
