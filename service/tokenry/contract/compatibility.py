"""The requests and answers of other servers' formats: vLLM, TEI, llama.cpp and the Hub."""

from typing import Annotated, Any

from tokenry.contract.common import Ids, JsonObject, Texts
from tokenry.contract.declaring import Answer, Details, Request, field
from tokenry.contract.tokenizing import Message

# For a context window that is not known. vLLM's clients need a 32-bit integer.
NO_MODEL_LENGTH = 2**31 - 1


class ForeignRequest(Request):
    """Those servers ignore fields that they do not know, and their clients send nulls."""

    ignores_unknown_fields = True


# vLLM


class VllmTokenizeRequest(ForeignRequest):
    one_of = ("prompt", "messages")

    model: Any = field("If it names a known model, that decides `max_model_len`.", default=None)
    prompt: str | None = None
    messages: list[Message] | None = None
    add_special_tokens: bool | None = field(
        "By default true for `prompt`, and false for `messages`.", default=None
    )
    return_token_strs: bool = False
    add_generation_prompt: bool = True
    continue_final_message: bool = False
    tools: list[JsonObject] | None = None
    chat_template_kwargs: JsonObject | None = None
    chat_template: str | None = field("Refused, as vLLM refuses it by default.", default=None)


class VllmTokens(Answer):
    count: int
    max_model_len: int = field(f"The context window, or {NO_MODEL_LENGTH} if that is not known.")
    tokens: list[int]
    token_strs: list[str] | None = field("As `convert_ids_to_tokens` spells them.")


class VllmDetokenizeRequest(ForeignRequest):
    tokens: Ids


class VllmPrompt(Answer):
    prompt: str


class VllmChatTemplate(Answer):
    name: str
    template: str


class VllmTokenizerInfo(Answer):
    tokenizer_class: str
    name_or_path: str = field("The version that answered, as `name@3`.")
    bos_token: str | None = None
    eos_token: str | None = None
    unk_token: str | None = None
    sep_token: str | None = None
    pad_token: str | None = None
    cls_token: str | None = None
    mask_token: str | None = None
    chat_template: str | list[VllmChatTemplate] | None = None


# Text Embeddings Inference


class TeiTokenizeRequest(ForeignRequest):
    inputs: str | list[str] = field("A text, or a batch of them.")
    add_special_tokens: bool = True
    prompt_name: str | None = field(
        "Refused: a vocabulary holds no Sentence Transformers prompts.", default=None
    )


class TeiToken(Answer):
    id: int
    text: str
    special: bool
    start: int | None = field("In bytes of UTF-8. Null if `special`.")
    stop: int | None


class TeiDecodeRequest(ForeignRequest):
    ids: list[int | list[int]] = field("Ids, or a batch of them.", unchecked=True)
    skip_special_tokens: bool = True


# llama.cpp


class LlamaTokenizeRequest(ForeignRequest):
    content: str | Annotated[list[str | int], Details(unchecked=True)] | None = field(
        "A text, or a list of texts and ids.", default=None
    )
    add_special: bool = False
    parse_special: bool = True
    with_pieces: bool = False


class LlamaPiece(Answer):
    id: int
    piece: str | list[int] = field("A list of bytes, if they are not UTF-8.")


class LlamaTokens(Answer):
    tokens: list[int | LlamaPiece]


class LlamaDetokenizeRequest(ForeignRequest):
    tokens: Ids = field(default_factory=list)


class LlamaContent(Answer):
    content: str


# The Hugging Face Hub


class HubCommitsQuery(ForeignRequest):
    cursor: str | None = field("From the `Link` header of the page before.", default=None)


class HubPathsRequest(ForeignRequest):
    paths: Texts = field("The files to describe.", default_factory=list)


class HubFile(Answer):
    type: str = "file"
    path: str
    size: int
    oid: str


class HubSibling(Answer):
    rfilename: str
    size: int
    blob_id: str = field(json_name="blobId")


class HubRepository(Answer):
    id: str
    author: str
    sha: str
    private: bool = True
    tags: list[str] = field(default_factory=list)
    siblings: list[HubSibling]


class HubRef(Answer):
    name: str
    ref: str
    target_commit: str = field(json_name="targetCommit")


class HubRefs(Answer):
    branches: list[HubRef]
    tags: list[HubRef]
    converts: list[HubRef] = field(default_factory=list)
    pull_requests: list[HubRef] = field(default_factory=list, json_name="pullRequests")


class HubToken(Answer):
    display_name: str = field(json_name="displayName")
    role: str = "read"


class HubAuth(Answer):
    type: str = "access_token"
    access_token: HubToken = field(json_name="accessToken")


class HubUser(Answer):
    type: str = "user"
    name: str = field("That of the key.")
    orgs: list[str] = field(default_factory=list)
    auth: HubAuth


class HubAuthor(Answer):
    user: str


class HubCommit(Answer):
    id: str
    title: str
    message: str
    authors: list[HubAuthor]
    date: str
