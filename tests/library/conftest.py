import pytest

import tokenry

TEMPLATE = (
    "{% for m in messages %}{{ bos_token }}{{ m.role }}\n{{ m.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}{{ bos_token }}assistant\n{% endif %}"
)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """Ids 256 and 257 are "lo" and "low", and 258 and 259 are <s> and </s>."""
    folder = tmp_path_factory.mktemp("model")
    roles = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": TEMPLATE}
    tokenry.train(texts=["low low low lower"], split="words", **roles).save(folder)
    return folder
