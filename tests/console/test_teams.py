import pytest
from playwright.sync_api import expect

from support.browser import figure
from support.stack import running

ADMIN_KEY = "the-first-key-of-this-test-server"


@pytest.fixture(scope="module")
def closed(request, tmp_path_factory):
    with running(request, tmp_path_factory.mktemp("closed"), admin_key=ADMIN_KEY) as server:
        yield server


def test_a_model_is_added_changed_and_deleted(any_console, stocked, unique):
    console, name = any_console, f"gateway/{unique}"
    console.open("registry/models")
    console.press("Add a price")
    for label, text in {"Name": name, "Like": "gpt-4o", "Discount, %": "7", "Input": "100"}.items():
        console.field(label).fill(text)
    console.press("Save model")
    listed = console.rows("Models").filter(has_text=name)
    expect(listed.locator("td")).to_contain_text([name, "128,000", "93.00"])
    console.expect_usable()

    console.field("Name").fill(name.upper())
    console.field("Like").fill("gpt-5")
    console.press("Save model")
    console.confirm("Choose another name")
    listed.get_by_role("link").click()
    expect(figure(console.card(name), "Like")).to_have_text("gpt-4o")

    console.press("Add a price")
    console.field("Input").last.fill("0.123456")
    console.field("From").last.fill("2031-01-01")
    console.press("Save model")
    expect(console.rows("Prices")).to_contain_text(["100", "0.123456"])
    stored = stocked.get(f"/models/{name}")
    assert (stored["like"], stored["discount"]) == ("gpt-4o", "0.07")
    assert [price.get("from") for price in stored["prices"]] == [None, "2031-01-01"]
    console.expect_usable()

    console.expect_refusals(404)
    console.press(f"Delete {name}")
    console.confirm("Delete")
    expect(console.card("The registry's models")).not_to_contain_text(name)
    assert stocked.http.get(f"/models/{name}").status_code == 404


@pytest.mark.parametrize("width", [1280, 375])
def test_a_key_is_given_a_scope_and_its_changes_are_in_the_log(open_console, closed, unique, width):
    console = open_console(closed, width=width)
    console.expect_refusals(401)
    console.open("registry/keys")
    console.sign_in(ADMIN_KEY)
    console.field("Name").fill(unique)
    console.field("Role").select_option("admin")
    console.unfold("Scope")
    console.field("Names").fill(f"{unique}.*\n")
    console.field("Uses").fill("shared.*\ngpt2")
    console.press("Make key")
    scope = console.rows("Keys").filter(has_text=unique).locator("small")
    expect(scope).to_have_text([f"Names: {unique}.*", "Uses: gpt2, shared.*"])
    secret = console.page.locator(".secret").text_content()
    console.expect_usable()

    closed.post("/corpora", name=f"other.{unique}", documents=["a"])
    console.press("Sign out")
    console.sign_in(secret)
    console.link("Corpora").click()
    console.drop({"notes.txt": "b"})
    console.field("Name").fill(f"{unique}.notes")
    console.press("Upload")
    expect(console.rows("Corpora").get_by_role("link")).to_have_text(["starter", f"{unique}.notes"])
    console.link("Models").click()
    expect(console.card("The registry's models")).to_be_visible()
    expect(console.button("Save model")).to_have_count(0)

    console.press("Sign out")
    console.sign_in(ADMIN_KEY)
    console.link("Audit").click()
    changes = console.rows("Changes")
    console.field("Object").fill(f"{unique}*")
    expect(changes).to_contain_text(["corpus.create", "key.create"])
    console.expect_usable()
    console.field("Key").fill(unique)
    expect(changes.locator("td:not(.muted)")).to_have_text(
        [f"{unique}.notes", "corpus.create", unique]
    )
    console.field("Action").select_option("key.revoke")
    expect(console.card("Audit log")).to_contain_text("No change matches.")
