import json

import pytest
from playwright.sync_api import expect

from support.browser import figure

MARKUP = "<img src=x onerror=alert(1)>"
CHAT = [{"role": "user", "content": "雪?"}, {"role": "assistant", "content": "Yes"}]


@pytest.fixture(scope="module")
def chatting(stocked):
    """A vocabulary of bytes with a chat template."""
    template = (
        "{{ bos_token }}"
        "{% for m in messages %}<turn>{{ m.role }}\n{{ m.content }}<end>{% endfor %}"
        "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
    )
    tokens = {"special_tokens": ["<s>", "<turn>", "<end>"], "bos_token": "<s>"}
    return stocked.train("test-chat", ["ab"], chat_template=template, eos_token="<end>", **tokens)


def test_a_chat_is_marked_by_message_and_by_what_is_trained(any_console, chatting):
    console = any_console
    console.open("tokenize", vocabulary=chatting, ids="")
    console.link("Chat").click()
    console.field("Chat").fill(json.dumps(CHAT))
    card = console.card("The chat's tokens")
    parts = card.get_by_role("listitem")

    # A token is a byte, so the headers take 1 + 5 and 1 + 10.
    expect(parts.locator("small")).to_have_text(
        [
            "From the template · 1 token",
            "1. user · 11 tokens",
            "2. assistant · 15 tokens · 4 trained",
        ]
    )
    expect(card.locator(".strip .trained")).to_have_text(["Y", "e", "s", "<end>"])
    expect(card.locator(".shared .whole")).to_have_text(["雪"])
    expect(card.locator(".shared .token")).to_have_text(["E9", "9B", "AA"])
    expect(figure(card, "Trained")).to_have_text("4")
    console.expect_usable()

    console.field("End by opening the assistant's turn").check()
    expect(parts.last).to_contain_text("From the template · 11 tokens")
    console.field("Mark messages and trained tokens").uncheck()
    expect(parts.locator("small")).to_have_text(["The prompt · 38 tokens"])


def test_a_chats_text_stays_text_and_its_faults_are_named(console, chatting):
    console.expect_refusals(422)
    chat = {"messages": [{"role": MARKUP, "content": "<end>"}]}
    console.open("tokenize", show="chat", vocabulary=chatting, chat=json.dumps(chat), ids="")
    card = console.card("The chat's tokens")

    expect(card.get_by_role("listitem").last).to_contain_text(f"1. {MARKUP}")
    expect(console.page.locator("main img")).to_have_count(0)
    expect(card.locator(".token", has_text="<end>")).to_have_count(1)
    console.field("Read special tokens").check()
    console.field("Mark messages and trained tokens").uncheck()
    expect(card.locator(".token", has_text="<end>")).to_have_count(2)

    faults = {
        "[": "This is not JSON.",
        "null": "A chat is a list of messages",
        json.dumps({"messages": CHAT, "model": "x"}): "Remove “model”.",
        '[{"content": "Hi"}]': "role",
    }
    for typed, message in faults.items():
        console.field("Chat").fill(typed)
        expect(console.alert()).to_contain_text(message)
    console.field("Chat").fill(json.dumps(CHAT))
    console.field("Vocabulary").select_option("bytes")
    expect(console.alert()).to_contain_text("has no chat template. Choose another")


def test_chats_become_a_corpus_and_a_packed_dataset(any_console, chatting, unique):
    console = any_console
    too_long = [CHAT[0], {"role": "assistant", "content": "z" * 50}]
    lines = [json.dumps({"messages": chat}) for chat in (CHAT, too_long, CHAT)]
    console.open("tokenize", vocabulary=chatting)
    console.open("registry/corpora")
    console.drop({f"{unique}.jsonl": "\n".join(lines)})
    console.press("Upload")
    expect(console.page.get_by_role("status")).to_contain_text("with 3 chats")
    expect(console.rows("Corpora").filter(has_text=unique).locator(".badge")).to_have_text("chats")

    console.open("registry/corpora", name=unique)
    console.expect_usable()
    console.link("Tokens").first.click()
    expect(figure(console.card("The chat's tokens"), "Tokens")).to_have_text("27")

    console.open("registry/datasets")
    console.field("Name").fill(unique)
    console.field("Vocabulary").select_option(chatting)
    console.field(f"{unique} (chats)").check()
    console.unfold("Options")
    console.field("Most tokens").fill("30")
    console.field("Pack into rows of").fill("60")
    console.press("Make dataset")
    left_out = "Left out 1 as too long. The first has the index 1."
    expect(console.card("Make a dataset")).to_contain_text(left_out)

    console.open("registry/datasets", name=unique)
    card = console.card(unique)
    for name, value in {"Tokens": "54", "Trained tokens": "8", "Chats": "2", "Rows": "1"}.items():
        expect(figure(card, name)).to_have_text(value)
    expect(card).to_contain_text(left_out)
    console.expect_usable()
