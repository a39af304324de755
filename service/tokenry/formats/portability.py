"""Whether another program gives a vocabulary's ids, which is whether its export is allowed."""

from tokenry.contract.vocabularies import Target, TargetStatus
from tokenry.formats.checks.doubts import Differs
from tokenry.formats.exporting import FORMAT_OF, NO_SETTINGS, checked_files
from tokenry.formats.gguf import writing as gguf
from tokenry.formats.huggingface import tokenizer_config
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import CannotCarry
from tokenry.tokenizer.vocabulary.pipeline import Json


def status_in(
    target: Target, tokenizer: Tokenizer, source_settings: Json = NO_SETTINGS
) -> TargetStatus:
    try:
        checked_files(tokenizer, FORMAT_OF[target], source_settings)
    except Differs as cause:
        detail = _sentence(cause)
        return TargetStatus(target=target, status="differs", detail=detail, example=cause.example)
    except CannotCarry as cause:
        return TargetStatus(target=target, status="unsupported", detail=_sentence(cause))

    note = gguf.exceptions(tokenizer) if target == "llama.cpp" else ""
    if target == "transformers":
        status, note = tokenizer_config.portability(tokenizer.vocabulary, source_settings)
        if status == "differs":
            return TargetStatus(target=target, status=status, detail=note)
    detail = f"The {FORMAT_OF[target]} export gives the same ids. {note}".rstrip()
    return TargetStatus(target=target, status="same", detail=detail)


def _sentence(cause: CannotCarry) -> str:
    clause = str(cause)
    begins_with_name = clause.startswith(("llama.cpp", "tiktoken"))
    return f"{clause if begins_with_name else clause[0].upper() + clause[1:]}."
