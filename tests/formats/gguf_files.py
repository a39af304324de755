"""GGUF files written with the `gguf` package, laid out as llama.cpp's converter lays them out."""

import gguf
from gguf import TokenType
from tokenizers.pre_tokenizers import ByteLevel


def write_gguf(path, model, tokens, *, architecture="llama", endianness="LITTLE", **fields):
    """Each field is passed to the writer's `add_` method of that name. Return the file's bytes."""
    writer = gguf.GGUFWriter(path, architecture, endianess=gguf.GGUFEndian[endianness])
    writer.add_tokenizer_model(model)
    writer.add_token_list(tokens)
    for field, value in fields.items():
        if "." in field:
            writer.add_bool(field, value)
        else:
            getattr(writer, f"add_{field}")(value)
    # llama.cpp reads these even when it loads only the vocabulary.
    for size in ("context_length", "embedding_length", "block_count", "head_count"):
        getattr(writer, f"add_{size}")(1)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path.read_bytes()


def tokens_and_types(file):
    ids = file["model"]["vocab"] | {t["content"]: t["id"] for t in file["added_tokens"]}
    added = {
        entry["content"]: TokenType.CONTROL if entry["special"] else TokenType.USER_DEFINED
        for entry in file["added_tokens"]
    }
    tokens = sorted(ids, key=ids.get)
    return tokens, [int(added.get(token, TokenType.NORMAL)) for token in tokens]


def bpe_gguf(path, file, pre, model="gpt2", **fields):
    """The GGUF of a BPE's tokenizer.json."""
    tokens, types = tokens_and_types(file)
    merges = [m if isinstance(m, str) else " ".join(m) for m in file["model"]["merges"]]
    named = {"tokenizer_pre": pre} if pre else {}
    return write_gguf(path, model, tokens, token_types=types, token_merges=merges, **named | fields)


def spelled_in_bytes(text):
    splitter = ByteLevel(add_prefix_space=False, use_regex=False)
    return "".join(piece for piece, _ in splitter.pre_tokenize_str(text))


def cut_down(file, spelled_text):
    """Return a BPE's tokenizer.json with only the tokens that could be made of `spelled_text`.

    It encodes that text as the whole file does, and is far quicker to write. The second result is
    each token's id in the whole file.
    """
    model, added = file["model"], {t["content"]: t["id"] for t in file["added_tokens"]}
    ids, characters = model["vocab"] | added, set(spelled_text)
    kept = [
        token
        for token in sorted(ids, key=ids.get)
        if token in added
        or token.startswith("<0x")
        or (characters.issuperset(token) and token in spelled_text)
        or (len(token) == 1 and ord(token) < 0x144)
    ]
    vocab = {token: number for number, token in enumerate(kept)}
    pairs = (m.split(" ") if isinstance(m, str) else m for m in model["merges"])
    merges = [[a, b] for a, b in pairs if a in vocab and b in vocab and a + b in vocab]
    smaller = file | {
        "model": model | {"vocab": vocab, "merges": merges},
        "added_tokens": [t | {"id": vocab[t["content"]]} for t in file["added_tokens"]],
        "post_processor": None,
    }
    return smaller, [ids[token] for token in kept]
