"""Other people's sites, with real editors in them. The benchmarks use these too."""

import json
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.running import require

PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
BUNDLE = Path(__file__).with_name("editors") / "dist"
PLAIN = ("textarea", "input")
EDITORS = (*PLAIN, "contenteditable", "quill", "tiptap", "lexical", "shadow", "shadow textarea", "iframe")

# `saved()` gives what the editor would send, and `field` is the element that is typed in.
_PAGE = """<!doctype html><meta charset=utf-8><meta name=viewport content="width=device-width">
<link rel=stylesheet href=/dist/editors.css>
<style>body { font: 16px/1.5 sans-serif; margin: 5em 1em }
#box { border: 1px solid; height: 9em; overflow: auto }</style>
<div id=box %(attributes)s></div><button>Send</button>
<script type=module>
const [kind, content] = %(given)s, box = document.getElementById("box");
const fill = (element) => {
  element.contentEditable = "true";
  element.innerHTML = content;
  window.saved = () => element.innerHTML;
  return element;
};
const plain = (tag) => {
  const field = Object.assign(document.createElement(tag), { value: content });
  field.style.cssText = `font: inherit; width: 90%%; padding: 6px; height: ${tag === "input" ? 2 : 7}em`;
  window.saved = () => field.value;
  return field;
};
let field;
if (kind === "textarea" || kind === "input") {
  Object.assign((field = box.appendChild(plain(kind))).dataset, box.dataset);
} else if (kind === "contenteditable") field = fill(box);
else if (kind === "shadow") field = box.attachShadow({ mode: "open" }).appendChild(fill(document.createElement("div")));
else if (kind === "shadow textarea") field = box.attachShadow({ mode: "open" }).appendChild(plain("textarea"));
else if (kind === "iframe") {
  const frame = box.appendChild(Object.assign(document.createElement("iframe"), { width: "90%%", height: "100" }));
  frame.contentDocument.write("<!doctype html><body style='min-height: 4em'>");  // as TinyMCE and CKEditor 4 do
  frame.contentDocument.close();
  field = fill(frame.contentDocument.body);
} else {
  window.saved = (await import("/dist/editors.js"))[kind](box, content);
  field = box.querySelector("[contenteditable=true]") ?? box;
}
await new Promise((done) => setTimeout(done));
window.field = field;
</script>%(script)s"""


def program(browser):
    path = next(filter(None, map(shutil.which, PROGRAMS[browser])), None)
    require(path, browser)
    return path


class _Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return str(BUNDLE / Path(path).name) if path.startswith("/dist/") else super().translate_path(path)

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    """The address of a new origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}/"
        site.shutdown()


def write_editor(folder, kind, content="", server=None, key=None):
    """The name of a page. Without a server, it knows nothing of Nextword."""
    require((BUNDLE / "editors.js").exists(), "the editors from npm")
    name = f"{kind.replace(' ', '-')}.html"
    attributes = f'data-nextword="{key}"' if server else ""
    script = f'<script src="{server}/static/autocomplete.js" defer></script>' if server else ""
    (folder / name).write_text(
        _PAGE % {"attributes": attributes, "given": json.dumps([kind, content]), "script": script}
    )
    return name


def enter(page):
    """Clicks into the page's editor, and puts the caret at the end."""
    field = page.wait_for_function("() => window.field").as_element()
    if page.locator("iframe").count():
        page.frame_locator("iframe").locator("body").click()
    else:
        field.click()
    page.keyboard.press("Control+End")


def text_in(page):
    return page.evaluate("() => (field.value ?? field.innerText).replaceAll('\\u00a0', ' ').replace(/\\n+$/, '')")
