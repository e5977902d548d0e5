import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.running import id_of
from tests.samples import A


@pytest.fixture
def editor(page):
    page.goto("/?model=textbook-bigram")
    return page.locator("#text")


def options(page):
    return page.locator("[role=listbox] [role=option]")


def ghost(page):
    return page.locator(".nextword-ghost")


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


def test_nothing_is_asked_or_captured_while_an_input_method_composes(page, personal):
    client, asked = personal.client(), []
    model = client.ready(client.train(client.add("我喜欢狗。我喜欢猫。我爱咖啡。"), order=2))
    page.goto(f"/?model={id_of(model)}")
    editor, keyboard = page.locator("#text"), page.context.new_cdp_session(page)
    page.keyboard.insert_text("我")
    expect(page.locator(".context")).to_contain_text("我")
    page.wait_for_timeout(300)
    page.on("request", lambda sent: asked.append(sent.url.rpartition("/")[2]))
    page.evaluate(
        "() => { window.captured = []; addEventListener('keydown', e => e.defaultPrevented && captured.push(e.key)) }"
    )
    for length in range(1, 7):
        keyboard.send(
            "Input.imeSetComposition", {"text": "xihuan"[:length], "selectionStart": length, "selectionEnd": length}
        )
    for key in ("ArrowDown", "Enter", "Tab"):
        editor.dispatch_event("keydown", {"key": key, "isComposing": True})
    page.wait_for_timeout(300)
    assert asked == [] == page.evaluate("captured")
    keyboard.send("Input.insertText", {"text": "喜欢"})
    expect(options(page).first).to_have_text("狗")
    page.wait_for_timeout(300)
    assert asked.count("complete") == 1
    options(page).nth(1).click()
    expect(editor).to_have_value("我喜欢猫")


def test_a_slow_reply_never_replaces_a_later_one(page, editor):
    held = []
    page.route(
        "**/complete",
        lambda route: held.append(route) if route.request.post_data_json["text"] == "i " else route.continue_(),
    )
    editor.press_sequentially("i lo")
    expect(options(page)).to_have_text(["love"])
    with page.expect_response(lambda reply: reply.request == held[0].request):
        held[0].continue_()
    page.wait_for_timeout(200)
    assert options(page).all_inner_texts() == ["love"]


def test_typing_goes_on_while_the_server_is_away_or_refuses(page, editor):
    page.route(re.compile("complete|panel"), lambda route: route.abort())
    editor.press_sequentially("i ")
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    page.route("**/complete", lambda route: route.fulfill(status=429, json={"error": {"message": "Too many."}}))
    page.route("**/panel", lambda route: None)
    editor.press_sequentially("l")
    expect(page.locator("#problem")).to_have_text("Too many.")
    page.unroute_all(behavior="ignoreErrors")
    editor.press_sequentially("o")
    expect(options(page)).to_have_text(["love"])
    expect(page.locator("#problem")).to_be_empty()


def test_the_draft_survives_a_reload_and_a_change_of_model(page, editor, open_page):
    editor.press_sequentially("We must ")
    page.select_option("#model", "sotu-trigram")
    expect(page.locator(".ranking .word").first).to_have_text("be")
    page.reload()
    expect(editor).to_have_value("We must ")
    expect(page.locator(".ranking .word").first).to_have_text("be")
    (other := open_page()).goto(page.url)
    expect(other.locator("#text")).to_have_value("")


def test_the_draft_survives_an_older_tab_and_a_wrong_key_but_not_erasing(open_page, public):
    owner = public.client()
    key = owner.patch(owner.ready(owner.train(owner.add(A))), json={"link": True}).json()["share_key"]
    url = f"{public.url}/?model={key}"
    (older := open_page()).goto(url)
    (newer := older.context.new_page()).goto(url)
    newer.locator("#text").press_sequentially("i love coffee")
    older.click("#text")
    older.keyboard.type("other")
    newer.goto(f"{public.url}/workspace")
    newer.fill("#given-key", "wrong")
    newer.get_by_role("button", name="Open", exact=True).click()
    expect(newer.locator("#problem")).to_contain_text("key is wrong")
    newer.goto(url)
    expect(newer.locator("#text")).to_have_value("i love coffee")
    older.goto(f"{public.url}/workspace")
    older.check("[name=sure]")
    older.get_by_role("button", name="Delete everything").click()
    expect(older.locator(".note")).to_contain_text("was deleted")
    older.wait_for_load_state()
    newer.reload()
    expect(newer.locator("#text")).to_have_value("")


def test_scores_show_on_pointing_and_explain_on_a_click(page, editor):
    editor.press_sequentially("i like tea")
    expect(page.locator(".figure")).to_contain_text("6.1642")
    expect(page.locator(".tokens .unknown")).to_have_text("tea")
    page.locator(".tokens button").nth(1).hover()
    expect(page.locator("#tip")).to_contain_text("like  0.2194, rank 2")
    page.locator(".tokens button").nth(1).click()
    expect(page.locator("dialog .equation").last).to_contain_text("0.2194444")
    expect(page.locator("dialog .matches")).to_have_text("i like dog")


def test_generate_continues_the_draft(page, editor):
    editor.press_sequentially("i hate")
    page.click("#generating summary")
    page.fill("#temperature", "0")
    page.click("#generate")
    expect(editor).to_have_value("i hate milk")
    expect(page.locator("#stopped")).to_contain_text("end of the sentence")


def test_a_tap_takes_a_suggestion_on_a_phone(open_page):
    page = open_page(viewport={"width": 375, "height": 700}, is_mobile=True, has_touch=True)
    page.goto("/?model=textbook-bigram")
    page.locator("#text").press_sequentially("i love cofe")
    expect(options(page)).to_have_text(["coffee"])
    page.wait_for_timeout(200)
    options(page).tap()
    expect(page.locator("#text")).to_have_value("i love coffee ")


@pytest.fixture
def other_site(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}/"
        site.shutdown()


@pytest.mark.parametrize("field", ["textarea", "input"])
def test_the_widget_on_another_origin_until_it_is_switched_off(page, personal, other_site, tmp_path, field):
    client = personal.client()
    model = client.ready(client.train(client.add(A), order=2))
    page.goto(model[4:])
    page.get_by_role("button", name="Switch the widget on").click()
    snippet = page.locator("#sharing code").inner_text()
    (tmp_path / "index.html").write_text("<!doctype html>" + snippet.replace("<textarea", f"<{field}"))
    page.goto(other_site)
    page.locator(field).press_sequentially("i lo")
    expect(ghost(page)).to_have_text("ve coffee")
    page.keyboard.press("Tab")
    expect(page.locator(field)).to_have_value("i love coffee")
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.post_data_json["text"]))
    key = page.locator(field).evaluate(
        "field => { const key = field.dataset.nextword; delete field.dataset.nextword; return key }"
    )
    page.keyboard.type(" i l", delay=30)
    expect(options(page)).to_have_count(0)
    assert not [text for text in sent if len(text) > len("i love coffee")]

    client.patch(model, json={"widget": False})
    page.locator(field).evaluate("(field, key) => field.dataset.nextword = key", key)
    with page.expect_response(lambda reply: reply.status == 404):
        page.keyboard.type("o")
    page.wait_for_timeout(100)
    sent.clear()
    page.keyboard.type("ve milk", delay=30)
    page.reload()
    page.locator(field).press_sequentially("a secret", delay=30)
    assert sent == [""]


@pytest.mark.parametrize(
    ("model", "before", "typed", "after", "choice", "expected"),
    [
        ("sotu-trigram", "the Unit", "", "我们都好", "United", "the United 我们都好"),
        ("sotu-trigram", "'the Unit", "", "' now", "United", "'the United' now"),
        ("sotu-trigram", "the ", "Am", "people", "American", "the American people"),
        ("hsk-trigram", "我喜", "", "欢你", "喜欢", "我喜欢你"),
    ],
)
def test_accepting_in_the_middle_of_text_neither_loses_nor_doubles_any(
    page, model, before, typed, after, choice, expected
):
    page.goto(f"/?model={model}")
    page.fill("#text", before + after)
    page.wait_for_timeout(100)
    with page.expect_response(
        lambda reply: reply.url.endswith("complete") and reply.request.post_data_json["text"] == before + typed
    ):
        page.locator("#text").evaluate("(field, at) => field.setSelectionRange(at, at)", len(before))
        page.keyboard.type(typed)
    page.wait_for_timeout(200)
    page.get_by_role("option", name=choice, exact=True).click()
    expect(page.locator("#text")).to_have_value(expected)
