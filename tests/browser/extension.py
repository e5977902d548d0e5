"""The extension as the server gives it, loaded in Chromium."""

import io
import zipfile

from playwright.sync_api import Error, expect

from tests.browser.sites import program
from tests.running import until


class Extension:
    def __init__(self, playwright, server, folder, **options):
        zipfile.ZipFile(io.BytesIO(server.client().get("/extension.zip").content)).extractall(folder / "extension")
        self.context = playwright.chromium.launch_persistent_context(
            folder / "profile",
            executable_path=program("chromium"),
            args=["--disable-quic", f"--load-extension={folder / 'extension'}"],
            ignore_default_args=["--disable-extensions"],
            **options,
        )
        self.settings = until(self._settings_page)  # which opens by itself
        self.id = self.settings.evaluate("chrome.runtime.id")

    def _settings_page(self):
        self.context.cookies()  # lets Playwright take in new pages
        return next((page for page in self.context.pages if page.url.endswith("options.html")), None)

    def connect(self, address, key):
        self.settings.get_by_label("Your server’s address").fill(address)
        self.settings.get_by_label("Typing key").fill(key)
        self.settings.get_by_role("button", name="Connect").click()
        return self.settings.get_by_role("status")

    def switch_on(self, site):
        """No script can answer the browser's own question. So the site is first allowed on the browser's page."""
        browsers = self.context.new_page()
        browsers.goto("chrome://extensions")
        browsers.evaluate("(given) => chrome.developerPrivate.addHostPermission(...given)", [self.id, site + "*"])
        browsers.close()
        self.settings.get_by_label("Or give a site’s address").fill(site)
        self.settings.get_by_role("button", name="Switch on").click()
        expect(self.switch(site, "on")).to_be_checked()
        registered = (
            "async () => (await chrome.scripting.getRegisteredContentScripts()).flatMap((each) => each.matches)"
        )
        until(lambda: site + "*" in self.settings.evaluate(registered))

    def switch(self, site, name):
        return self.settings.get_by_role("group", name=site.rstrip("/"), exact=True).locator(f"[name={name}]")

    def icon(self):
        return self.settings.evaluate("Promise.all([chrome.action.getBadgeText({}), chrome.action.getTitle({})])")


def _marked(debugger, mark):
    """The nodes that have an attribute of that value. Only a debugger sees into a closed shadow root."""

    def within(node):
        yield from [node] if mark in node.get("attributes", ()) else []
        for inner in node.get("children", []) + node.get("shadowRoots", []):
            yield from within(inner)

    return list(within(debugger.send("DOM.getDocument", {"depth": -1, "pierce": True})["root"]))


def _text_of(node):
    return node["children"][0]["children"][0]["nodeValue"]


def listed_in(page):
    debugger = page.context.new_cdp_session(page)
    options = _marked(debugger, "option")
    debugger.detach()
    return list(map(_text_of, options))


def ghost_of(page):
    """A function that gives the ghost text and the left middle of its box."""

    def shown():
        debugger = page.context.new_cdp_session(page)
        try:
            for ghost in _marked(debugger, "nextword-ghost"):
                for left, top, *_, bottom in debugger.send("DOM.getContentQuads", {"nodeId": ghost["nodeId"]})["quads"]:
                    return _text_of(ghost), left, (top + bottom) / 2
        except Error:  # it has just gone
            return None
        finally:
            debugger.detach()

    return shown
