import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.running import id_of, until
from tests.samples import english
from webapp.web.lessons import LESSONS


def test_upload_train_both_kinds_type_and_read(page, personal_traps):
    personal_traps.set("training")
    page.goto("/corpora")
    dropped = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'talk.txt')); return d }",
        english() + "\n\nZebras graze calmly.",
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    page.get_by_role("button", name="Read the text").click()
    expect(page.locator(".preview li")).to_have_count(8)
    corpus = page.url
    for kind in ("ngram", "nnlm"):
        page.goto(corpus)
        page.get_by_role("link", name="Train a model").click()
        page.check("[name=purpose][value=textbook]")
        page.check(f"[name=kind][value={kind}]")
        expect(page.locator("#smoothing")).to_be_visible(visible=kind == "ngram")
        page.get_by_role("button", name="Train").click()
        if kind == "nnlm":
            personal_traps.caught("training")
            expect(page.locator(".legend")).to_contain_text("A trigram, to beat")
            expect(page.locator(".samples dd").first).to_contain_text("%")
            with page.expect_response(re.compile("/finish$")) as reply:
                page.get_by_role("button", name="Stop and keep").click()
            assert reply.value.status < 400
            personal_traps.release()
        expect(page.locator(".facts dd").first).to_have_text(re.compile(r"\d+\.\d\d"))
        page.get_by_role("link", name="Open in the playground").click()
        page.fill("#text", "Zebras graze ")
        expect(page.locator(".figure strong")).to_have_text(re.compile(r"\d"))
        expect(page.locator(".ranking li")).to_have_count(10)
        assert kind == "nnlm" or page.locator(".ranking .word").first.inner_text() == "calmly"
    page.locator(".ranking button").first.click()
    expect(page.locator("#influence tbody td:first-child")).to_have_text(["graze", "zebras", "<s>"])


def test_a_file_dropped_on_the_playground_is_ready_to_type_with_and_grey_text_follows_the_slider(page):
    page.goto("/")
    letter = "Dear Zebedee, the otters are well.\n\nThe otters eat sardines.\n\nThe otters sleep."
    page.set_input_files(
        "#own-text input[type=file]", {"name": "otters.txt", "mimeType": "text/plain", "buffer": letter.encode()}
    )
    expect(page.locator("#model option:checked")).to_have_text("otters · autocomplete")
    expect(page.locator(".ranking li")).to_have_count(10)
    page.fill("#text", "Dear Zeb")
    expect(page.locator("#suggestions [role=option]").first).to_have_text("Zebedee")
    for confidence, shown in (("0.2", "day"), ("1", "")):
        page.fill("#confidence", confidence)
        with page.expect_response(
            lambda reply, confidence=confidence: (
                f'"{confidence} and' in (reply.request.post_data or "") and "complete" in reply.url
            )
        ) as reply:
            page.fill("#text", f"{confidence} and see you on Wednes")
        assert reply.value.json()["phrase"] == shown


def test_a_dropped_folder_is_read_file_by_file_and_what_cannot_be_is_named(page, tmp_path):
    (inner := tmp_path / "letters" / "2026").mkdir(parents=True)
    files = {"a.txt": "Dear Ann.", "2026/b.md": "# Dear Bo", "2026/c.tex": "\\documentclass", ".hidden": "Secret."}
    for name, text in files.items():
        (inner.parent / name).write_text(text)
    page.goto("/corpora")
    box, mouse = page.locator(".drop").bounding_box(), page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(inner.parent)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": box["x"] + 9, "y": box["y"] + 9, "data": dragged})
    page.wait_for_function("() => document.querySelector('[name=file]').files.length === 3")
    page.get_by_role("button", name="Read the text").click()
    expect(page.locator(".preview li")).to_have_text(["dearbo", "dearann."])
    expect(page.locator("p.problem")).to_contain_text("c.tex is in a format that is not read: LaTeX")


def test_a_refused_upload_keeps_the_chosen_file(page):
    page.goto("/corpora")
    page.set_input_files("[name=file]", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"i like dog"})
    page.click("summary")
    page.fill("#encoding", "klingon")
    page.get_by_role("button", name="Read the text").click()
    expect(page.locator("#problem")).to_contain_text("not a known encoding")
    page.fill("#encoding", "")
    page.get_by_role("button", name="Read the text").click()
    expect(page.locator(".preview")).to_have_text("ilikedog")


def test_a_long_text_becomes_a_table_with_the_most_surprising_first(page):
    page.goto("/reports?model=textbook-bigram")
    page.fill("#text", "i like dog\n" * 50 + "milk hate i")
    page.get_by_role("button", name="Score the text").click()
    first = page.locator(".scores tbody tr").first
    expect(first).to_contain_text("16.04")
    page.get_by_role("link", name="Perplexity").click()
    expect(first).to_contain_text("2.2303")


def test_a_comparison_and_a_sweep(page, personal):
    page.goto("/corpora/hsk")
    page.get_by_role("button", name="Sweep orders and smoothers").click()
    expect(page.get_by_role("button", name="Keep as a model")).to_have_count(55)
    for link, start in (("Download SVG", b"<?xml"), ("Download CSV", "\ufeff".encode())):
        with page.expect_download() as download:
            page.get_by_role("link", name=link).first.click()
        content = download.value.path().read_bytes()
        assert content.startswith(start) and b"Witten-Bell" in content
    figures = [
        float(each.replace(",", ""))
        for each in page.locator(".sweep td:nth-child(2)").all_inner_texts()
        if each not in "—∞"
    ]
    assert figures == sorted(figures)
    expect(page.locator("#winner")).to_contain_text(f"({figures[0]:.2f})")
    row = page.locator("tr:has(button)", has_text="Witten-Bell").nth(1)
    perplexity = row.locator("td").nth(2).inner_text()
    row.get_by_role("button").click()
    expect(page.locator(".facts dd").nth(1)).to_have_text(perplexity)
    page.goto(f"/compare?model=hsk-trigram&model={id_of(page.url)}")
    page.fill("#text", "我很喜欢学习。你呢？")
    expect(page.locator("#sentences li")).to_have_text([re.compile("^我很喜欢学习。"), re.compile("^你呢？")])
    expect(page.locator("#comparison .context")).to_have_text(["At the start of a sentence"] * 2)


def test_compare_opens_with_an_example_and_a_winner(page):
    page.goto("/compare")
    expect(page.locator("#verdict h2")).to_contain_text("predicts this text best")
    figures = list(map(float, page.locator("#verdict td.strong").all_inner_texts()))
    assert figures[1:] and figures == sorted(figures) and page.locator("#gains tbody tr").count()


def test_a_double_click_trains_once_and_a_name_being_typed_outlasts_the_training(page, personal, personal_traps):
    client = personal.client()
    corpus = client.ready(client.add(english(20_000)))
    page.goto(f"/models/new?corpus={id_of(corpus)}&purpose=textbook")
    page.check("[name=kind][value=nnlm]")
    personal_traps.set("training")
    posts = []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url))
    page.evaluate(
        "() => { const b = document.querySelector('main .primary'); b.click(); setTimeout(() => b.click(), 5) }"
    )
    page.get_by_label("Name").fill("My netw")
    assert len(posts) == 1
    personal_traps.caught("training")
    until(lambda: client.post(f"/api/models/{id_of(page.url)}/finish").ok)
    personal_traps.release()
    expect(page.get_by_role("link", name="Open in the playground")).to_be_visible()
    page.keyboard.type("ork")
    expect(page.get_by_label("Name")).to_have_value("My network")


def test_homework_is_checked_from_pasted_text_in_chinese(open_page):
    page = open_page(locale="zh-CN")
    page.goto("/corpora")
    page.fill("#text", "<s> I am Sam </s>\n<s> Sam I am </s>")
    page.get_by_role("button", name="读取文本").click()
    page.get_by_role("link", name="训练模型").click()
    page.check("[name=purpose][value=textbook]")
    page.fill("#order", "２")
    page.select_option("#smoothing", "jelinek-mercer")
    page.click("summary")
    page.fill("#flat_lambdas", "0.9，0.6")
    page.locator("main .primary").click()
    expect(page.locator("#problem")).to_contain_text("“平铺式 λ”必须是 2 个")
    page.fill("#flat_lambdas", "０．４，０．６")
    page.locator("main .primary").click()
    page.fill("#bigrams [name=text]", "I，am")
    assert not re.search("[a-z]{3}", page.locator("h1").inner_text().replace("Jelinek-Mercer", ""))
    page.locator("#bigrams button").click()
    expect(page.locator("#tables tbody").nth(1).locator("tr").first.locator("td")).to_have_text(
        ["i", "0.1", "0.7", "2"]
    )
    with page.expect_download() as download:
        page.locator("#tables a").first.click()
    assert '"i",0,2,2' in download.value.path().read_text()


EXPECTED = {
    "distribution": "together have 1.0000",
    "counting": "What followed “like”",
    "sparsity": "zero numerator",
    "smoothing": "Add-one",
    "perplexity": "so the perplexity is 2 to that power: 6.92",
    "generation": "Nothing was written at order 2, 3, 4, 5",
    "window": re.compile(r"4-gram\s*books.*Tuned network\s*exams.*Tuned network\s*books", re.S),
    "vectors": "P(dog)",
    "contest": re.compile("Trigram.*NNLM.*LSTM.*Fewest bits", re.S),
    "errors": "Wrong words in 100",
}


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_runs_its_experiment(page, name):
    page.goto(f"/lessons/{name}?corpus=textbook")
    expect(page.locator(".outcome")).to_be_visible()
    if LESSONS[name].on_corpus:
        page.fill("#text", "i like tea")
        page.get_by_role("button", name="Run").click()
    expect(page.locator(".outcome")).to_contain_text(EXPECTED[name])
    assert name == "window" or page.locator("math").first.bounding_box()["height"] > 10
    assert "\\" not in "".join(page.locator("math").all_text_contents())


def test_a_lesson_keeps_its_input_on_going_back_and_passes_its_corpus_on(page):
    page.goto("/lessons/counting")
    page.select_option("#corpus", "textbook")
    page.fill("#text", "i hate milk")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".outcome")).to_contain_text("What followed “hate”")
    page.get_by_role("link", name="Sparsity").click()
    expect(page.locator("#corpus")).to_have_value("textbook")
    page.go_back()
    expect(page.locator(".outcome")).to_contain_text("What followed “hate”")
    expect(page.locator("#text")).to_have_value("i hate milk")


def test_a_second_tab_leaves_the_first_tabs_run_alone(personal):
    client = personal.client()
    runs = [client.post("/lessons/counting", data={"corpus": "hsk"}, allow_redirects=False) for _ in range(2)]
    assert [client.ended("/api" + run.headers["Location"])["state"] for run in runs] == ["ready"] * 2


@pytest.mark.parametrize(("locale", "width", "scheme"), [("en-GB", 1200, "light"), ("zh-CN", 320, "dark")])
def test_pages_fit_the_screen_and_have_no_serious_axe_finding(open_page, locale, width, scheme):
    page = open_page(locale=locale, viewport={"width": width, "height": 800}, color_scheme=scheme)

    def check():
        violations = Axe().run(page).response["violations"]
        serious = [
            (each["id"], each["nodes"][0]["html"]) for each in violations if each["impact"] in ("serious", "critical")
        ]
        assert not serious and page.evaluate("document.documentElement.scrollWidth") <= width, page.url

    for (
        url
    ) in "corpora corpora/hsk models models/new models/hsk-trigram reports compare lessons workspace docs".split():
        page.goto(f"/{url}")
        check()
    page.goto("/")
    expect(page.locator("#model")).to_have_value("chinese-general" if locale == "zh-CN" else "english-general")
    page.fill("#text", "Zebras of the 我们 must. We must ")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".sentence")).to_have_count(2)
    check()
    page.locator(".ranking button").first.click()
    expect(page.locator("[data-part=words]")).to_be_visible()
    check()


def test_the_language_switch(page):
    page.goto("/lessons")
    page.get_by_role("button", name="中文").click()
    expect(page.locator("main")).to_contain_text("困惑度")
    page.goto("/models/none")
    expect(page.locator(".problem")).to_contain_text("模型")
