import re
from contextlib import suppress

import pytest
import requests

from tests.backends import nginx
from tests.running import Client, Server, free_port, id_of, until
from tests.samples import A, english
from webapp.web.app import create_app

SECRET = "quokkazz"
QUERIES = {
    f"api.{name}"
    for name in (
        "predict",
        "complete",
        "score",
        "evaluate",
        "generate",
        "explain",
        "neighbours",
        "bigrams",
        "correct",
        "pinyin",
    )
}
FOR_GUESTS = QUERIES | {
    "api.show_model",
    "api.measure",
    "models.show",
    "models.explain",
    "models.vectors",
    "models.bigrams",
    "models.waiting",
}


@pytest.fixture(scope="module")
def owned(public):
    """A model with a link and a widget. Its corpus's name and its file's name are secret, as are its sentences."""
    owner = public.client()
    corpus = owner.add(english(8000), f"{SECRET}.txt")
    model = owner.ready(owner.train(corpus, kind="mix", epochs=1, name="Shared"))
    report = owner.ready(owner.accepted(f"{model}/reports", data={"text": SECRET}))
    keys = owner.patch(model, json={"link": True, "widget": True, "typing": True}).json()
    owner.screened(model)
    return owner, {"corpus": corpus, "model": model, "report": report}, keys


@pytest.mark.parametrize("caller", ["another workspace", "nobody", "share_key", "widget_key", "typing_key"])
def test_no_route_reads_changes_or_lists_what_is_private(public, owned, installed, caller):
    """Walks the URL map, so a new route is covered, and is closed until it is added to FOR_GUESTS."""
    owner, urls, keys = owned
    before = [owner.get(url).json() for url in urls.values()]
    ids = {kind: keys.get(caller) or id_of(url) for kind, url in urls.items()}
    private = [
        SECRET,
        *(id_of(url) for url in urls.values() if caller in keys),
        *(keys[key] for key in {"share_key", "widget_key", "typing_key"} - {caller}),
    ]
    private += [
        sample["text"] for sample in re.finditer(r"<dt>(?P<text>[^<]+) …</dt>", owner.get(urls["model"][4:]).text)
    ]
    assert len(private) > 3
    by_key = {"share_key": FOR_GUESTS, "widget_key": {"api.complete"}, "typing_key": {"api.complete", "api.learn"}}
    allowed, reached = by_key.get(caller, set()), set()
    for rule in create_app(installed()).url_map.iter_rules():
        values = {**ids, "suffix": "nextword", "name": "counting", "text": "file-0-0", "filename": "app.css"}
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda match: values[match[1]], rule.rule)  # noqa: B023
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            client = Client(public.url) if caller == "nobody" else public.client()
            fields = (
                {"text": "we"}
                if rule.arguments
                else {"text": "we", "corpus": ids["corpus"], "model": [ids["model"]] * 2, "sure": 1}
            )
            as_json = path.startswith("/api") and not path.endswith(("reports", "corpora", "imports"))
            body = {"params": fields} if method == "GET" else {"json" if as_json else "data": fields}
            if rule.endpoint == "api.train":
                body = {"json": {"corpus": ids["corpus"]}}
            reply = client.request(method, path, **body)
            assert reply.status_code < 500 and not [each for each in private if each in reply.text], (method, path)
            assert 'class="matches"' not in reply.text
            if rule.arguments & urls.keys() and reply.status_code != 404:
                reached.add(rule.endpoint)
            if rule.endpoint in ("api.train", "models.train", "lessons.run") or (
                caller != "share_key" and rule.endpoint in ("playground.panel", "compare.run", "reports.measure")
            ):
                assert reply.status_code in (401, 404) or "Choose" in reply.text, path
    assert reached == allowed
    assert [owner.get(url).json() for url in urls.values()] == before


def test_download_needs_the_owners_leave_and_a_revoked_link_stays_dead(public):
    owner, guest = public.client(), Client(public.url)
    model = owner.ready(owner.train(owner.add(A)))
    link = "/api/models/" + owner.patch(model, json={"link": True}).json()["share_key"]
    assert guest.get(f"{link}/export.arpa").status_code == 404
    owner.patch(model, json={"download": True})
    assert "\n\\data\\\n" in guest.get(f"{link}/export.arpa").text
    owner.patch(model, json={"link": False})
    assert not owner.patch(model, json={"link": True}).json()["downloadable"]
    assert guest.get(link).status_code == 404


def test_a_browser_gets_a_workspace_when_it_first_stores_and_can_carry_it_away(public):
    first, second = Client(public.url), Client(public.url)
    assert not first.get("/corpora").cookies and first.post("/api/corpora", data={"text": A}).status_code == 401
    made = first.post("/corpora", data={"text": A, "name": "Mine"}, allow_redirects=False)
    assert re.search("HttpOnly.*SameSite=Lax", made.headers["Set-Cookie"])
    key = re.search(r"nw_[\w-]+", first.post("/workspace/keys").text)[0]
    assert "Mine" not in second.get("/corpora").text
    second.post("/workspace/open", data={"key": key})
    assert "Mine" in second.get("/corpora").text
    assert not any(key.encode() in path.read_bytes() for path in public.data.glob("nextword.db*"))
    first.post("/workspace/revoke")
    assert "Mine" not in second.get("/corpora").text and Client(public.url, key).get("/api/corpora").status_code == 401


def test_revoking_leaves_only_this_browser_though_another_was_opened_with_the_same_key(public):
    script, browsers = public.client(), [Client(public.url), Client(public.url)]
    script.add(A, "Mine.txt")
    for browser in browsers:
        browser.post("/workspace/open", data={"key": script.key})
    assert "/workspace/revoke" in browsers[0].get("/workspace").text
    browsers[0].post("/workspace/revoke")
    assert ["Mine" in each.get("/corpora").text for each in (*browsers, script)] == [True, False, False]


def test_deleting_everything_in_a_browser_whose_key_was_revoked_says_that_nothing_was_deleted(public):
    script, browsers = public.client(), [Client(public.url), Client(public.url)]
    script.add(A, "Mine.txt")
    for browser in browsers:
        browser.post("/workspace/open", data={"key": script.key})
    browsers[0].post("/workspace/revoke")
    said = browsers[1].post("/workspace/erase", data={"sure": 1}).text
    assert "This browser has no workspace" in said and "was revoked" in said and "Everything of yours" not in said
    assert "Mine" in browsers[0].get("/corpora").text
    assert "Everything of yours was deleted" in browsers[0].post("/workspace/erase", data={"sure": 1}).text


def test_deleting_everything_leaves_the_text_in_no_file_and_it_never_reaches_the_log(tmp_path):
    with Server(tmp_path, public=1, web_processes=1) as server:
        client = server.client()

        def traces():
            files = [path for path in tmp_path.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]
            return files + [
                m.path for each in server.family("web.server") for m in each.memory_maps() if "blobs" in m.path
            ]

        model = client.ready(client.train(client.add(f"{A} the {SECRET}", f"{SECRET}.txt")))
        client.ready(client.accepted(f"{model}/reports", data={"text": SECRET}))
        client.ended(client.add(b"", f"{SECRET}.pdf"))
        client.ask(model, "complete", SECRET)
        client.post(f"{model}/predict", json={"k": SECRET})
        assert len(traces()) >= 5
        client.post("/workspace/erase", data={"sure": 1})
        until(lambda: not traces(), 15, 0.5)
        assert client.get("/api/models").status_code == 401


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
@pytest.mark.parametrize("mode", ["personal", "public"])
def test_another_sites_page_cannot_write(request, mode, headers):
    client = request.getfixturevalue(mode).client()
    assert client.post("/api/corpora", data={"text": A}, headers=headers).status_code == 403
    assert client.post("/api/corpora", data={"text": A}, headers={"Origin": client.url}).status_code == 202


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Referer": "https://words.example/"},
        {"Origin": "https://words.example"},
    ],
)
def test_personal_mode_answers_only_localhost_without_a_proxy(personal, headers):
    for url in ("/api/corpora", "/corpora"):
        reply = personal.client().get(url, headers=headers)
        assert reply.status_code == 403 and "State of the Union" not in reply.text


def test_personal_mode_refuses_a_bare_nginx_proxy_but_not_a_link_from_another_site(personal, tmp_path):
    port = free_port()

    def through():
        with suppress(requests.ConnectionError):
            return Client(f"http://127.0.0.1:{port}").get("/api/corpora").status_code

    with nginx(tmp_path, f"listen 127.0.0.1:{port}; location / {{ proxy_pass {personal.url}; }}"):
        assert until(through) == 403
    assert personal.client().get("/", headers={"Referer": "https://blog.example/", "Sec-Fetch-Site": "cross-site"}).ok


def test_an_outside_address_turns_public_mode_on_and_hides_personal_work(tmp_path):
    with Server(tmp_path) as server:
        corpus = server.client().add(A)
    with Server(tmp_path, "--host", "0.0.0.0", "--no-worker", public=0) as server:
        assert requests.get(server.url + corpus, timeout=20).status_code == 404
        assert Client(server.url).get("/api/corpora").json() == {"items": []}


def test_limits_are_stated_and_bite(installed):
    app = create_app(
        installed(
            public=1,
            upload_mb=1,
            query_characters=50,
            training_seconds=9,
            requests_per_minute=40,
            workspaces_per_address=3,
            proxies=1,
        )
    )

    def visitor(address):
        client = app.test_client()
        client.environ_base = {"HTTP_X_FORWARDED_FOR": f"203.0.113.9, {address}", "HTTP_X_FORWARDED_PROTO": "https"}
        assert "Secure" in client.post("/workspace/keys").headers["Set-Cookie"]
        return client

    client = visitor("192.0.2.1")
    assert "Up to 1 MB" in client.get("/corpora").text and "30 days" in client.get("/").text
    assert "1 MB" in client.post("/api/corpora", data={"text": "a" * 10**6}).json["error"]["message"]
    corpus = client.post("/api/corpora", data={"text": A}).json["id"]
    assert (
        "9 seconds"
        in client.post("/api/models", json={"corpus": corpus, "kind": "mix", "seconds": 10}).json["error"]["message"]
    )

    def allowed(client):
        return sum(client.get("/api/models").status_code == 200 for _ in range(100))

    assert [allowed(visitor("192.0.2.2")) for _ in range(2)] == [40, 40]
    assert allowed(visitor("192.0.2.2")) == 10 and allowed(visitor("192.0.2.3")) == 40


@pytest.mark.parametrize(
    "pieces", [[b"text=", *[b"word+" * 200_000] * 21], [b"text=a", b"&a" * 2000]], ids=["size", "fields"]
)
def test_a_chunked_form_past_a_limit_is_refused_and_not_cut(public, pieces):
    client = public.client()
    with suppress(requests.ConnectionError):  # the refusal may come before all is sent
        reply = client.post(
            "/api/corpora", data=iter(pieces), headers={"Content-Type": "application/x-www-form-urlencoded"}
        )
        assert reply.status_code == 413
    assert public.client(client.key).get("/api/corpora").json() == {"items": []}
