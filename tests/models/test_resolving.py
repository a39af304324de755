import pytest

from tokenry.models.resolving import resolve_model


@pytest.mark.parametrize(
    ("name", "context_window", "max_input_tokens"),
    [
        ("gpt-5.2", 400_000, 272_000),
        ("gpt-5.2-chat-latest", 128_000, None),
        ("azure/gpt-5-chat", 128_000, None),
        ("gpt-6-astra", 1_050_000, 922_000),
        ("gemini-2.5-pro", 1_048_576, None),
        ("vertex_ai/gemini-3.1-pro-preview", 1_048_576, None),
        ("gemini-2.5-pro-tts", 8_192, None),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 200_000, None),
    ],
)
def test_a_window_is_the_published_one(name, context_window, max_input_tokens):
    assert resolve_model(name).window == (context_window, max_input_tokens)


def test_a_name_in_bedrocks_spelling_is_sold_by_bedrock():
    assert (
        resolve_model("us.anthropic.claude-sonnet-4-5-20250929-v1:0").listing.provider.id == "aws"
    )


def test_a_model_distilled_into_qwen_counts_as_qwen():
    for name in ("deepseek-r1:1.5b", "deepseek-r1:32b", "deepseek-ai/DeepSeek-R1-Distill-Qwen-7B"):
        assert resolve_model(name).family.name == "qwen3"
    assert resolve_model("deepseek-r1:671b").family.name == "deepseek_v3"
    assert resolve_model("deepseek-r1:latest").family is None
