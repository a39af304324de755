"""A vocabulary's decoder, as rules that the kernel applies to each token once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tokenry import _kernel
from tokenry._kernel import DecodeStep
from tokenry.tokenizer.engines.native.steps import require
from tokenry.tokenizer.vocabulary.definition import AddedToken, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json, step_types, steps
from tokenry.tokenizer.vocabulary.spelling import SPACE_MARK
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of

# What WordPiece's `cleanup` replaces in each token, in order.
_CLEANUP = {
    **{f" {mark}": mark for mark in ".?!,"},
    " ' ": "'",
    " n't": "n't",
    " 'm": "'m",
    " do not": " don't",
    **{f" '{ending}": f"'{ending}" for ending in ("s", "ve", "re")},
}


class TokenStep(NamedTuple):
    kind: DecodeStep
    old: str = ""
    new: str = ""
    times: int = 1


@dataclass
class DecodeRules:
    """kernel/decode/decoder.hpp describes each field."""

    steps: list[TokenStep] = field(default_factory=list)
    first_steps: list[TokenStep] | None = None
    first_until_text: bool = False
    stripped: str = ""
    stripped_count: int = 0
    added_verbatim: bool = True

    def decoder(self, tokens: _kernel.TokenList, added: Sequence[AddedToken]) -> _kernel.Decoder:
        return _kernel.Decoder(
            tokens,
            added,
            self.steps,
            None if self.first_steps == self.steps else self.first_steps,
            self.first_until_text,
            self.stripped,
            self.stripped_count,
            self.added_verbatim,
        )


def decodes_without_context(vocabulary: Vocabulary) -> bool:
    """Whether decoding only joins the bytes for which the tokens stand."""
    kinds = step_types(vocabulary.pipeline.get("decoder"))
    is_byte_level = vocabulary.spelling.byte_level and kinds in ([], ["ByteLevel"])
    return vocabulary.library == "tokenry" or is_byte_level


def token_byte_rules(vocabulary: Vocabulary) -> DecodeRules:
    """The rules that give the bytes for which each token stands, as `Spelling.to_bytes` does."""
    if vocabulary.library == "tokenry":
        return DecodeRules()  # its tokens are those bytes already
    spelling = vocabulary.spelling
    first = [TokenStep(DecodeStep.byte_fallback)] if spelling.byte_fallback else []
    first += [TokenStep(DecodeStep.drop_affix, spelling.prefix)] if spelling.prefix else []
    if spelling.byte_level:
        require(spelling.space_mark == " ", "byte-level tokens with a mark for spaces")
        return DecodeRules([*first, TokenStep(DecodeStep.byte_letters)])
    spaces = TokenStep(DecodeStep.replace, spelling.space_mark, " ")
    return DecodeRules([*first, spaces], added_verbatim=vocabulary.library == "sentencepiece")


def text_decoder(
    vocabulary: Vocabulary, tokens: _kernel.TokenList, added: Sequence[AddedToken]
) -> _kernel.Decoder:
    """Return the decoder of whole texts. `added` has the added tokens as it is to start from."""
    rules = token_byte_rules(vocabulary)
    if decodes_without_context(vocabulary):
        return rules.decoder(tokens, added)
    if vocabulary.library == "sentencepiece":
        return _sentencepiece_rules(vocabulary, rules).decoder(
            tokens, _and_unknown(vocabulary, added)
        )
    file = file_of(vocabulary)
    decoder = file.pipeline.get("decoder")
    require(
        not file.has_byte_tokens
        or vocabulary.spelling.byte_fallback == ("ByteFallback" in step_types(decoder)),
        "byte fallback in only one of the model and the decoder",
    )
    return _rules_of(None if decoder is None else steps(decoder)).decoder(tokens, added)


def _sentencepiece_rules(vocabulary: Vocabulary, rules: DecodeRules) -> DecodeRules:
    """Drop the space that the normalizer put before the text."""
    normalizer, (*others, spaces) = vocabulary.pipeline["normalizer"], rules.steps
    if not ((trims := normalizer["remove_extra_whitespaces"]) or normalizer["add_dummy_prefix"]):
        return rules
    first_steps = [*others, TokenStep(DecodeStep.drop_prefix, SPACE_MARK), spaces]
    return replace(rules, first_steps=first_steps, first_until_text=trims)


def _and_unknown(vocabulary: Vocabulary, added: Sequence[AddedToken]) -> Sequence[AddedToken]:
    """SentencePiece's unknown token decodes to a text of its own."""
    if (unknown := vocabulary.unknown_id) is None:
        return added
    is_special = any(token.id == unknown and token.special for token in added)
    surface = AddedToken(unknown, vocabulary.pipeline["decoder"]["unknown_surface"], is_special)
    return [*(token for token in added if token.id != unknown), surface]


def _rules_of(decoders: Sequence[Json] | None) -> DecodeRules:
    """It takes steps on single tokens, then ByteFallback, then Fuse, then a Strip of the whole."""
    if decoders is None:
        return DecodeRules([TokenStep(DecodeStep.join_words, times=0)], [], added_verbatim=False)
    rules, first_steps, rest = DecodeRules(added_verbatim=False), [], list(decoders)
    while rest and rest[0]["type"] not in ("ByteFallback", "Fuse"):
        step = rest.pop(0)
        rules.steps += _token_steps(step, is_first=False)
        first_steps += _token_steps(step, is_first=True)
    if rest and rest[0]["type"] == "ByteFallback":
        require(all(step["type"] != "WordPiece" for step in decoders), "WordPiece with bytes")
        rules.steps.append(TokenStep(DecodeStep.byte_fallback))
        first_steps.append(rules.steps[-1])
        del rest[0]
    match rest:
        case [{"type": "Fuse"}, {"type": "Strip", "stop": 0} as strip]:
            rules.stripped, rules.stripped_count = strip["content"], min(strip["start"], 2**32)
        case [] | [{"type": "Fuse"}]:
            pass
        case _:
            raise _kernel.Unsupported(f"the decoder {rest[-1]['type']!s:.40} in that place")
    rules.first_steps = first_steps
    return rules


def _token_steps(step: Json, *, is_first: bool) -> list[TokenStep]:
    match step:
        case {"type": "Replace", "pattern": {"String": str(old)}} if old:
            return [TokenStep(DecodeStep.replace, old, step["content"])]
        case {"type": "Metaspace"}:
            drops_marks = is_first and step.get("prepend_scheme") != "never"
            return [TokenStep(DecodeStep.replace, step["replacement"], "" if drops_marks else " ")]
        case {"type": "Strip", "stop": 0}:
            return [TokenStep(DecodeStep.drop_prefix, step["content"], times=step["start"])]
        case {"type": "WordPiece"}:
            joining = [] if is_first else [TokenStep(DecodeStep.join_words, step["prefix"])]
            cleanup = _CLEANUP.items() if step["cleanup"] else ()
            return [*joining, *(TokenStep(DecodeStep.replace, *pair) for pair in cleanup)]
    raise _kernel.Unsupported(f"the decoder {step['type']!s:.40}")
