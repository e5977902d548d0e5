"""Which requests share caches, counted in the subwords that the transformer reads."""

import pytest

from nextword.models.transformer.llama import Llama
from tests import tiny
from tests.models.transformer.test_scopes import DRAFT, Meter
from tests.running import Server, until
from tests.samples import english
from webapp.web.app import create_app


@pytest.mark.parametrize("mode", [{"public": 1}, {}], ids=["public", "personal"])
def test_each_workspace_and_each_visitor_finds_only_their_own_draft(
    tmp_path, installed, tiny_transformer, monkeypatch, mode
):
    with Server(tmp_path, pretrained=tiny.transformer(), **mode) as server:
        owner, other = server.client(), server.client()
        model = owner.ready(owner.train(owner.add(english(3_000)), base="pretrained"))
        keys = owner.patch(model, json={"widget": True}).json()
        owner.screened(model)
    client = create_app(installed(data=server.data, **mode)).test_client()
    subwords = Meter(monkeypatch, Llama, "forward", lambda batch, _rows: len(batch.subwords))

    def read(text, key=None, address="127.0.0.1", **headers):
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        before = subwords.total
        reply = client.post(
            f"/api/models/{keys['widget_key']}/complete",
            json={"text": text},
            headers=headers,
            environ_base={"REMOTE_ADDR": address},
        )
        assert reply.status_code == 200 and "degraded" not in reply.json
        return subwords.total - before

    url, reader = f"/api/models/{keys['widget_key']}/complete", {"User-Agent": "the first to read the prompt"}
    until(lambda: "degraded" not in client.post(url, json={}, headers=reader).json)
    askers = [{}, {"User-Agent": "another browser"}, {"Origin": "http://shop.localhost"}]
    askers += [{"address": "127.0.0.2"}, {"key": owner.key}, {"key": other.key}] if mode else []
    first = [read(DRAFT, **asker) for asker in askers]
    assert len(set(first)) == 1 and first[0] > 150
    assert all(read(DRAFT + " a", **asker) < first[0] / 2 for asker in askers)
