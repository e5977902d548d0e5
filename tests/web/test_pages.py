"""The pages as a browser without scripts gets them."""

import io

import pytest
import sqlalchemy as sa
from pytest import approx
from selectolax.lexbor import LexborHTMLParser as Page

from nextword.models.ngram.smoothers import SMOOTHERS
from tests.running import id_of
from tests.samples import A, B, english, random_text
from webapp.services import items, submission
from webapp.services.installation import PERSONAL
from webapp.services.uploads import Upload
from webapp.services.workspaces import Caller
from webapp.store import schema
from webapp.web.app import create_app


@pytest.fixture
def client(personal):
    return personal.client()


def arithmetic(node):
    """MathML as a Python expression."""
    parts = [arithmetic(child) for child in node.iter()]
    if node.tag == "mfrac":
        return "(({})/({}))".format(*parts)
    return "".join(parts) if parts else node.text().replace("×", "*").replace("−", "-")


@pytest.fixture(scope="module")
def words(personal):
    return personal.client().add(random_text(0, 400, 60), tokens="space")


@pytest.mark.parametrize("smoothing", SMOOTHERS)
def test_a_calculator_reaches_the_probability_from_the_numbers_on_the_page(client, words, smoothing):
    model = client.ready(client.train(words, smoothing=smoothing))
    for text, token in (("w0 w1", "w0"), ("w0 w1", "w50"), ("w40 w41", "w2"), ("", "w3"), ("w0", "new")):
        page = Page(client.post(f"{model[4:]}/explain", data={"text": text, "token": token}).text)
        value = 1 / client.get(model).json()["vocabulary_size"]
        for step in page.css(".step"):
            known = {name.attributes["data-name"]: float(arithmetic(name.css("math")[1])) for name in step.css("dt")}
            assert known.get("lower", value) == approx(value, rel=1e-5)
            symbols = {arithmetic(name.css("math")[0]): known[name.attributes["data-name"]] for name in step.css("dt")}
            for equation in step.css(".equation"):
                line = "".join(
                    "=" * ("=" in span.text(deep=False)) + arithmetic(span.css_first("math"))
                    for span in equation.css("span")
                )
                name, formula, numbers, result = line.split("=")
                for symbol in sorted(symbols, key=len, reverse=True):
                    formula = formula.replace(symbol, f"{symbols[symbol]:.15f}")
                value = symbols[name] = eval(numbers)
                assert value == approx(float(result), rel=1e-4) == approx(eval(formula), rel=1e-4)
        answer = client.ask(model, "explain", text, token=token)
        assert page.css(".step") and value == approx(answer.get("probability", answer.get("score")), rel=1e-4)


def test_the_whole_journey_needs_no_script(client):
    corpus = client.post("/corpora", files={"file": ("pets.txt", A)}).url
    form = {
        "corpus": id_of(corpus),
        "kind": "ngram",
        "order": "2",
        "budget": "60",
        "architecture": "tuned",
        "delta": "3",
    }
    model = id_of(client.ready("/api/models/" + id_of(client.post("/models", data=form).url)))
    page = Page(client.post("/", data={"model": model, "text": "i like tea\r\ni love "}).text)
    assert (
        page.css_first(".ranking .word").text() == "coffee" and page.css_first("#text").text() == "i like tea\ni love "
    )
    assert page.css_first(".figure").text().split() == ["Perplexity", "6.1642", "25.0%", "unknown"]
    generated = client.post("/", data={"model": model, "text": "i hate", "generate": "1", "temperature": "0"}).text
    assert Page(generated).css_first("#text").text() == "i hate milk"
    asked = client.get(f"/corpora/{id_of(corpus)}/delete").text
    assert "pets · 2-gram" in asked and client.get(f"/models/{model}").ok
    client.post(
        f"/corpora/{id_of(corpus)}/delete", data={"listed": Page(asked).css_first("[name=listed]").attributes["value"]}
    )
    assert client.get(f"/models/{model}").status_code == 404


def test_a_refused_form_keeps_what_was_typed(client):
    reply = client.post("/models", data={"corpus": "hsk", "kind": "mix", "order": "12", "name": "Mine", "hidden": "7"})
    page = Page(reply.text)
    assert reply.status_code == 400 and "“Order” must be" in page.css_first("#problem").text()
    assert [
        page.css_first(field).attributes["value"]
        for field in ("#order", "#name", "#hidden", "#corpus [selected]", "[name=kind][checked]")
    ] == ["12", "Mine", "7", "hsk", "mix"]
    page = Page(client.post("/corpora", data={"text": "\nMy long text", "encoding": "klingon"}).text)
    assert page.css_first("#text").text() == "\nMy long text" and "klingon" in page.css_first("#problem").text()


def test_users_text_stays_text_on_every_page(client):
    attack = "<b>x</b>\"'><img/src=x>%(a)s{{7*7}}"
    corpus = client.add(f"{attack} dog\n" * 5 + english(9000), f"{attack}.txt", tokens="space")
    model = client.ready(client.train(corpus, kind="mix", epochs=1, name=attack))
    report = client.ready(client.accepted(f"{model}/reports", files={"file": (f"{attack}.txt", attack)}))
    form = {"text": attack + " ", "model": [id_of(model), "textbook-bigram"]}
    lesson = client.post("/lessons/distribution", data={"corpus": id_of(corpus), "text": f"{attack} dog"}).url
    replies = [
        client.get(url[4:])
        for url in (
            corpus,
            model,
            report,
            f"{corpus}/delete",
            "/api/models",
            client.ready(f"/api/reports/{id_of(lesson)}"),
        )
    ]
    replies += [client.post(url, data=form) for url in ("/", "/compare")]
    replies += [
        client.post(f"{model[4:]}/{view}", data=data)
        for view, data in (("explain", {"token": attack}), ("vectors", {"word": attack}))
    ]
    replies += [client.post(f"{corpus[4:]}/search", data={"text": attack})]
    for reply in replies:
        page = Page(reply.text)
        assert (
            reply.ok and "<img/src=x>" in page.text() and not page.css("b, img, [style], style, script:not([src])")
        ), reply.url
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert "<" not in client.get(f"{model}/export.vec").headers["Content-Disposition"]


def test_an_imported_model_says_what_it_lacks(client):
    model = client.ready(client.accepted("/api/imports", files={"file": ("b.arpa", B)}))[4:]
    assert "no held-out figure" in client.get(model).text
    explained = client.post(f"{model}/explain", data={"text": "a"}).text
    assert "has no counts" in explained and "has no corpus" in explained
    assert (
        "predicts this text best"
        in client.post("/compare", data={"model": [id_of(model), "textbook-bigram"], "text": "a"}).text
    )


def test_models_with_different_vocabularies_are_not_ranked_together(client):
    corpus = client.add(english())
    for options in ({"order": 1}, {}, {"min_count": 3}, {"smoothing": "stupid-backoff"}):
        client.ready(client.train(corpus, **options, name=str(options)))
    page = Page(client.get(corpus[4:]).text)
    tables = [
        [row.css_first("td").text() for row in table.css("tbody tr")]
        for table in page.css("table")
        if "anked" in table.text()
    ]
    assert tables == [["{'min_count': 3}"], ["{}", "{'order': 1}"], ["{'smoothing': 'stupid-backoff'}"]]
    assert "separate tables" in page.text()


@pytest.mark.parametrize("url", ["/", "/models", "/corpora", "/compare", "/reports", "/api/models"])
def test_a_list_of_1000_models_takes_no_more_queries_than_one_of_10(installed, url):
    home, queries = installed(), []
    corpus = submission.submit(home, Caller(PERSONAL), "read", "c", {}, files=[Upload("a", io.BytesIO(b"a"))])
    submission.submit(home, Caller(PERSONAL), "train", "m", {"kind": "ngram"}, parent=corpus)
    row = home.read(schema.items.select().where(schema.items.c.kind == "model"))[0]._asdict()
    client = create_app(home).test_client()
    sa.event.listen(home.engine, "before_cursor_execute", lambda *_: queries.append(1))
    counts = []
    for size in (10, 1000):
        home.write(
            schema.items.insert().values([{**row, "id": f"m{at}"} for at in range(len(items.select(home)) - 1, size)])
        )
        queries.clear()
        assert client.get(url).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1] > 0


def test_no_page_calls_the_perplexity_of_stupid_backoff_infinite(client):
    model, text = client.ready(client.train(client.add(english()), smoothing="stupid-backoff")), "We like zebras."
    reports = [
        client.accepted(f"{model}/reports", data={"text": text, "measure": each}) for each in ("score", "evaluate")
    ]
    pages = [client.get(client.ready(url)[4:]) for url in (model, *reports)]
    pages += [client.post(url, data={"text": text, "model": [id_of(model)] * 2}) for url in ("/panel", "/compare")]
    for page in pages:
        assert "it has no perplexity" in page.text and "infinite" not in page.text and "∞" not in page.text


def test_every_page_gives_a_mixture_one_figure_by_one_switch_and_a_report_names_it(client):
    model, text = client.ready(client.train(client.add(english(9000)), kind="mix", epochs=1)), "We must act. " * 3
    for chosen, named in (({}, "Each sentence alone"), ({"context": "document"}, "Earlier sentences count")):
        figure, form = f"{client.ask(model, 'score', text, **chosen)['perplexity']:,.2f}", {"text": text, **chosen}
        for url in ("/", "/compare"):
            page = Page(client.post(url, data={**form, "model": [id_of(model)] * 2}).text)
            assert figure in page.text() and page.css_first("#context [selected]").text() == named
        for measure in ("score", "evaluate"):
            report = client.ready(client.accepted(f"{model}/reports", data={**form, "measure": measure}))
            assert all(each in client.get(report[4:]).text for each in (figure, named))
