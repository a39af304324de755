"""How many tokens a model takes, where the price list is wrong or silent."""

import re
from typing import NamedTuple


class Window(NamedTuple):
    context_window: int | None = None
    max_input_tokens: int | None = None  # a cap on the input alone, where that is lower


UNKNOWN_WINDOW = Window()

# By a pattern for the start of a name. The first that matches holds.
_CORRECTIONS = {
    r"gpt-5(\.\d)?-chat": Window(128_000),
    r"gemini-2\.5-pro(?!.*tts)": Window(1_048_576),
}
# OpenAI keeps 128,000 tokens of these windows for the output.
_GPT_INPUT_CAPS = {400_000: 272_000, 1_050_000: 922_000}


def window_of(name: str, listed: int | None) -> Window:
    """Return the window of a model, given its maker's name for it and the price list's figure."""
    for pattern, window in _CORRECTIONS.items():
        if re.match(pattern, name):
            return window
    return Window(listed, _GPT_INPUT_CAPS.get(listed or 0) if name.startswith("gpt-") else None)
