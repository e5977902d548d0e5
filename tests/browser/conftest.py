from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.sites import program, serving

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="package")
def launched(playwright):
    @cache
    def launch(name):
        path = program(name)
        if name == "firefox":
            return playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        return playwright.chromium.launch(executable_path=path, args=["--disable-quic"])

    return launch


@pytest.fixture
def engine():
    """A module that is for several browsers overrides this."""
    return "chromium"


@pytest.fixture
def open_page(launched, engine, personal):
    """Fails the test on a script error, a breach of the security policy, or a request to another host."""
    contexts, faults = [], []

    def open_(**options):
        contexts.append(launched(engine).new_context(base_url=personal.url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(sent.url))
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def editor(page):
    page.goto("/?model=textbook-bigram")
    return page.locator("#text")


@pytest.fixture
def other_site(tmp_path):
    """Serves `tmp_path` on another origin."""
    with serving(tmp_path) as url:
        yield url
