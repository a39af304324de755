"""What transformers' tokenizer classes imply: the settings that a model's files leave unsaid."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tokenry.tokenizer.vocabulary.definition import Vocabulary


class TokenizerClass(NamedTuple):
    roles: Mapping[str, str]
    settings: Mapping[str, Any] = {}
    # Whether it does what no setting can state, such as reading timestamps or a page's boxes.
    has_own_methods: bool = False


def _roles(**texts: str) -> dict[str, str]:
    return {f"{role}_token": text for role, text in texts.items()}


_END = "<|endoftext|>"
_BERT = _roles(cls="[CLS]", sep="[SEP]", unk="[UNK]", pad="[PAD]", mask="[MASK]")
_DEBERTA = _BERT | _roles(bos="[CLS]", eos="[SEP]")
_ALBERT = _DEBERTA | _roles(unk="<unk>", pad="<pad>")
_LLAMA = _roles(bos="<s>", eos="</s>", unk="<unk>")
_ROBERTA = _LLAMA | _roles(cls="<s>", sep="</s>", pad="<pad>", mask="<mask>")
_XLNET = _ROBERTA | _roles(cls="<cls>", sep="<sep>")
_T5 = _roles(eos="</s>", unk="<unk>", pad="<pad>")
_GPT2 = _roles(bos=_END, eos=_END, unk=_END)
_GEMMA = _roles(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>", mask="<mask>")
_COHERE = _roles(bos="<BOS_TOKEN>", eos="<|END_OF_TURN_TOKEN|>", unk="<UNK>", pad="<PAD>")
_COHERE |= _roles(cls="<CLS>", sep="<SEP>", mask="<MASK_TOKEN>")

_TYPE_IDS = {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]}
_PADS_LEFT = {"padding_side": "left"}

_CLASSES = {
    "Bert ConvBert Electra MobileBert SqueezeBert LayoutLM Lxmert DPRContextEncoder "
    "DPRQuestionEncoder": TokenizerClass(_BERT, _TYPE_IDS),
    "DistilBert Splinter": TokenizerClass(_BERT),
    "Deberta DebertaV2": TokenizerClass(_DEBERTA, _TYPE_IDS),
    "Albert RemBert": TokenizerClass(_ALBERT),
    "FNet": TokenizerClass(_ALBERT, {"model_input_names": ["input_ids", "token_type_ids"]}),
    "BigBird": TokenizerClass(_ALBERT | _LLAMA),
    "Roberta Bart Longformer LED Blenderbot XLMRoberta Camembert Barthez XGLM": TokenizerClass(
        _ROBERTA
    ),
    "MPNet": TokenizerClass(_ROBERTA | _roles(unk="[UNK]")),
    "Funnel": TokenizerClass(_XLNET),
    "XLNet": TokenizerClass(_XLNET, _PADS_LEFT),
    "T5 MT5 Reformer": TokenizerClass(_T5),
    "Pegasus": TokenizerClass(_T5 | _roles(mask="<mask_2>")),
    "GPT2 CodeGen": TokenizerClass(_GPT2),
    "GPTNeoX": TokenizerClass(_GPT2 | _roles(pad="<|padding|>")),
    "CLIP": TokenizerClass(_GPT2 | _roles(bos="<|startoftext|>", pad=_END)),
    "Qwen2 Qwen3_5": TokenizerClass(_roles(eos=_END, unk=_END, pad=_END)),
    "Llama CodeLlama": TokenizerClass(_LLAMA, _PADS_LEFT),
    "Gemma Siglip2": TokenizerClass(_GEMMA, _PADS_LEFT),
    "Cohere": TokenizerClass(_COHERE, _PADS_LEFT),
    "Whisper": TokenizerClass(_GPT2, has_own_methods=True),
    "LayoutLMv2": TokenizerClass(_BERT, has_own_methods=True),
    "Nllb MBart MBart50 LayoutLMv3 LayoutXLM": TokenizerClass(_ROBERTA, has_own_methods=True),
}
CLASSES = {f"{name}Tokenizer": kind for names, kind in _CLASSES.items() for name in names.split()}

# The `model_type` of a config.json that is not its class's name in lower case.
_MODEL_TYPES = {
    "Bert": "ernie megatron-bert nezha nomic_bert blip",
    "Roberta": "bart data2vec-text longformer roberta-prelayernorm",
    "XLMRoberta": "gte trocr xmod",
    "T5": "switch_transformers",
    "GPT2": "gpt_neo gptj opt phi starcoder2",
    "GPTNeoX": "mamba mpt olmo rwkv",
    "Gemma": "gemma2 gemma3 gemma3_text",
}
_CLASS_OF_MODEL = {name.removesuffix("Tokenizer").lower(): name for name in CLASSES} | {
    model_type: f"{name}Tokenizer"
    for name, model_types in _MODEL_TYPES.items()
    for model_type in model_types.split()
}

# By a vocabulary's mode and the tokens that it puts around a text.
_CLASS_OF_TEMPLATE = {
    ("wordpiece", "[CLS] text [SEP]"): "BertTokenizer",
    ("wordpiece", "<s> text </s>"): "MPNetTokenizer",
    ("byte_bpe", "<s> text </s>"): "RobertaTokenizer",
    ("byte_bpe", "text"): "GPT2Tokenizer",
    ("byte_bpe", f"<|startoftranscript|> <|notimestamps|> text {_END}"): "WhisperTokenizer",
    ("unigram", "<s> text </s>"): "XLMRobertaTokenizer",
    ("unigram", "text </s>"): "T5Tokenizer",
}


def class_of_model(model_type: str) -> str | None:
    names = (model_type, model_type.replace("-", "").replace("_", ""))
    return next(filter(None, map(_CLASS_OF_MODEL.get, names)), None)


def evident_class(vocabulary: Vocabulary) -> str | None:
    """Tell the class from the vocabulary alone, for a source that names none."""
    texts = {token.id: token.text for token in vocabulary.added_tokens}
    before, after = (
        [texts.get(token, "?") for token in ids]
        for ids in (vocabulary.prefix_ids, vocabulary.suffix_ids)
    )
    name = _CLASS_OF_TEMPLATE.get((vocabulary.mode, " ".join([*before, "text", *after])))
    if name == "GPT2Tokenizer" and (vocabulary.roles or vocabulary.chat_templates):
        return None  # it adds no tokens, so little speaks for it, and these speak against it
    if name is None or vocabulary.mode == "wordpiece":
        return name
    return name if {*CLASSES[name].roles.values()} <= {*texts.values()} else None
