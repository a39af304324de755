"""Choosing the engine that runs a vocabulary."""

from tokenry import _kernel
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.native.models import inconsistent
from tokenry.tokenizer.engines.native.tokenizer import NativeTokenizer
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import MALFORMED, UnusualTemplate
from tokenry.tokenizer.vocabulary.stored_form import load_document
from tokenry.tokenizer.vocabulary.tokenizer_json import as_saved


def load_stored(document: bytes, *, threads: int = 0) -> Tokenizer:
    """Load a vocabulary from the document that tokenry stored for it."""
    return load_tokenizer(load_document(document), threads=threads)


def load_tokenizer(vocabulary: Vocabulary, *, threads: int = 0) -> Tokenizer:
    """`threads` is for one batch or one long text; 0 means every core."""
    loaded = _in_kernel(vocabulary, threads)
    if isinstance(loaded, NativeTokenizer):
        return loaded
    # Importing `tokenizers` takes longer than loading most vocabularies, so it waits until here.
    from tokenry.tokenizer.engines.huggingface.tokenizer import PipelineTokenizer

    return PipelineTokenizer(vocabulary, loaded)


def engine_reason(vocabulary: Vocabulary) -> str | None:
    """Return why `tokenizers` runs the vocabulary, without loading it there, or else None."""
    loaded = _in_kernel(vocabulary, threads=1)
    return loaded if isinstance(loaded, str) else None


def _in_kernel(vocabulary: Vocabulary, threads: int) -> NativeTokenizer | str:
    """Load the vocabulary in the kernel, or return the reason to leave it to `tokenizers`."""
    if vocabulary.library != "tokenizers":
        try:
            return NativeTokenizer(vocabulary, threads)
        except ValueError as error:
            raise inconsistent(error) from None
    try:
        return NativeTokenizer(as_saved(vocabulary), threads)
    except (_kernel.Unsupported, UnusualTemplate) as lacking:
        return f"The kernel does not run {lacking}."
    except MALFORMED:
        return "The kernel does not run a field that is missing or has an unusual value."
