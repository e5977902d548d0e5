import csv
import io

from pytest import approx
from selectolax.lexbor import LexborHTMLParser as Page

from tests.running import id_of
from tests.samples import A, english


def test_the_api_scores_a_list_of_texts(personal):
    client, model, texts = personal.client(), "/api/models/textbook-bigram", ["i like dog", "", "tea\nmilk"]
    answer = client.post(f"{model}/score", json={"texts": texts}).json()
    assert [(row["row"], row["token_count"]) for row in answer["rows"]] == [(1, 4), (2, 0), (3, 4)]
    whole = client.ask(model, "score", "\n".join(texts), summary=True)
    assert {name: answer[name] for name in whole} == approx(whole)
    assert client.post(f"{model}/score", json={"texts": "i like dog"}).status_code == 400


def test_a_report_of_rows_keeps_the_ids_and_downloads_in_the_order_shown(personal):
    client, table = personal.client(), "ref,text\n=a,i like dog\n<b>,dog dog tea\nc,\nd,i hate dog\n"
    form = {"files": {"file": ("t.csv", table)}, "data": {"measure": "rows", "id": "ref"}}
    report = client.ready(client.accepted("/api/models/textbook-bigram/reports", **form))
    page = Page(client.get(report[4:]).text)
    assert [row.css("td")[1].text() for row in page.css("tbody tr")] == ["<b>", "d", "=a", "c"]
    as_csv, as_json = (client.get(link.attributes["href"]) for link in page.css("a[download]"))
    assert [row["id"] for row in csv.DictReader(io.StringIO(as_csv.content.decode("utf-8-sig")))] == [
        "<b>",
        "d",
        "'=a",
        "c",
    ]
    assert [row["row"] for row in as_json.json()["rows"]] == [2, 4, 1, 3]
    assert [row["row"] for row in client.get(f"{report}/result.json").json()["rows"]] == [1, 2, 3, 4]


def test_training_takes_a_persons_own_validation_test_and_vocabulary(public):
    client, text = public.client(), english(30_000)
    corpus, valid, test = client.add(text[:20_000]), text[20_000:25_000], text[25_000:]
    files = {"valid": ("v.txt", valid), "test": ("t.txt", test)}
    by_form = client.ready(
        client.accepted("/api/models", data={"corpus": id_of(corpus), "smoothing": "add-delta"}, files=files)
    )
    ids = {name: id_of(client.add(content)) for name, (_, content) in files.items()}
    by_ids = client.ready(client.train(corpus, smoothing="add-delta", **ids))
    client.ready(client.accepted(f"{by_form}/train"))
    one, other, usual = map(client.item, (by_form, by_ids, client.ready(client.train(corpus, smoothing="add-delta"))))
    assert one["held_out"] == other["held_out"] and one["orders"] == other["orders"] != usual["orders"]
    assert one["held_out"]["perplexity"] == approx(client.ask(by_form, "score", test)["perplexity"])

    small = client.add(A)
    assert client.ended(client.train(small, vocabulary=id_of(by_form)))["vocabulary_size"] == one["vocabulary_size"]
    listed = client.ready(client.train(small, vocabulary=["i", "like", "Zorblax"]))
    assert client.item(listed)["vocabulary_size"] == 5
    widget = client.patch(listed, json={"widget": True}).json()["widget_key"]
    assert "Zorblax" in str(client.ask(listed, "complete", "Zor")) and "Zorblax" not in str(
        client.ask(f"/api/models/{widget}", "complete", "Zor")
    )
    reply = public.client().post("/api/models", json={"corpus": id_of(small), "test": ids["test"]})
    assert reply.status_code == 404
