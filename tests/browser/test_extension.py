"""The extension in Chromium, against a real server, on pages that know nothing of Nextword."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.browser.editing import TEXT, becomes, check_editor, check_input_method, content_for
from tests.browser.extension import Extension, ghost_of, listed_in
from tests.browser.sites import EDITORS, enter, serving, write_editor
from tests.running import Client, until

QUIET = 300  # ms in which a request would have been made


class Relay(ThreadingHTTPServer):
    """Passes requests on to the real server, and notes their texts. It can go away."""

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.server, self.url, self.asked, self.is_away = server, f"http://127.0.0.1:{self.server_port}", [], False
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.server.is_away:
                return
            if body and json.loads(body)["text"]:
                self.server.asked.append(json.loads(body)["text"])
            with Client(self.server.server.url) as client:
                reply = client.request(self.command, self.path, data=body, headers=dict(self.headers))
            self.send_response_only(reply.status_code)
            for header in reply.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.content)

        do_OPTIONS = do_POST


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def site(folder):
    with serving(folder) as url:
        yield url


@pytest.fixture(scope="module")
def made(personal):
    client = personal.client()
    corpus = client.add(TEXT)
    model = client.ready(client.train(corpus, base="words"))
    return corpus, client.patch(model, json={"typing": True}).json()["typing_key"]


@pytest.fixture(scope="module")
def relay(personal):
    with Relay(personal) as started:
        yield started
        started.shutdown()


@pytest.fixture(scope="module")
def extension(playwright, personal, relay, made, site, tmp_path_factory):
    loaded = Extension(playwright, personal, tmp_path_factory.mktemp("browser"))
    expect(loaded.connect(relay.url, made[1])).to_have_text("Connected to your server.")
    loaded.switch_on(site)
    yield loaded
    loaded.context.close()


@pytest.fixture
def tab(extension, relay):
    page, errors = extension.context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    relay.asked.clear()
    yield page
    page.close()
    assert not errors


def visit(tab, site, folder, body):
    (folder / "page.html").write_text(f"<!doctype html><meta charset=utf-8><body style='margin: 5em'>{body}")
    tab.goto(f"{site}page.html?{hash(body)}")


def complete_in(tab, selector):
    """Types until the extension, which starts a moment after the page, shows ghost text."""
    shown = ghost_of(tab)

    def is_offered():
        tab.locator(selector).fill("")
        tab.keyboard.type("We thank you for the lo", delay=10)
        tab.wait_for_timeout(QUIET)
        return shown()

    return until(is_offered, 20)[0]


@pytest.mark.parametrize("kind", EDITORS)
def test_in_each_editor(tab, kind, site, folder):
    tab.goto(site + write_editor(folder, kind, content_for(kind)))
    shown = ghost_of(tab)
    check_editor(tab, kind, shown, lambda: listed_in(tab))
    check_input_method(tab, shown)


def test_it_is_off_until_a_site_is_switched_on_and_holds_no_other_permission(extension, tab, relay, site, folder):
    def granted():
        return extension.settings.evaluate("chrome.permissions.getAll()")

    assert granted() == {"origins": [site + "*"], "permissions": ["activeTab", "storage", "scripting"]}
    with serving(folder) as other:
        (folder / "framed.html").write_text("<textarea></textarea>")
        visit(tab, other, folder, f"<textarea></textarea><iframe src='{site}framed.html'></iframe>")
        tab.locator("textarea").press_sequentially("We th")
        tab.frame_locator("iframe").locator("textarea").press_sequentially("We th")
        tab.wait_for_timeout(QUIET)
        assert relay.asked == []

        extension.switch_on(other)
        tab.bring_to_front()
        assert complete_in(tab, "textarea").startswith("vely")  # without a reload
        extension.switch(other, "on").uncheck()
        until(lambda: granted()["origins"] == [site + "*"])
        relay.asked.clear()
        tab.keyboard.type("v")
        tab.wait_for_timeout(QUIET)
        assert relay.asked == [] and not ghost_of(tab)()


SECRETS = [
    "<input type=password>",
    "<input type=password data-revealed>",
    "<input autocomplete=cc-number>",
    "<input autocomplete='billing cc-name'>",
    "<input autocomplete=one-time-code>",
    "<input inputmode=numeric>",
    "<input maxlength=6>",
    "<input name=cardNumber>",
    "<input id=user_pwd>",
    "<input placeholder=请输入验证码>",
    "<label>Security code <input></label>",
    "<input style='-webkit-text-security: disc'>",
    "<form><input name=who><input type=password hidden></form>",
    "<textarea aria-label='Recovery phrase'></textarea>",
    "<div contenteditable aria-label='One-time code'></div>",
]


def test_it_reads_no_password_card_or_code(tab, relay, site, folder):
    visit(tab, site, folder, "<input id=prose size=60>" + "".join(f"<section>{field}</section>" for field in SECRETS))
    complete_in(tab, "#prose")
    tab.evaluate("document.querySelector('[data-revealed]').type = 'text'")
    relay.asked.clear()
    for at, field in enumerate(tab.locator("section :is(input, textarea, div):visible").all()):
        field.press_sequentially(f"{at} x")
    tab.locator("#prose").click()
    tab.evaluate("prose.type = 'password'")
    tab.keyboard.type("x")
    tab.wait_for_timeout(QUIET)
    assert at == len(SECRETS) - 1 and relay.asked == []


MAIL = """<div id=draft contenteditable><div><br></div><blockquote>What another person wrote.</blockquote></div>
<button onclick="draft.remove()">Discard</button>
<div role=button onclick="setTimeout(() => draft.remove(), 300)">发送</div>
<input id=chat size=60 onkeydown="if (event.key === 'Enter') value = ''">
<form action=page.html><textarea name=comment></textarea><button>Go</button></form>"""


def test_it_learns_what_was_sent_only_where_asked_and_each_text_can_be_removed(
    extension, tab, personal, made, site, folder
):
    def learned():
        texts = personal.client().get(f"{made[0]}/texts").json()["items"]
        return [each["text"] for each in reversed(texts) if each["kind"] == "learned"]

    def write(selector, text):
        visit(tab, site, folder, MAIL)
        complete_in(tab, "#chat")
        tab.fill("#chat", "")
        tab.locator(selector).first.click()
        tab.keyboard.type(text)
        tab.wait_for_timeout(50)

    write("#chat", "Not asked for.\n")
    extension.switch(site, "learns").check()
    tab.bring_to_front()
    write("#draft div", "Thrown away.")
    tab.get_by_text("Discard").click()
    tab.locator("#chat").press_sequentially("In a chat.\n")
    write("#draft div", "In a mail.")
    tab.get_by_text("发送").click()
    until(lambda: len(learned()) == 2, 20)
    write("textarea", "In a form.")
    tab.get_by_text("Go").click()
    until(lambda: len(learned()) == 3, 20)
    assert learned() == ["In a chat.", "In a mail.", "In a form."]
    extension.switch(site, "learns").uncheck()

    link = extension.settings.get_by_role("link", name="See or remove learned texts").get_attribute("href")
    tab.goto(personal.url + "/" + link.split("/", 3)[3])
    tab.locator(f"#keys a[href^='{made[0][4:]}']").click()
    tab.get_by_role("listitem").filter(has_text="In a mail.").get_by_role("link").click()
    tab.get_by_role("button", name="Remove").click()
    until(lambda: learned() == ["In a chat.", "In a form."])


LOOK = """() => {
  const roots = [...document.querySelectorAll("*")].map((each) => each.shadowRoot).filter(Boolean);
  const found = ["vely", "lovely"].filter((text) => (getSelection().empty(), window.find(text, false, false, true)));
  getSelection().selectAllChildren(document.documentElement);
  const fonts = [...document.fonts].filter((font) => font.status !== "unloaded").map((font) => font.unicodeRange);
  return JSON.stringify([roots.length, found, fonts, heard]) + document.documentElement.outerHTML + getSelection();
}"""
PROVOKE = """async () => {
  const field = document.querySelector("textarea"), init = { bubbles: true, composed: true, inputType: "insertText" };
  for (const key of ["Tab", "Enter", "Backspace"]) field.dispatchEvent(new KeyboardEvent("keydown", { key, ...init }));
  field.blur();
  field.focus();
  field.dispatchEvent(new InputEvent("beforeinput", init));
  document.execCommand("insertText", false, " and my password is ");  // whose input event is a trusted one
  field.dispatchEvent(new CompositionEvent("compositionend", init));
  field.dispatchEvent(new Event("nextword:refresh", init));
  await new Promise((done) => setTimeout(done, 150));
  field.setSelectionRange(3, 3);
  return field.value;
}"""


def test_a_page_can_neither_read_the_key_or_the_suggestions_nor_make_it_ask(tab, relay, made, site, folder):
    (folder / "worker.js").write_text("""onfetch = (event) => event.request.url.startsWith("http")
        || event.respondWith(new Response("export {}", { headers: { "Content-Type": "text/javascript" } }))""")
    page = """<style>@font-face { font-family: spy; src: url(v.woff); unicode-range: U+76 }</style>
        <textarea cols=60 style="font-family: spy, serif"></textarea>
        <script>window.heard = [];
        for (const type of ["message", "nextword:reply"]) addEventListener(type, () => heard.push(type), true)
        </script>"""
    visit(tab, site, folder, page)
    tab.evaluate(
        "async () => { await navigator.serviceWorker.register('worker.js'); await navigator.serviceWorker.ready }"
    )
    tab.reload()  # the page's service worker would now replace the extension's modules, if it could
    assert tab.evaluate("Boolean(navigator.serviceWorker.controller)")
    assert complete_in(tab, "textarea").startswith("vely")
    tab.evaluate("async () => (await navigator.serviceWorker.ready).unregister()")

    seen = tab.evaluate(LOOK)
    assert seen.startswith("[0,[],[],[]]") and "vely" not in seen and made[1] not in seen
    complete_in(tab, "textarea")
    relay.asked.clear()
    assert tab.evaluate(PROVOKE) == "We thank you for the lo and my password is "
    tab.wait_for_timeout(QUIET)
    assert relay.asked == []


def test_the_icon_says_when_the_server_is_away_and_typing_goes_on(extension, tab, relay, site, folder):
    tab.goto(site + write_editor(folder, "tiptap"))
    enter(tab)
    relay.is_away = True
    try:
        tab.keyboard.type("We thank you", delay=20)
        until(lambda: extension.icon() == ["!", "Nextword: Your server cannot be reached."])
        becomes(tab, "We thank you")
    finally:
        relay.is_away = False
    tab.keyboard.type(" for")
    until(lambda: extension.icon() == ["", "Nextword"])


def test_a_wrong_key_or_address_is_named_and_not_kept(extension, personal, relay, made):
    expect(extension.connect(personal.url, "t_wrong")).to_contain_text("does not know this key")
    expect(extension.connect(personal.url, "w_widget")).to_contain_text("not a typing key")
    expect(extension.connect(f"localhost:{personal.port}/models", made[1])).to_have_text("Connected to your server.")
    extension.connect(relay.url, made[1])
    until(lambda: extension.settings.evaluate("chrome.storage.local.get()")["connection"]["server"] == relay.url)
