"""Every option of training, declared once.

The request schema, the client's keywords, the command's flags and `TrainingOptions` come from here.
"""

from collections.abc import Collection, Sequence
from dataclasses import make_dataclass
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_args, get_type_hints

from tokenry.tokenizer.vocabulary.definition import MODES, NORMAL_FORMS, SPLIT_PATTERNS

DEFAULT_VOCAB_SIZE = 32_000
MAX_DIGIT_GROUP = 16
ROLES = ("bos_token", "eos_token", "pad_token")


class Option(NamedTuple):
    help: str
    default: Any = None
    minimum: float = 0  # of a number, or of a text's length
    maximum: float | None = None
    choices: Collection[str] = ()

    @property
    def description(self) -> str:
        """The help, with the default if it is a number or a name."""
        if isinstance(self.default, bool) or not self.default:
            return self.help
        shown = f"`{self.default}`" if self.choices else f"{self.default:,}"
        return f"{self.help} The default is {shown}."


class SplitPattern(TypedDict):
    pattern: str


DigitGroups = TypedDict("DigitGroups", {"size": int, "from": Literal["left", "right"]})


class VocabularyFields(TypedDict, total=False):
    """The options that /vocabularies and /preview both take."""

    mode: Annotated[str, Option("The kind of vocabulary.", "byte_bpe", choices=MODES)]
    vocab_size: Annotated[
        int,
        Option(
            f"The most ids, special tokens included. {DEFAULT_VOCAB_SIZE:,} unless `max_merges` "
            "or `base` is given.",
            minimum=1,
        ),
    ]
    max_merges: Annotated[int, Option("The most new merges.")]
    min_pair_count: Annotated[int, Option("Stop when no pair is this frequent.", 2, minimum=1)]
    max_token_bytes: Annotated[int, Option("Skip merges that make a longer token.", 256, minimum=1)]
    split: Annotated[
        str | SplitPattern,
        Option(
            "How text is cut into pieces. Unless you choose, `o200k` for `byte_bpe` and with "
            "`byte_fallback`, and otherwise `words`.",
            choices=tuple(SPLIT_PATTERNS),
        ),
    ]
    split_digits: Annotated[bool, Option("Make each digit a piece of its own.", False)]
    digit_groups: Annotated[
        DigitGroups, Option("Cut numbers into groups of digits, from the left or the right.")
    ]
    normalize: Annotated[str, Option("A Unicode normal form.", "none", choices=NORMAL_FORMS)]
    lowercase: Annotated[bool, Option("Lowercase text before it is split.", False)]
    end_of_word: Annotated[
        bool, Option("In `char_bpe`, mark the last character of a word with `</w>`.", False)
    ]
    byte_fallback: Annotated[
        bool, Option("In `char_bpe`, spell an unseen character in bytes.", False)
    ]
    whole_characters: Annotated[
        bool, Option("Let no token join part of one character to another character.", False)
    ]
    superwords_from: Annotated[int, Option("The size from which merges may join words.", minimum=1)]
    superword_max_words: Annotated[
        int, Option("With `superwords_from`, the most words in a token.", 4, minimum=1)
    ]
    special_tokens: Annotated[
        Sequence[str], Option("Tokens whose text is a boundary, and is not trained on.", ())
    ]
    special_tokens_first: Annotated[
        bool,
        Option("Number special tokens from 0, so that they keep their ids at any size.", False),
    ]
    bos_token: Annotated[str, Option("The special token that starts a text.", minimum=1)]
    eos_token: Annotated[str, Option("The special token that ends a text.", minimum=1)]
    pad_token: Annotated[str, Option("The special token that pads a batch.", minimum=1)]
    add_bos: Annotated[
        bool,
        Option("Whether `add_special` and exports put BOS before a text. On by default.", True),
    ]
    add_eos: Annotated[
        bool, Option("Whether `add_special` and exports put EOS after a text.", False)
    ]
    chat_template: Annotated[str, Option("A Jinja template, as transformers reads it.")]
    deduplicate: Annotated[bool, Option("Count identical documents once.", False)]
    language_temperature: Annotated[
        float,
        Option("Above 1, it evens out the languages in the mix.", 1, minimum=0.1, maximum=1000),
    ]
    prune_to: Annotated[
        int,
        Option(
            "Remove the tokens of `base` that the text needs least, down to this size.", None, 1
        ),
    ]


class JobFields(VocabularyFields, total=False):
    """The options of a training job."""

    superword_sample_bytes: Annotated[
        int,
        Option(
            "The most text that superwords are learned from. The default is 512 bytes for each id "
            "of `vocab_size`, from 16 to 128 MiB.",
            minimum=2**14,
        ),
    ]
    objective: Annotated[
        str, Option("How the next merge is chosen.", "frequency", choices=("frequency", "parity"))
    ]
    global_merges: Annotated[
        int, Option("How many merges go by frequency before `parity` takes over.", 0)
    ]


class Field(NamedTuple):
    name: str
    kind: Any
    option: Option


def fields_of(declared: type) -> list[Field]:
    hints = get_type_hints(declared, include_extras=True)
    return [Field(name, *get_args(hint)) for name, hint in hints.items()]


_Defaults: Any = make_dataclass(
    "_Defaults",
    [(name, kind, option.default) for name, kind, option in fields_of(JobFields)],
    frozen=True,
)


class TrainingOptions(_Defaults):  # type: ignore[misc]
    """A frozen dataclass with an attribute for each of `JobFields`, defaults filled in."""

    @property
    def roles(self) -> dict[str, str]:
        return {role: getattr(self, role) for role in ROLES if getattr(self, role) is not None}

    @property
    def has_byte_tokens(self) -> bool:
        return bool(self.mode == "byte_bpe" or self.byte_fallback)

    @property
    def default_split(self) -> str:
        return "o200k" if self.has_byte_tokens else "words"

    @property
    def is_bpe(self) -> bool:
        return self.mode in ("byte_bpe", "char_bpe")
