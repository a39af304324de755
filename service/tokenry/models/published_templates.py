"""How to recognise an open model's chat template. Models that share ids differ in theirs."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class PublishedTemplate:
    source: str  # a repository that has it
    markup: str  # a special token that it writes, as its close relatives do
    has: str = ""  # text that tells it from those
    lacks: str = ""
    # Whether the model gives its family's added tokens other ids, so that no fingerprint finds it.
    has_own_added_tokens: bool = False

    def is_related(self, template: str) -> bool:
        return self.markup in template

    def is_same(self, template: str) -> bool:
        is_other = bool(self.lacks) and self.lacks in template
        return self.is_related(template) and self.has in template and not is_other


_CHATML, _DEEPSEEK, _LLAMA = "<|im_start|>", "<｜Assistant｜>", "<|start_header_id|>"

GPT_OSS = PublishedTemplate(source="openai/gpt-oss-20b", markup="<|channel|>")
GEMMA_3 = PublishedTemplate(source="google/gemma-3-1b-it", markup="<start_of_turn>")
LLAMA_3 = PublishedTemplate(
    source="meta-llama/Meta-Llama-3-8B-Instruct", markup=_LLAMA, lacks="Cutting Knowledge"
)
LLAMA_3_1 = PublishedTemplate(
    source="meta-llama/Llama-3.1-8B-Instruct", markup=_LLAMA, has="Cutting Knowledge"
)
QWEN_3 = PublishedTemplate(source="Qwen/Qwen3-8B", markup=_CHATML, has="enable_thinking")
QWEN_3_CODER = PublishedTemplate(
    source="Qwen/Qwen3-Coder-30B-A3B-Instruct", markup=_CHATML, has="<function="
)
QWEN_3_VL = PublishedTemplate(
    source="Qwen/Qwen3-VL-8B-Instruct", markup=_CHATML, has="<|vision_start|>"
)
QWEN_3_2507 = PublishedTemplate(
    source="Qwen/Qwen3-4B-Instruct-2507", markup=_CHATML, has="args-json", lacks="enable_thinking"
)
DEEPSEEK_V3 = PublishedTemplate(source="deepseek-ai/DeepSeek-V3", markup=_DEEPSEEK, lacks="think>")
DEEPSEEK_V3_1 = PublishedTemplate(
    source="deepseek-ai/DeepSeek-V3.1", markup=_DEEPSEEK, has="thinking"
)
DEEPSEEK_R1 = PublishedTemplate(
    source="deepseek-ai/DeepSeek-R1", markup=_DEEPSEEK, has="</think>", lacks="thinking"
)
R1_QWEN = PublishedTemplate(
    source="deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B", markup=_DEEPSEEK, has_own_added_tokens=True
)
MISTRAL_V1 = PublishedTemplate(source="mistralai/Mistral-7B-Instruct-v0.1", markup="[INST]")
MISTRAL_NEMO = PublishedTemplate(
    source="mistralai/Mistral-Nemo-Instruct-2407", markup="[INST]", lacks="[SYSTEM_PROMPT]"
)
MISTRAL_SMALL = PublishedTemplate(
    source="mistralai/Mistral-Small-24B-Instruct-2501", markup="[INST]", has="[SYSTEM_PROMPT]"
)
