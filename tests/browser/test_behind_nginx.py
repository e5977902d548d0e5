"""A public host behind nginx with HTTPS, set up as most guides have it: `Host $host`, on a port of its own."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests
from playwright.sync_api import expect

from tests.backends import certificate, nginx
from tests.browser.parts import ghost
from tests.running import Client, Server, free_port, until
from tests.samples import A, english


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Makes clients of it. The proxy adds each client's port to its address, as some do."""
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    public, private = certificate(folder)
    with Server(folder / "app", public=1, proxies=1) as server:
        block = f"""listen 127.0.0.1:{port} ssl; ssl_certificate {public}; ssl_certificate_key {private};
            client_max_body_size 20m;
            location / {{
                proxy_pass {server.url};
                proxy_set_header Host $host;
                proxy_set_header X-Forwarded-Proto $scheme;
                proxy_set_header X-Forwarded-For "$http_x_client:$remote_port";
            }}"""

        def client(address="192.0.2.1", key=None):
            made = Client(f"https://127.0.0.1:{port}", key)
            made.verify, made.headers["X-Client"] = str(public), address
            return made

        def answers():
            with suppress(requests.ConnectionError):
                return client().get("/healthz").ok

        with nginx(folder / "nginx", block):
            until(answers)
            yield client


def test_an_upload_a_cookie_a_link_and_the_widget(host, launched, other_site, tmp_path):
    url = host().url
    with launched("chromium").new_context(base_url=url, ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto("/corpora")
        page.set_input_files("[name=file]", {"name": "a.txt", "mimeType": "text/plain", "buffer": A.encode() * 30_000})
        page.get_by_role("button", name="Read the text").click()
        page.get_by_role("link", name="Train a model").click()
        page.check("[name=purpose][value=textbook]")
        page.get_by_role("button", name="Train").click()
        page.get_by_role("button", name="Switch the widget on").click()
        snippet = page.locator("#sharing code").inner_text()
        page.get_by_role("button", name="Make a link").click()
        expect(page.locator("#sharing code")).to_have_count(2)
        link = page.locator("#sharing code").first.inner_text()
        [cookie] = (each for each in context.cookies() if each["name"] == "nextword")
        assert cookie["secure"] and cookie["httpOnly"] and link.startswith(url) and f'src="{url}/' in snippet
        assert host().get(link.removeprefix(url)).ok
        page.fill("#allow", "i love coffee")
        page.get_by_role("button", name="Add and screen again").click()
        expect(page.locator("#listed-allow")).to_contain_text("i love coffee")
        host(key=cookie["value"]).screened("/api/models/" + re.search(r"models/(\w+)", page.url)[1])
        (tmp_path / "index.html").write_text("<!doctype html>" + snippet)
        page.goto(other_site)
        page.locator("textarea").press_sequentially("i lo")
        expect(ghost(page)).to_have_text("ve coffee")


def test_a_browser_that_names_only_its_origin_may_write_and_another_site_may_not(host):
    client = host()
    statuses = [
        client.post("/workspace/keys", headers={"Origin": each}).status_code
        for each in (client.url, "https://other.example")
    ]
    assert statuses == [200, 403]


def test_a_class_on_one_address_works_together_and_shares_no_quota_with_another(host):
    def student(_):
        client = host("192.0.2.7", host("192.0.2.7").post("/api/keys").json()["key"])
        return client.add(english(2_000)), [client.get("/api/models").status_code for _ in range(3)]

    with ThreadPoolExecutor(20) as pool:
        assert [statuses for _, statuses in pool.map(student, range(20))] == [[200] * 3] * 20
    crowded = host("192.0.2.8")
    until(lambda: crowded.post("/api/keys").status_code == 429, pause=0)
    assert host("192.0.2.9").post("/api/keys").status_code == 201
