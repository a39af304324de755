"""How many tokens a model takes, where the price list is wrong or silent."""

import re
from typing import NamedTuple

_MOST_ANSWER_ROOM = 32_768


class Window(NamedTuple):
    context_window: int | None = None
    max_input_tokens: int | None = None  # a cap on the input alone, where that is lower

    def input_limit(self, output_tokens: int) -> int | None:
        """Return the most input that leaves room for this much output, if that is known."""
        if self.context_window is None:
            return self.max_input_tokens
        room = max(self.context_window - output_tokens, 0)
        return min(room, self.max_input_tokens or room)

    @property
    def answer_room(self) -> int:
        """The output to allow for when a request states no limit on it."""
        return min((self.context_window or 0) // 8, _MOST_ANSWER_ROOM)


UNKNOWN_WINDOW = Window()

# By a pattern for the start of the maker's name. Each has the page that states it.
_CORRECTIONS = {
    # vercel.com/ai-gateway/models/gpt-5.2-chat/faq, and the same for gpt-5-chat
    r"gpt-5(\.\d)?-chat": Window(128_000),
    # docs.cloud.google.com/gemini-enterprise-agent-platform/models/gemini/2-5-pro
    r"gemini-2\.5-pro(?!.*tts)": Window(1_048_576),
    # The model page of gemini-3.1-pro-preview, at ai.google.dev
    r"gemini-3(\.1)?-pro(?!.*image)": Window(1_048_576),
}
# By context window: OpenAI keeps 128,000 tokens of it for the output.
# docs.cloud.google.com/gemini/platform/models/partner-models/openai/gpt-6-astra
_GPT_INPUT_CAPS = {400_000: 272_000, 1_050_000: 922_000}


def window_of(name: str, listed: int | None) -> Window:
    """Return the window of a model, given its maker's name for it and the price list's figure."""
    for pattern, window in _CORRECTIONS.items():
        if re.match(pattern, name):
            return window
    return Window(listed, _GPT_INPUT_CAPS.get(listed or 0) if name.startswith("gpt-") else None)
