"""Capitals, spaces, undo and the cursor, in Chromium and in Firefox."""

import pytest
from playwright.sync_api import expect

from tests.browser.parts import ghost, options
from tests.running import id_of

LETTERS = "We go to the United States in January. I thank you for the well-known President's help. We work together.\n"
# Holds each reply back until the test lets it through.
SLOW = """() => {
  const fetched = window.fetch, held = [];
  window.fetch = (...given) => new Promise((go) => held.push(go)).then(() => fetched(...given));
  window.held = held;
}"""
# No reply can come between the look and the key.
TAB_AT_ONCE = """(ghost) => {
  const shown = ghost.textContent;
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "Tab", bubbles: true, cancelable: true }));
  return shown;
}"""


@pytest.fixture(params=["chromium", "firefox"])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def model(personal):
    client = personal.client()
    return id_of(client.ready(client.train(client.add(LETTERS * 12), smoothing="witten-bell")))


@pytest.fixture
def letter(page, model):
    page.goto(f"/?model={model}")
    return page.locator("#text")


def afresh(field, text):
    field.fill("")
    field.press_sequentially(text)


def pick(page, word):
    page.get_by_role("option", name=word, exact=True).click()


def test_tab_takes_the_ghost_text_a_shortcut_one_word_and_undo_works(page, editor):
    editor.press_sequentially("i li")
    expect(ghost(page)).to_have_text("ke dog")
    editor.press("Tab")
    expect(editor).to_have_value("i like dog")
    expect(page.locator("#saved")).to_have_text("5")
    editor.press("Control+z")
    expect(editor).to_have_value("i li")
    expect(ghost(page)).to_have_text("ke dog")
    editor.press("Control+ArrowRight")
    expect(editor).to_have_value("i like")


def test_escape_dismisses_and_then_tab_moves_the_focus(page, editor):
    editor.press_sequentially("i li")
    expect(ghost(page)).to_have_text("ke dog")
    editor.press("Escape")
    expect(options(page)).to_have_count(0)
    editor.press("Tab")
    expect(page.locator("#generate")).to_be_focused()
    expect(editor).to_have_value("i li")


def test_suggestions_by_arrow_and_by_click_at_the_cursor(page, editor):
    editor.press_sequentially("I L")
    expect(options(page)).to_have_text(["Like", "Love"])
    for key in ("ArrowDown", "ArrowDown"):
        editor.press(key)
    expect(editor).to_have_attribute("aria-activedescendant", "suggestions-1")
    editor.press("Enter")
    expect(editor).to_have_value("I Love ")
    editor.press_sequentially(", milk")
    expect(editor).to_have_value("I Love, milk")
    editor.evaluate("field => field.setSelectionRange(3, 3)")
    expect(options(page)).to_have_text(["Like", "Love"])
    options(page).first.click()
    expect(editor).to_have_value("I Like, milk")


def test_tab_writes_exactly_the_ghost_text_that_is_shown(page, letter):
    for typed, shown in [
        ("We go to the Uni", "ted States"),
        ("We go to the uni", "ted States"),
        ("I tHank y", "ou for"),
    ]:
        afresh(letter, typed)
        expect(ghost(page)).to_contain_text(shown)
        shown = ghost(page).evaluate(TAB_AT_ONCE)
        expect(letter).to_have_value(typed + shown)


def test_no_stray_space_follows_a_suggestion(page, letter):
    for typed, word, keys, expected in [
        ("the wel", "well", "-known", "the well-known"),
        ("the wel", "well", "- no", "the well - no"),
        ("the wel", "well", "-5", "the well -5"),
        ("the wel", "well", ".5", "the well .5"),
        ("the wel", "well", ":)", "the well :)"),
        ("the wel", "well", "?", "the well?"),
        ("the Unit", "United", "'s", "the United's"),
        ("the Unit", "United", "'no", "the United 'no"),
        ("the Unit", "United", "\nWe", "the United\nWe"),
    ]:
        afresh(letter, typed)
        pick(page, word)
        letter.press_sequentially(keys)
        expect(letter).to_have_value(expected)


@pytest.mark.parametrize("engine", ["chromium"])
@pytest.mark.parametrize("composed", [False, True])
def test_a_chinese_mark_takes_the_place_of_the_space_after_a_pick(page, letter, composed):
    letter.press_sequentially("We work tog")
    pick(page, "together")
    keyboard = page.context.new_cdp_session(page)
    if composed:
        keyboard.send("Input.imeSetComposition", {"text": "。", "selectionStart": 1, "selectionEnd": 1})
    keyboard.send("Input.insertText", {"text": "。"})
    expect(letter).to_have_value("We work together。")


def test_generating_after_a_pick_leaves_no_space_before_a_mark(page, letter):
    letter.press_sequentially("We work tog")
    pick(page, "together")
    page.evaluate("document.querySelector('[name=temperature]').value = 0")
    page.click("#generate")
    expect(letter).to_have_value("We work together.")


def test_typing_goes_on_after_undoing_a_suggestion(page, letter):
    letter.press_sequentially("work tog")
    pick(page, "together")
    letter.press("Control+z")
    page.keyboard.type("ether")
    expect(letter).to_have_value("work together")


def test_the_list_and_the_ghost_text_keep_up_while_replies_are_on_their_way(page, letter):
    letter.press_sequentially("We go to the ")
    expect(ghost(page)).to_contain_text("United")
    page.evaluate(SLOW)
    letter.press_sequentially("un")
    expect(options(page)).to_have_text(["United"])
    expect(ghost(page)).to_have_count(0)  # Tab could not write the capital that it had shown
    for key in ("Backspace", "Backspace", "U", "n"):
        letter.press(key)
    expect(ghost(page)).to_contain_text("ited States")
    pick(page, "United")
    expect(letter).to_have_value("We go to the United ")

    letter.press_sequentially("S")
    page.evaluate("held.splice(0, held.length - 1).forEach((go) => go())")  # all but the last key's
    expect(options(page)).to_have_text(["States"])
    letter.press("Control+ArrowRight")
    expect(letter).to_have_value("We go to the United States")


def test_down_moves_the_cursor_where_there_is_a_line_below(page, letter):
    letter.fill("We go\nsecond line")
    letter.evaluate("field => field.setSelectionRange(5, 5)")
    page.keyboard.type(" t")
    expect(options(page).first).to_have_text("to")
    letter.press("ArrowDown")
    assert letter.evaluate("field => field.selectionStart") > len("We go t\n")


def test_generating_finishes_a_word_and_keeps_clear_of_the_next(page, letter):
    page.click("#generating summary")
    page.fill("#temperature", "0")
    letter.fill("We work tog")
    page.click("#generate")
    expect(letter).to_have_value("We work together.")
    letter.fill("We work He was sad.")
    letter.evaluate("field => field.setSelectionRange(8, 8)")
    page.click("#generate")
    expect(letter).to_have_value("We work together. He was sad.")
