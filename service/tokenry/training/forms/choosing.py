"""Which form a vocabulary takes. It is a table wherever a table can describe it."""

from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import Pipeline, Preparation, SentencePiece, Table
from tokenry.training.fields import TrainingOptions
from tokenry.training.forms.draft import Form, in_kernel, unsuitable_base
from tokenry.training.forms.pipeline import PipelineForm, new_pipeline
from tokenry.training.forms.sentencepiece import SentencePieceForm
from tokenry.training.forms.table import TableForm
from tokenry.training.splits import DIGIT, patterns_of


def form_of(base: Tokenizer) -> Form:
    if not base.mode.endswith("bpe"):
        raise unsuitable_base(f"its mode is {base.mode}, and a base must be BPE")
    definition = in_kernel(base).table or base.vocabulary.definition
    if isinstance(definition, Pipeline):
        return PipelineForm(definition.outline)
    if isinstance(definition, SentencePiece):
        return SentencePieceForm(definition)
    return TableForm(definition)


def new_form(options: TrainingOptions) -> Form:
    split = options.split or ("o200k" if options.has_byte_tokens else "words")
    name = split if isinstance(split, str) else "none"
    preparation = Preparation(name, options.split_digits, options.normalize, options.lowercase)
    if not options_beyond_a_table(options):
        return TableForm(Table(options.mode, preparation, []))
    patterns = patterns_of(split, options.digit_groups) + [DIGIT] * options.split_digits
    return new_pipeline(options.mode, preparation, patterns, byte_fallback=options.byte_fallback)


def options_beyond_a_table(options: TrainingOptions) -> list[str]:
    """Return the names of the chosen options that only a tokenizer.json can store."""
    chosen = {
        "split": isinstance(options.split, dict),
        "digit_groups": options.digit_groups is not None,
        "byte_fallback": options.byte_fallback,
        # In the other modes, a table's id 0 is the unknown token.
        "special_tokens_first": options.special_tokens_first and options.mode != "byte_bpe",
    }
    return [name for name, is_chosen in chosen.items() if is_chosen]
