"""The kernel's steps from a text to its pieces: added tokens, the normalizer and the split."""

from base64 import b64decode
from collections.abc import Sequence

from tokenry import _kernel
from tokenry.tokenizer.engines.interface import withheld_tokens
from tokenry.tokenizer.engines.native.steps import normalizer_steps, pre_tokenizer_steps, require
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import MAX_ADDED_TOKEN_BYTES, AddedToken, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.sentencepiece import user_defined_tokens
from tokenry.tokenizer.vocabulary.spelling import SPACE_MARK

_TOO_LONG = f"longer than {MAX_ADDED_TOKEN_BYTES:,} bytes"


class Preparation:
    """All that happens to a text before the model. `reads_bytes` leaves out byte-level letters."""

    def __init__(self, vocabulary: Vocabulary, *, reads_bytes: bool = True) -> None:
        self.user_defined = _user_defined(vocabulary)
        self.normalizer_steps = self._normalizer_steps(vocabulary)
        self.normalizer = _kernel.Normalizer(self.normalizer_steps)
        self.split_steps = pre_tokenizer_steps(_needed_splits(vocabulary), reads_bytes=reads_bytes)

        # An added token that matches normalized text is that text from here on: `▁covid`.
        self.added_tokens: list[AddedToken] = []
        before: list[_kernel.Match] = []
        after: list[_kernel.Match] = []
        saved = {entry["content"]: entry for entry in vocabulary.pipeline.get("added_tokens", ())}
        for token in vocabulary.added_tokens:
            entry = saved.get(token.text) or parts.added_token(token)
            text = self.normalizer.apply(token.text) if entry["normalized"] else token.text
            self.added_tokens.append(token if text == token.text else token._replace(text=text))
            rules = (entry["lstrip"], entry["rstrip"], entry["single_word"])
            (after if entry["normalized"] else before).append(
                (token.id, text, token.special, *rules)
            )
        if vocabulary.mode != "unigram":  # a Unigram model finds them itself
            after += [(*token, False, False, False) for token in self.user_defined]
        self.splitter = _kernel.Splitter(
            _checked(before), self.normalizer, _checked(after), self.split_steps
        )

    def _normalizer_steps(self, vocabulary: Vocabulary) -> list[_kernel.NormalizerStep]:
        if vocabulary.library == "sentencepiece":
            return self._sentencepiece_steps(vocabulary.pipeline["normalizer"])
        if vocabulary.library == "tokenry" and vocabulary.normalizers:
            form = _kernel.Form[vocabulary.normal_form]
            return [_kernel.normalize_clusters(form, vocabulary.lowercases)]
        return [each for step in vocabulary.normalizers for each in normalizer_steps(step)]

    def _sentencepiece_steps(self, rules: Json) -> list[_kernel.NormalizerStep]:
        charsmap, adds_prefix = b64decode(rules["precompiled_charsmap"]), rules["add_dummy_prefix"]
        if (trims := rules["remove_extra_whitespaces"]) or charsmap:
            protected = [token.text for token in self.user_defined]
            return [_kernel.sentencepiece_normalizer(charsmap, protected, adds_prefix, trims)]
        # These simpler steps are faster, and let a long text be cut for threads.
        prefix = [_kernel.prepend(SPACE_MARK, False)] if adds_prefix else []
        return [*prefix, _kernel.replace_character(ord(" "), SPACE_MARK)]


def _needed_splits(vocabulary: Vocabulary) -> Sequence[Json]:
    """Leave out Gemma's search for spaces, all of which its normalizer has just replaced."""
    space = {"String": " "}
    match vocabulary.normalizers, vocabulary.pre_tokenizers:
        case (
            [*_, {"type": "Replace", "pattern": replaced, "content": content}],
            [{"type": "Split", "pattern": sought, "invert": False}, *others],
        ) if replaced == sought == space and content == SPACE_MARK:
            return others
    return vocabulary.pre_tokenizers


def _user_defined(vocabulary: Vocabulary) -> list[AddedToken]:
    """SentencePiece's tokens that always match, but for any that were made special."""
    withheld = {token.id for token in withheld_tokens(vocabulary.added_tokens, vocabulary.mode)}
    listed = user_defined_tokens(vocabulary)
    require(
        all(len(text.encode()) <= MAX_ADDED_TOKEN_BYTES for text in listed.values()),
        f"a user-defined token that is {_TOO_LONG}",
    )
    return [AddedToken(*each, special=False) for each in listed.items() if each[0] not in withheld]


def _checked(matches: "list[_kernel.Match]") -> "list[_kernel.Match]":
    """Return the added tokens of one pass, if the kernel matches them as `tokenizers` does."""
    texts = [text for _, text, *_ in matches]
    strips_right = any(rstrip for *_, rstrip, _ in matches)
    require(len(set(texts)) == len(texts), "two added tokens that match the same text")
    require(
        all(0 < len(text.encode()) <= MAX_ADDED_TOKEN_BYTES for text in texts),
        f"an added token that is empty or {_TOO_LONG}",
    )
    # `tokenizers` would give both tokens for the same white space.
    require(
        not (strips_right and any(text[0].isspace() for text in texts)),
        "an added token with rstrip beside one that starts with white space",
    )
    return matches
