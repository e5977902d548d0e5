"""What the browser client adds to a key, in a document of 5,000 words."""

import time
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.corpora import text_of
from benchmarks.harness import WORK, run_parts, show
from benchmarks.serving import fresh_server
from tests.browser.extension import Extension, ghost_of
from tests.browser.sites import enter, serving, write_editor

WORDS = 5_000
KEYS = 30
WARM_UP = 20  # keys
PAUSE = 0.08  # seconds between keys: a fast typist, and time for each reply to be drawn
ROUNDS = 3


def _document(kind: str, words: list[str], per_paragraph: int) -> str:
    paragraphs = [words[at : at + per_paragraph] for at in range(0, WORDS, per_paragraph)]
    if kind == "textarea":
        return "\n".join(map(" ".join, paragraphs))
    return "".join(f"<p><strong>{escape(first)}</strong> {escape(' '.join(rest))}</p>" for first, *rest in paragraphs)


def _traced(page: Page, typed: str) -> list[dict[str, Any]]:
    """What the page's main thread did meanwhile, in order."""
    debugger, events, ended = page.context.new_cdp_session(page), [], []
    debugger.on("Tracing.dataCollected", lambda some: events.extend(some["value"]))
    debugger.on("Tracing.tracingComplete", lambda _: ended.append(True))
    debugger.send("Tracing.start", {"categories": "-*,devtools.timeline,toplevel"})
    for key in typed:
        page.keyboard.type(key)
        time.sleep(PAUSE)
    debugger.send("Tracing.end")
    while not ended:
        page.wait_for_timeout(20)
    thread = next((each["pid"], each["tid"]) for each in events if _is_key(each))
    return sorted((each for each in events if (each["pid"], each["tid"]) == thread), key=lambda each: each["ts"])


def _is_key(event: dict[str, Any]) -> bool:
    return event["name"] == "EventDispatch" and event["args"]["data"]["type"] == "keydown"


def _ms_for_a_key(page: Page, url: str, typed: str, *, has_client: bool) -> np.ndarray:
    """Processor time of the main thread: until the key's letter is painted, and in all, with the reply."""
    page.goto(url)
    enter(page)
    shown, has_offered = ghost_of(page), False
    for key in typed[:WARM_UP]:
        page.keyboard.type(key)
        time.sleep(PAUSE)
        has_offered |= bool(shown())
    assert has_offered == has_client

    events = _traced(page, typed[WARM_UP:])
    tasks = [each for each in events if each["name"] == "ThreadControllerImpl::RunTask" and "tdur" in each]
    paints = [each["ts"] for each in events if each["name"] == "Paint"]
    until_painted = 0
    for pressed in (each["ts"] for each in events if _is_key(each)):
        painted = next(at for at in paints if at > pressed)
        until_painted += sum(
            each["tdur"] for each in tasks if each["ts"] + each["dur"] > pressed and each["ts"] < painted
        )
    return np.array([until_painted, sum(each["tdur"] for each in tasks)]) / KEYS / 1000


def keys(data: Path) -> None:
    words = text_of(data / "books/great-expectations.txt").split()[2_000:]
    typed = " " + " ".join(words[WORDS : WORDS + 100]).encode("ascii", "ignore").decode()[: KEYS + WARM_UP - 1]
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
            rows.append((kind, WORDS // per_paragraph, *np.median(times, axis=0).T.ravel().tolist()))
        extension.context.close()
    head = [
        "editor",
        "paragraphs",
        "until painted: alone",
        "widget",
        "extension",
        "in all: alone",
        "widget",
        "extension",
    ]
    show("Milliseconds for a key, and what each client adds", head, rows)


if __name__ == "__main__":
    run_parts(__doc__, keys)
