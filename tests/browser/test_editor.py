import re

import pytest
from playwright.sync_api import expect

from tests.browser.parts import ghost, options
from tests.running import id_of
from tests.samples import A
from webapp.web.app import ROOT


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
    key = owner.patch(owner.ready(owner.train(owner.add(A))), json={"link": True, "exact": True}).json()["share_key"]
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
    expect(older.locator(".problem")).to_contain_text("This browser has no workspace")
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


@pytest.mark.parametrize("field", ["textarea", "input"])
def test_the_widget_on_another_origin_while_it_is_switched_on(page, personal, other_site, tmp_path, field):
    client = personal.client()
    model = client.ready(client.train("textbook", order=2))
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
    assert set(sent) == {""}

    client.patch(model, json={"widget": True})
    page.locator(field).fill("")
    page.keyboard.type("i lo", delay=30)
    expect(ghost(page)).to_have_text("ve coffee")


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


PHONE = {"viewport": {"width": 390, "height": 700}, "is_mobile": True, "has_touch": True}


def test_a_keyboard_that_composes_english_words_gets_completions(open_page):
    page = open_page(**PHONE)
    page.goto("/?model=textbook-bigram")
    editor, keyboard = page.locator("#text"), page.context.new_cdp_session(page)
    editor.tap()
    page.keyboard.insert_text("i love ")
    for word in ("c", "co"):
        editor.dispatch_event("keydown", {"key": "Unidentified", "keyCode": 229})
        keyboard.send("Input.imeSetComposition", {"text": word, "selectionStart": len(word), "selectionEnd": len(word)})
    expect(ghost(page)).to_have_text("ffee")
    expect(options(page)).to_have_text(["coffee"])
    options(page).tap()
    expect(editor).to_have_value("i love coffee ")
    page.keyboard.insert_text(".")
    expect(editor).to_have_value("i love coffee.")


def test_a_number_or_a_latin_word_within_chinese_gets_suggestions(page):
    page.goto("/?model=hsk-trigram")
    for text in ("下午3", "我们用Python"):
        with page.expect_response(
            lambda reply, text=text: (reply.request.post_data or "").startswith(f'{{"text":"{text}"')
        ):
            page.fill("#text", text)
        expect(options(page)).to_have_count(5)
        word = options(page).first.inner_text()
        options(page).first.click()
        expect(page.locator("#text")).to_have_value(text + word)


@pytest.fixture
def chat(personal, other_site, tmp_path):
    """The address of a page with the widget in a narrow input, and a button below that clears it."""
    client = personal.client()
    model = client.ready(client.train("textbook", order=2))
    key = client.patch(model, json={"widget": True}).json()["widget_key"]
    client.screened(model)
    (tmp_path / "index.html").write_text(f"""<!doctype html><meta name=viewport content="width=device-width">
        <script>delete Intl.Segmenter; delete Document.prototype.adoptedStyleSheets</script>
        <p style="height: 9em"></p><input data-nextword="{key}" style="font: 16px monospace; width: 14ch"><br>
        <button onmousedown="event.preventDefault()" onclick="document.querySelector('input').value = ''"
          style="width: 100%; height: 3em">Send</button>
        <script src="{personal.url}/static/autocomplete.js"></script>""")
    return other_site


def test_the_widget_hides_no_button_and_offers_nothing_unseen_even_in_an_old_browser(open_page, personal, chat):
    for module in (ROOT / "static/client").iterdir():  # older browsers lack the v flag of regular expressions
        assert not re.search(r'/[gimsuy]*v[gimsuy]*[;.,)]|, "v"\)', module.read_text())
    page = open_page(**PHONE)
    page.goto(chat)
    field = page.locator("input")
    with page.expect_response(re.compile("complete")):
        field.tap()
    page.wait_for_timeout(200)
    expect(options(page)).to_have_count(0)
    page.keyboard.type("i lo")
    expect(ghost(page)).to_have_text("ve coffee")
    expect(options(page).first).to_be_visible()
    box = page.locator("button").bounding_box()
    page.touchscreen.tap(box["x"] + 60, box["y"] + 10)
    expect(field).to_have_value("")
    expect(ghost(page)).to_have_count(0)
    page.keyboard.type("milk i lo")
    expect(ghost(page)).to_have_text("ve")
    page.keyboard.press("Tab")
    expect(field).to_have_value("milk i love")


def test_a_tab_without_ghost_text_loses_no_key_and_the_keyboard_can_still_leave(page, editor):
    editor.press_sequentially("zzz")
    page.keyboard.press("Tab")
    page.keyboard.type(" qq")
    expect(editor).to_have_value("zzz qq")
    for _ in range(2):
        page.keyboard.press("Tab")
    expect(page.locator("#generate")).to_be_focused()


def test_the_ghost_text_follows_the_slider_which_is_kept(page, editor):
    editor.press_sequentially("i li")
    expect(ghost(page)).to_have_text("ke dog")
    page.locator("#confidence").press("End")
    expect(ghost(page)).to_have_count(0)
    page.keyboard.press("Home")
    expect(ghost(page)).to_contain_text("ke dog")
    page.reload()
    expect(page.locator(".tokens")).to_be_visible()
    expect(page.locator("output")).to_have_text("0%")


def test_typing_after_clear_and_undo_adds_to_the_text(page, editor):
    editor.press_sequentially("i like")
    page.click("#clear")
    page.keyboard.press("Control+z")
    page.keyboard.type(" tea")
    expect(editor).to_have_value("i like tea")


def drop(page, name, content):
    files = page.evaluate_handle(
        "([name, content]) => { const all = new DataTransfer(); all.items.add(new File([content], name)); return all }",
        [name, content],
    )
    page.dispatch_event("#text", "drop", {"dataTransfer": files})


def test_a_dropped_or_pasted_text_is_trained_on_and_a_bad_file_leaves_the_model(page, editor):
    drop(page, "broken.pdf", "%PDF-1.7 and no more")
    expect(page.locator("#starting .problem")).to_contain_text("broken.pdf")
    expect(page.locator("#model")).to_have_value("textbook-bigram")
    drop(page, "herons.txt", "The heron waits for Philippa by the weir.")
    expect(page.locator("#model option:checked")).to_contain_text("herons")
    editor.press_sequentially("for Phil")
    expect(options(page).first).to_have_text("Philippa")

    page.get_by_text("Or paste text").click()
    page.get_by_label("Or paste text").fill("The otter waits for Philomena by the weir.")
    page.get_by_role("button", name="Start typing").click()
    expect(page.locator("#model option:checked")).to_contain_text("Pasted text")
    expect(options(page).first).to_have_text("Philomena")


def test_a_refused_comparison_leaves_no_verdict(page):
    page.goto("/compare?model=textbook-bigram&model=sotu-trigram")
    expect(page.locator("#verdict")).to_be_visible()
    page.uncheck("[value=sotu-trigram]")
    expect(page.locator("#problem")).to_contain_text("two to four")
    expect(page.locator("#verdict")).to_have_count(0)


def test_the_playground_returns_to_the_model_that_was_chosen(page):
    page.goto("/")
    page.select_option("#model", "hsk-trigram")
    page.get_by_role("link", name="Lessons").click()
    page.get_by_role("link", name="Playground").click()
    expect(page.locator("#model")).to_have_value("hsk-trigram")


def test_a_chat_asks_which_is_you_and_learns_only_that_person(page, editor):
    lines = ["Per: Is Philibert at the weir?", "Ada: No, Philomela is.", "Per: Oh."]
    drop(page, "chat.txt", "".join(f"5/3/24, 15:10 - {line}\n" for line in lines))
    expect(page.get_by_label("Per messages: 2")).to_be_visible()
    page.get_by_label("Ada messages: 1").check()
    page.get_by_role("button", name="This is me").click()
    expect(page.locator("#model option:checked")).to_contain_text("chat")
    editor.press_sequentially("Phil")
    expect(options(page).first).to_have_text("Philomela")
    assert "Philibert" not in options(page).all_inner_texts()


def test_a_list_follows_a_job_to_its_end(page, personal):
    client = personal.client()
    model = client.train("textbook", kind="nnlm", seconds=1, name="Slowly")
    page.goto("/models")
    row = page.get_by_role("listitem").filter(has_text="Slowly")
    expect(row.locator(".badge")).to_have_count(1)
    client.ready(model)
    expect(row.locator(".badge")).to_have_count(0)


def test_a_doubtful_word_is_underlined_and_a_click_shows_its_arithmetic(page):
    page.goto("/?model=english-general")
    editor = page.locator("#text")
    editor.fill("😀 We recieved it. ")
    mark = page.locator("#underlines mark")
    expect(mark).to_have_text("recieved")
    box = mark.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    slip, probability, product = map(float, page.locator("#candidates tbody tr").first.locator(".n").all_inner_texts())
    assert abs(slip * probability / product - 1) < 0.02
    page.locator("#candidates").get_by_role("button", name="received").click()
    expect(editor).to_have_value("😀 We received it. ")
    expect(mark).to_have_count(0)


def test_typed_pinyin_offers_characters(page):
    page.goto("/?model=chinese-general")
    editor = page.locator("#text")
    editor.press_sequentially("woxiangqubeij")
    options(page).get_by_text("我想去北京", exact=True).click()
    expect(editor).to_have_value("我想去北京")
