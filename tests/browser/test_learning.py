"""Answering a message, learning the draft, and taking it back, in the pages."""

from playwright.sync_api import expect

from tests.browser.parts import ghost, options
from tests.running import id_of, until
from tests.samples import english


def test_a_draft_is_learned_only_by_the_button_and_can_be_removed(page, editor):
    editor.fill("We had tea at the Fennimore hotel.")
    page.get_by_role("button", name="Learn this text").click()  # the model is built in, so this starts one
    page.wait_for_url(lambda url: "textbook" not in url)
    expect(page.locator("#confidence")).to_have_value("0.67")
    playground = page.url

    editor.fill("A secret about Grumbleton that is only typed.")
    page.get_by_text("Message that you are answering").click()
    page.locator("#reply_to").fill("Where did you stay? Love, Ottoline")
    editor.fill("")
    editor.press_sequentially("Dear Otto")
    expect(options(page).first).to_have_text("Ottoline")
    editor.fill("We stayed at Wickerstone farm.")
    page.get_by_role("button", name="Learn this text").click()
    expect(page.locator("#learned")).to_contain_text("Learned.")
    editor.fill("Back to Wickers")
    expect(options(page).first).to_have_text("Wickerstone")
    page.get_by_role("link", name="About this model").click()
    page.get_by_placeholder("A word or a phrase").fill("Fennimore")
    page.get_by_role("button", name="Never offer").click()
    expect(page.locator("#never .chip")).to_have_text("Fennimore ×")

    page.get_by_role("link", name="My writing", exact=True).click()
    expect(page.locator("#texts li")).to_have_count(2)
    expect(page.locator("#texts")).not_to_contain_text("Grumbleton")
    page.locator("#texts li", has_text="Wickerstone").get_by_role("link").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#texts li")).to_have_count(1)
    page.goto(playground)
    for begun, gone in (("Back to Wick", "Wickerstone"), ("At the Fenn", "Fennimore")):
        editor.fill(begun)
        expect(options(page).first).to_contain_text(begun.split()[-1])
        assert gone not in options(page).all_inner_texts()


def test_a_space_that_tab_added_gives_way_to_a_mark_and_is_not_doubled(page, personal):
    client = personal.client()
    page.goto(f"/?model={id_of(client.ready(client.train(client.add(english(6_000)), base='words')))}")
    editor = page.locator("#text")
    for key, written in ((",", "It is because,"), (" ", "It is because ")):
        editor.fill("")
        editor.press_sequentially("It is becau")
        until(lambda: ghost(page).all_text_contents() == ["se "])
        editor.press("Tab")
        editor.press_sequentially(key)
        expect(editor).to_have_value(written)
