import pytest


@pytest.fixture(scope="package")
def lower(server):
    """Ids 256 and 257 are "lo" and "low", and 258 and 259 are <s> and </s>."""
    template = "{% for m in messages %}{{ bos_token }}{{ m.content }}{% endfor %}"
    roles = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": template}
    return server.train("client-lower", ["low low low lower"], split="words", add_eos=True, **roles)
