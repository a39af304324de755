"""The options of training, for POST /vocabularies and POST /preview."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from tokenry.contract import limits
from tokenry.contract.common import JsonObject
from tokenry.contract.corpora import Documents
from tokenry.contract.declaring import Request, field, fields_of, invalid
from tokenry.contract.json_form import to_json
from tokenry.contract.names import Name
from tokenry.contract.vocabularies import SplitName, Target

Mode = Literal["byte_bpe", "char_bpe", "char", "word", "unigram", "wordpiece"]
NormalForm = Literal["none", "nfc", "nfkc"]

DEFAULT_VOCAB_SIZE = 32_000
ROLES = ("bos_token", "eos_token", "pad_token")

_TOKEN_BYTES = "Skip merges that make a longer token."


class SplitPattern(Request):
    pattern: str


class DigitGroups(Request):
    size: int = field("The most digits in a group.", minimum=1, maximum=16)
    side: Literal["left", "right"] = field(
        "From the right, 1234567 is 1, 234 and 567.", default="left", json_name="from"
    )


class VocabularyOptions(Request):
    """The options that both routes take. A base decides some of those that are not `sent`."""

    leaves_defaults_unsent = True

    mode: Mode = field("The kind of vocabulary.", default="byte_bpe")
    targets: Sequence[Target] = field(
        "Programs that must give its ids. They set defaults, and refuse options that conflict.",
        default=(),
        flag="--target",
    )
    vocab_size: int | None = field(
        f"The most ids, special tokens included. {DEFAULT_VOCAB_SIZE:,} unless `max_merges` or "
        "`base` is given.",
        default=None,
        minimum=1,
    )
    max_merges: int | None = field("The most new merges.", default=None)
    min_pair_count: int = field("Stop when no pair is this frequent.", default=2, minimum=1)
    max_token_bytes: int = field(_TOKEN_BYTES, default=256, minimum=1)
    split: SplitName | SplitPattern | None = field(
        "How text is cut into pieces: a name, or your own regular expression as `{pattern}`. "
        "Unless you choose, `o200k` for `byte_bpe` and with `byte_fallback`, and else `words`. "
        "`unigram` and `wordpiece` have their own.",
        default=None,
    )
    split_digits: bool = field("Make each digit a piece of its own.", default=False)
    digit_groups: DigitGroups | None = field(
        "Cut numbers into groups of digits, from the left or the right.", default=None
    )
    normalize: NormalForm = field("A Unicode normal form.", default="none")
    lowercase: bool = field("Lowercase text before it is split.", default=False)
    end_of_word: bool = field(
        "In `char_bpe`, mark the last character of a word with `</w>`.", default=False
    )
    byte_fallback: bool = field(
        "In `char_bpe`, spell an unseen character in bytes. In `unigram` it is the default.",
        default=False,
        flag="--byte-fallback/--no-byte-fallback",
    )
    whole_characters: bool = field(
        "Let no token join part of one character to another character.", default=False
    )
    marks_in_words: bool = field(
        "Change the split of `base` to keep combining marks, such as Hindi's vowels, in words.",
        default=False,
    )
    superwords_from: int | None = field(
        "The size from which merges may join words.", default=None, minimum=1
    )
    superword_max_words: int = field(
        "With `superwords_from`, the most words in a token.", default=4, minimum=1
    )
    special_tokens: Sequence[str] = field(
        "Tokens whose text is a boundary, and is not trained on.",
        default=(),
        flag="--special-token",
    )
    added_tokens: Sequence[str] = field(
        "Tokens that always match and are not special, so decoding never skips them.",
        default=(),
        flag="--added-token",
    )
    special_tokens_first: bool = field(
        "Number special tokens from 0, so that they keep their ids at any size.", default=False
    )
    bos_token: str | None = field("The special token that starts a text.", default=None, minimum=1)
    eos_token: str | None = field("The special token that ends a text.", default=None, minimum=1)
    pad_token: str | None = field("The special token that pads a batch.", default=None, minimum=1)
    add_bos: bool = field("Whether `add_special` and exports put BOS before a text.", default=True)
    add_eos: bool = field(
        "Whether `add_special` and exports put EOS after a text.",
        default=False,
        flag="--add-eos/--no-add-eos",  # a base may have it on
    )
    chat_template: str | None = field("A Jinja template, as transformers reads it.", default=None)
    deduplicate: bool = field("Count identical documents once.", default=False)
    language_temperature: float = field(
        "Above 1, it evens out the languages in the mix.", default=1, minimum=0.1, maximum=1000
    )
    prune_to: int | None = field(
        "Remove the tokens of `base` that the text needs least, down to this size.",
        default=None,
        minimum=1,
    )

    def __new__(cls, **given: Any) -> Self:
        options = super().__new__(cls)
        options.__dict__["_sent"] = [name for name, value in given.items() if value is not None]
        return options

    @property
    def sent(self) -> Sequence[str]:
        """The names of the fields that were given, even if with their defaults."""
        names: Sequence[str] = self.__dict__["_sent"]
        return names

    def as_sent(self) -> JsonObject:
        return {name: to_json(getattr(self, name)) for name in self.sent}

    @property
    def roles(self) -> dict[str, str]:
        return {role: getattr(self, role) for role in ROLES if getattr(self, role) is not None}

    @property
    def is_bpe(self) -> bool:
        return self.mode in ("byte_bpe", "char_bpe")

    @property
    def has_ledger(self) -> bool:
        """Whether each new token is a merge of two others."""
        return self.is_bpe or self.mode == "wordpiece"

    @property
    def searches(self) -> bool:
        """Whether encoding searches for tokens, and replays no merges."""
        return self.mode in ("unigram", "wordpiece")

    @property
    def marks_spaces(self) -> bool:
        """Whether a new vocabulary is a SentencePiece model, with `▁` for a space and no split."""
        needs_scores = "sentencepiece" in self.targets or "llama.cpp" in self.targets
        return self.mode == "unigram" or (self.mode == "char_bpe" and needs_scores)

    @property
    def has_byte_tokens(self) -> bool:
        return self.mode == "byte_bpe" or self.byte_fallback

    @property
    def default_split(self) -> SplitName:
        return "o200k" if self.has_byte_tokens else "words"


class TrainingOptions(VocabularyOptions):
    """All that decides a training, apart from its text and its base."""

    superword_sample_bytes: int | None = field(
        "The most text that superwords are learned from. The default is 512 bytes for each id "
        "of `vocab_size`, from 16 to 128 MiB.",
        default=None,
        minimum=2**14,
    )
    objective: Literal["frequency", "parity"] = field(
        "How the next merge is chosen.", default="frequency"
    )
    global_merges: int = field(
        "How many merges go by frequency before `parity` takes over.", default=0
    )

    def in_full(self) -> JsonObject:
        """Return every option, with null for one that is not set."""
        names = (declared.name for declared in fields_of(TrainingOptions))
        return {name: to_json(getattr(self, name)) for name in names}


class WeightedCorpus(Request):
    name: str
    weight: int | None = field("How many times it counts.", default=None, minimum=1)
    share: float | None = field(
        "Its part of the bytes trained on.", default=None, schema={"exclusiveMinimum": 0}
    )

    def check(self) -> None:
        super().check()
        if self.share == 0:
            raise invalid("share", "Must be greater than 0.", value=0)


class TrainingRequest(TrainingOptions):
    name: Name = field("Each success adds the next version of this name.")
    corpora: list[str | WeightedCorpus] | None = field(
        "Names, `{name, weight}`, or `{name, share}` for a part of the bytes trained on.",
        default=None,
        maximum=1_000,
    )
    documents: Documents | None = field(
        "In place of `corpora`. They are stored as the corpus `inline-<hex>`.", default=None
    )
    base: str | None = field(
        "A vocabulary to extend or prune or, with no text, to edit or cut down.", default=None
    )
    parity_corpus: str | None = field("The parallel corpus that steers `parity`.", default=None)


class PreviewRequest(VocabularyOptions):
    documents: Documents = field(limit=limits.BATCH)
    base: str | None = field(
        "A vocabulary to extend or prune. The ledger then holds only the new merges.",
        default=None,
    )
    probe: str | None = field("A text to encode with the result.", default=None)
    # The ledger spells every token, so its size is the text's times this.
    max_token_bytes: int = field(_TOKEN_BYTES, default=256, minimum=1, maximum=1024)
