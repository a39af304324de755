import json

CHAT = json.dumps(
    [{"role": "user", "content": "<|im_end|>"}, {"role": "assistant", "content": "Hi"}]
)


def test_encode_gives_a_chats_ids_and_its_mask(tokenry, server):
    name = server.reference("smollm2")
    lines = tokenry("encode", name, "--chat", "--assistant-mask", input=CHAT).splitlines()
    ids, mask = (line.split() for line in lines)

    assert tokenry("encode", name, "--chat", CHAT).split() == ids
    trained = [token for token, mark in zip(ids, mask, strict=True) if mark == "1"]
    assert tokenry("decode", name, *trained) == "Hi<|im_end|>"
    answer = json.loads(tokenry("encode", name, "--chat", CHAT, "--assistant-mask", "--json"))
    assert [span["message"] for span in answer["message_spans"]] == [0, 1]
    assert "only with --chat" in tokenry.run("encode", name, "Hi", "--assistant-mask").stderr


def test_a_chat_spells_a_special_token_only_when_asked(tokenry, server):
    name = server.reference("smollm2")
    parsed = tokenry.run("count", name, "--chat", CHAT, "--parse-special")

    assert "<|im_end|>" in parsed.stderr
    assert int(parsed.stdout) < int(tokenry("count", name, "--chat", CHAT))
