"""The widget in other people's pages and editors."""

import pytest
from playwright.sync_api import expect

from tests.browser.editing import TEXT, becomes, check_editor, check_input_method, content_for
from tests.browser.parts import ghost, options
from tests.browser.sites import EDITORS, enter, write_editor
from tests.running import until

PHONE = {"viewport": {"width": 390, "height": 700}, "is_mobile": True, "has_touch": True}
_SHOWN = """(ghosts) => ghosts.map((ghost) => {
  const [{ left, top, bottom }] = ghost.getClientRects();
  return [ghost.textContent, left, (top + bottom) / 2];
})[0]"""


@pytest.fixture(scope="module")
def key(personal):
    client = personal.client()
    model = client.ready(client.train(client.add(TEXT), smoothing="witten-bell"))
    return client.patch(model, json={"typing": True}).json()["typing_key"]


@pytest.fixture
def visit(personal, other_site, tmp_path, key):
    def visit_(page, body, script="defer"):
        """KEY stands for the attribute."""
        (tmp_path / "index.html").write_text(
            '<!doctype html><meta name=viewport content="width=device-width"><body style="margin-top: 6em">'
            + body.replace("KEY", f'data-nextword="{key}"')
            + f'<script src="{personal.url}/static/autocomplete.js" {script}></script>'
        )
        page.goto(other_site, wait_until="networkidle")

    return visit_


@pytest.mark.parametrize("engine", ["chromium", "firefox"])
@pytest.mark.parametrize("kind", EDITORS)
def test_in_each_editor_ghost_text_is_at_the_caret_and_tab_is_one_undo_step(
    page, engine, kind, personal, key, other_site, tmp_path
):
    def shown():
        return ghost(page).evaluate_all(_SHOWN)

    page.goto(other_site + write_editor(tmp_path, kind, content_for(kind), personal.url, key))
    check_editor(page, kind, shown, options(page).all_text_contents)
    if engine == "chromium":
        check_input_method(page, shown)


@pytest.mark.parametrize("kind", ["contenteditable", "quill", "tiptap", "lexical"])
def test_a_rich_editor_is_read_by_its_lines_and_a_pick_is_undone_to_the_caret(
    page, kind, personal, key, other_site, tmp_path
):
    page.goto(other_site + write_editor(tmp_path, kind, "<p>Dear <em>Al</em>,</p>\n  <p>We</p>", personal.url, key))
    enter(page)
    with page.expect_response(lambda reply: '"Dear Al,\\nWe thnak"' in (reply.request.post_data or "")):
        page.keyboard.type(" thnak", delay=20)
    page.get_by_role("option", name="thank").click()
    until(lambda: "thank" in page.evaluate("saved()"))
    page.keyboard.press("Control+z")
    until(lambda: "thnak" in page.evaluate("saved()"))
    page.wait_for_timeout(100)
    page.keyboard.type("s")
    until(lambda: "thnaks" in page.evaluate("saved()"), 10)


def test_as_a_module_with_what_is_answered_and_with_its_events(page, visit):
    visit(page, '<div KEY data-nextword-reply-to="Like it?"><p contenteditable></p></div>', "type=module")
    page.evaluate("addEventListener('nextword:accept', ({ detail }) => window.saved = detail.saved)")
    with page.expect_request(lambda sent: '"reply_to":"Like it?"' in (sent.post_data or "")):
        page.locator("p").press_sequentially("the lovely mar")
    expect(ghost(page)).to_contain_text("malade")
    page.keyboard.press("Control+ArrowRight")
    assert page.evaluate("saved") == len("malade") - 1


@pytest.mark.parametrize("send", ["<button id=send>Send</button>", '<div id=send style="cursor: pointer">Send</div>'])
def test_the_list_leaves_the_button_below_the_field_free(page, visit, send):
    visit(page, f"<style>#send {{ width: 30em; height: 3em }}</style><input KEY size=50><br>{send}")
    page.locator("input").press_sequentially("We th")
    expect(options(page).first).to_be_visible()
    listed, button = page.get_by_role("listbox").bounding_box(), page.locator("#send").bounding_box()
    assert listed["y"] + listed["height"] <= button["y"]


def test_enter_in_the_list_picks_and_does_not_send(page, visit):
    visit(page, "<form><input KEY></form>")
    page.evaluate("""() => {
      window.sent = [];
      for (const type of ["keydown", "keypress", "keyup"]) {
        document.addEventListener(type, ({ key }) => key === "Enter" && sent.push(type), true);
      }
      document.forms[0].onsubmit = (event) => { event.preventDefault(); sent.push(event.target[0].value) };
    }""")
    page.locator("input").press_sequentially("We th")
    expect(options(page).first).to_have_text("thank")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate("sent") == []
    page.keyboard.press("Enter")
    assert page.evaluate("sent") == ["keydown", "keypress", "We thank", "keyup"]


def test_no_node_outlasts_its_field(page, visit):
    visit(page, "<textarea KEY></textarea><div KEY contenteditable></div>")
    count = "document.querySelectorAll('*').length"
    before = page.evaluate(count)
    for removed, name in enumerate(("textarea", "[contenteditable]"), 1):
        page.locator(name).press_sequentially("We th")
        expect(options(page).first).to_be_visible()
        page.locator(name).evaluate("field => field.remove()")
        page.wait_for_function(f"() => {count} === {before - removed}")


def test_a_phone_lists_for_an_input_between_other_fields_and_in_a_dialog(open_page, visit):
    page, others = open_page(**PHONE), "<input>" * 24
    style = "<style>input { display: block; width: 99%; height: 28px } dialog { inset: 0; width: 100% }</style>"
    visit(page, f"{style}<dialog>{others}<input KEY id=field>{others}</dialog>")
    page.evaluate("document.querySelector('dialog').showModal()")
    page.locator("#field").press_sequentially("We th")
    page.get_by_role("option", name="thank").tap()
    becomes(page, "We thank ")
