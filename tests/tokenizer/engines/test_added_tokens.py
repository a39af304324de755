"""An added token decodes as it does in `tokenizers`, and its bytes are what it decodes to."""

import json

import pytest
import tokenizers

from tokenry.tokenizer.engines.huggingface.tokenizer import PipelineTokenizer
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.generation.streaming import StreamDecoder
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json


@pytest.mark.parametrize("engine", [load_tokenizer, PipelineTokenizer])
@pytest.mark.parametrize("name", ["mistral", "bert"])
def test_a_token_that_matches_normalized_text_decodes_as_that_text(published_paths, name, engine):
    library = tokenizers.Tokenizer.from_file(str(published_paths(name)[0]))
    library.add_tokens(["covid", "New York", tokenizers.AddedToken("mRNA", normalized=False)])
    tokenizer = engine(read_tokenizer_json(json.loads(library.to_str())))
    for text in ["the covid vaccine", "covid in New York, mRNA"]:
        ids = library.encode(text, add_special_tokens=False).ids
        assert tokenizer.encode(text) == ids
        assert tokenizer.decode(ids).decode() == library.decode(ids)
        assert "".join(map(StreamDecoder(tokenizer).step, ids)) == library.decode(ids)
        assert list(map(tokenizer.token_spelling, ids)) == list(map(library.id_to_token, ids))


def test_gemmas_added_spaces_stand_for_spaces(published):
    gemma = published("gemma3").tokenizer
    assert gemma.encode("    ") == [140]
    assert (gemma.token_bytes(140).hex(), gemma.token_spelling(140)) == ("20202020", "▁▁▁▁")
