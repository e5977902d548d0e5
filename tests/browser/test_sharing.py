"""The cards on which an owner shares a model, and the page on which a guest waits."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.desk import DESK
from tests.running import Process, Server
from tests.samples import english


@pytest.fixture
def owned(personal):
    client = personal.client()
    return client, client.ready(client.train(client.add(f"{DESK}\n\n{english(40_000)}")))


def test_a_link_is_private_unless_its_owner_says_public_and_what_cannot_be_undone_asks_first(page, owned):
    client, model = owned
    page.goto(model[4:])
    expect(page.get_by_role("radio", name="Private")).to_be_checked()
    page.get_by_role("button", name="Make a link").click()
    page.get_by_role("link", name="Give the exact model").click()
    expect(page.locator("main")).to_contain_text("draw all of its text")
    assert not client.item(model)["exact"]
    page.get_by_role("button", name="Give the exact model").click()
    expect(page.locator("#sharing")).to_contain_text("This link gives the exact model")
    expect(page.locator("#guests")).to_contain_text("none of this limits")

    page.get_by_role("button", name="Revoke the link").click()
    page.get_by_role("radio", name="Public").check()
    page.get_by_role("button", name="Make a link").click()
    expect(page.locator("#sharing")).to_contain_text("This link gives the exact model")

    page.get_by_role("button", name="Switch the widget on").click()
    page.get_by_role("link", name="Replace its key").click()
    expect(page.locator("main")).to_contain_text("stops suggesting")
    first = client.item(model)["widget_key"]
    page.get_by_role("link", name="Cancel").click()
    expect(page.locator("#sharing")).to_contain_text(first)
    page.get_by_role("link", name="Replace its key").click()
    page.get_by_role("button", name="Replace the key").click()
    expect(page.locator("#sharing")).not_to_contain_text(first)
    assert client.item(model)["widget_key"] not in (None, first)


def test_phrases_are_paged_searched_and_withheld_and_an_older_tab_undoes_nothing(page, owned):
    client, model = owned
    page.goto(model[4:])
    page.get_by_role("button", name="See what guests would get").click()
    rows = page.locator("#phrases li")
    expect(rows).to_have_count(25)
    (older := page.context.new_page()).goto(model[4:])
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#phrases")).to_contain_text("Page 2 of")

    page.fill("#withhold", "half typed")
    page.get_by_role("searchbox").press_sequentially("patience")
    page.get_by_role("button", name="Withhold everywhere").click()
    expect(page.locator("#phrases")).to_contain_text("No phrase that guests can get contains “patience”")
    expect(page.locator("#withhold")).to_have_value("half typed")

    older.get_by_role("button", name="Allow: Zephyr").first.click()
    expect(older.locator("#listed-allow")).to_contain_text("Zephyr")
    expect(older.locator("#listed-withhold")).to_contain_text("patience")

    page.get_by_role("searchbox").fill("let us know")
    expect(rows.first).to_contain_text("let us know")
    phrase = rows.first.locator("span").inner_text()
    rows.first.get_by_role("button").click()
    page.get_by_role("button", name=f"Stop withholding: {phrase}").wait_for()
    told = client.screened(model)
    assert told["withhold"] == ["patience", phrase] and "Zephyr" in told["allow"][0]
    expect(page.locator("#phrases")).to_be_visible()
    page.get_by_role("button", name="Stop withholding: patience").click()
    expect(page.locator("#listed-withhold button")).to_have_count(1)
    assert client.screened(model)["withhold"] == [phrase]


@pytest.mark.parametrize(("locale", "width"), [("en-GB", 1200), ("zh-CN", 320)])
def test_the_cards_fit_the_screen_and_have_no_serious_axe_finding(open_page, owned, locale, width):
    client, model = owned
    client.patch(model, json={"widget": True, "withhold": ["x" * 300], "allow": ["soft cloth"]})
    client.screened(model)
    page = open_page(locale=locale, viewport={"width": width, "height": 800})
    for path in ("", "/exact", "/key"):
        page.goto(model[4:] + path)
        violations = Axe().run(page).response["violations"]
        assert not [each["id"] for each in violations if each["impact"] in ("serious", "critical")]
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_link_that_is_opened_during_screening_waits_and_then_opens(page, tmp_path):
    with Server(tmp_path, "--no-worker") as server:
        client = server.client()
        with Process(tmp_path, "worker"):
            model = client.ready(client.train(client.add(DESK)))
        key = client.patch(model, json={"link": True}).json()["share_key"]
        page.goto(f"{server.url}/?model={key}")
        expect(page.locator("#waiting")).to_contain_text("being screened")
        with Process(tmp_path, "worker"):
            expect(page.locator("#model")).to_have_value(key)
        page.close()
