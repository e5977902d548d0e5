"""Adding text to a corpus, and what goes out of date by it."""

import re

from tests.running import id_of, until
from tests.samples import A, english

CHAT = "5/3/24, 15:10 - Per: Where is the walrus?\n5/3/24, 15:11 - Quist, Ada: Feeding the quokka.\n"


def add_text(client, corpus, name, content, **fields):
    return client.ended(client.accepted(f"{corpus}/text", files={"file": (name, content)}, data=fields))


def knows(client, model, word):
    return client.ask(client.ready(model), "score", word)["unknown_count"] == 0


def test_pasted_text_joins_a_corpus_that_has_a_column_and_an_encoding(personal):
    client = personal.client()
    corpus = client.ready(client.add("id,text\n1,你好世界\n".encode("gbk"), "a.csv", column="text", encoding="gbk"))
    assert "error" not in client.ended(client.accepted(f"{corpus}/text", data={"text": "Café, anyone?"}))
    assert client.ask(corpus, "search", "café")["count"] == 1


def test_refused_text_trains_nothing_again(personal):
    client = personal.client()
    corpus = client.add(english(30_000))
    model = client.ready(client.train(corpus))
    report = client.ready(client.accepted(f"{model}/reports", data={"text": "we"}))
    assert add_text(client, corpus, "a.pdf", "%PDF-1.7", train="true")["error"]["code"] == "damaged"
    assert client.item(model)["state"] == "ready" and not client.item(report)["outdated"]

    sweep = client.ready(client.accepted(f"{corpus}/sweeps", json={"over": "delta"}))
    assert not client.item(sweep)["outdated"]
    add_text(client, corpus, "a.txt", "A quokka.", train="true")
    assert knows(client, model, "quokka")
    for each in (report, sweep):
        assert client.item(each)["outdated"] and "has changed since" in client.get(each[4:]).text


def test_text_that_is_added_during_the_first_training_reaches_the_model(personal):
    client = personal.client()
    corpus = client.ready(client.add(A))
    model = client.train(corpus, kind="nnlm", seconds=2)
    until(lambda: client.item(model)["state"] == "running")
    add_text(client, corpus, "a.txt", "A quokka.", train="true")
    assert knows(client, model, "quokka")


def test_added_files_wait_for_the_answer_to_which_is_you(personal):
    client = personal.client()
    corpus = client.add(A)
    model = client.ready(client.train(corpus))
    assert (
        add_text(client, corpus, "chat.txt", CHAT, train="true", ask_sender="true")["error"]["code"] == "which_sender"
    )
    assert not knows(client, model, "quokka")
    assert "Tick at least one" in client.post(f"{corpus[4:]}/senders").text
    client.post(f"{corpus[4:]}/senders", data={"sender": "Quist, Ada"})
    assert knows(client, model, "quokka") and not knows(client, model, "walrus")


def test_a_report_of_rows_names_its_column(personal):
    client = personal.client()
    files = {"file": ("a.csv", "id,remark\n1,i like the dog.\n2,i love hot coffee.\n")}
    report = client.ready(client.accepted("/api/models/textbook-bigram/reports", files=files, data={"rows": "true"}))
    assert client.item(report)["columns"] == ["remark"] and "column “remark”" in client.get(report[4:]).text


def test_the_arpa_form_of_a_mixture_says_how_far_it_is_from_the_model(personal):
    client = personal.client()
    base = client.ready(client.train(client.add(english(6000)[::-1])))
    model = client.ready(client.train(client.add(english(6000)), base=id_of(base)))
    gap = f"{client.item(model)['base']['arpa_gap']:+.1%}"
    assert gap in client.get(f"{model}/export.arpa").text.partition("\\data\\")[0]
    assert re.search(f"differs by {re.escape(gap)}", client.get(model[4:]).text)
