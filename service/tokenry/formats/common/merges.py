"""What exporters ask of a BPE's merges."""

from tokenry import _kernel
from tokenry.tokenizer.engines.interface import Merge, Tokenizer
from tokenry.tokenizer.engines.native.models import load_model
from tokenry.tokenizer.vocabulary.definition import CannotCarry


def require_kernel(tokenizer: Tokenizer) -> None:
    """What the kernel cannot run, no program but `tokenizers` can."""
    if tokenizer.engine_reason:
        raise CannotCarry("it has steps or rules that the format has no place for")


def last_merges(tokenizer: Tokenizer) -> list[Merge]:
    """Return the merge that completes each token, for those that merges make of their own text."""
    return list(map(Merge._make, _kernel.last_merges(load_model(tokenizer.vocabulary).model)))
