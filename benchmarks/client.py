"""What the browser client adds to a key, in a document of 5,000 words."""

import statistics
import time
from html import escape
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.corpora import text_of
from benchmarks.harness import WORK, run_parts, show
from benchmarks.serving import fresh_server
from tests.browser.extension import Extension, ghost_of
from tests.browser.sites import enter, serving, write_editor

WORDS = 5_000
KEYS = 50
PAUSE = 0.08  # seconds between keys: a fast typist, and time for each reply to be drawn
ROUNDS = 1


def _document(kind: str, words: list[str], per_paragraph: int) -> str:
    paragraphs = [words[at : at + per_paragraph] for at in range(0, WORDS, per_paragraph)]
    if kind == "textarea":
        return "\n".join(map(" ".join, paragraphs))
    return "".join(f"<p><strong>{escape(first)}</strong> {escape(' '.join(rest))}</p>" for first, *rest in paragraphs)


def _ms_for_a_key(page: Page, url: str, typed: str, *, has_client: bool) -> float:
    """Processor time of the page's main thread: scripts, layout and painting, for the key and for its reply."""
    page.goto(url)
    enter(page)
    debugger, shown, has_offered = page.context.new_cdp_session(page), ghost_of(page), False
    for key in typed[:20]:
        page.keyboard.type(key)
        time.sleep(PAUSE)
        has_offered |= bool(shown())
    assert has_offered == has_client
    debugger.send("DOM.disable")
    debugger.send("Performance.enable", {"timeDomain": "threadTicks"})

    def used() -> float:
        return next(
            each["value"]
            for each in debugger.send("Performance.getMetrics")["metrics"]
            if each["name"] == "TaskDuration"
        )

    before = used()
    for key in typed[20:]:
        page.keyboard.type(key)
        time.sleep(PAUSE)
    return 1000 * (used() - before) / KEYS


def keys(data: Path) -> None:
    words = text_of(data / "books/great-expectations.txt").split()[2_000:]
    typed = " " + " ".join(words[WORDS : WORDS + 100]).encode("ascii", "ignore").decode()[: KEYS + 19]
    (folder := WORK / f"client-{time.time_ns()}").mkdir(parents=True)
    rows: list[tuple[Any, ...]] = []
    with fresh_server() as server, serving(folder) as bare, serving(folder) as allowed, sync_playwright() as playwright:
        client = server.client()
        model = client.ready(client.train(client.add(" ".join(words[: 2 * WORDS])), base="words"))
        key = client.patch(model, json={"typing": True}).json()["typing_key"]
        extension = Extension(playwright, server, folder)
        extension.connect(server.url, key)
        extension.switch_on(allowed)
        page = extension.context.new_page()
        cases = [(kind, 50) for kind in ("textarea", "contenteditable", "quill", "tiptap", "lexical")]
        for kind, per_paragraph in [*cases, ("textarea", WORDS)]:
            content, times = _document(kind, words, per_paragraph), []
            for _ in range(ROUNDS):
                name = write_editor(folder, kind, content)
                alone = _ms_for_a_key(page, bare + name, typed, has_client=False)
                extended = _ms_for_a_key(page, allowed + name, typed, has_client=True)
                name = write_editor(folder, kind, content, server.url, key)
                times.append(
                    (
                        alone,
                        _ms_for_a_key(page, f"{bare}{name}?widget", typed, has_client=True) - alone,
                        extended - alone,
                    )
                )
            rows.append((kind, WORDS // per_paragraph, *map(statistics.median, zip(*times, strict=True))))
        extension.context.close()
    show("Milliseconds for a key", ["editor", "paragraphs", "alone", "the widget adds", "the extension adds"], rows)


if __name__ == "__main__":
    run_parts(__doc__, keys)
