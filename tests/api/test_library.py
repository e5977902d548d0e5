import doctest
import inspect
import itertools
import json
import pickle
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import torch
from pytest import approx

import nextword
from nextword.interface.options import options_of
from nextword.models.options import TrainingOptions
from tests.samples import A, english, neural
from webapp.services.models import QUERIES

ROOT = Path(__file__).parent.parent.parent


def test_importing_it_and_predicting_change_nothing_and_load_nothing_heavy(tmp_path):
    neural("mix").save(tmp_path / "m")
    (tmp_path / "a.csv").write_text("text\n" + "i like dog " * 50_000)
    program = f"""
        import csv, gc, os, pathlib, signal, sys, threading, warnings
        import numpy, threadpoolctl, logging
        def host():
            pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
            handlers = signal.getsignal(signal.SIGINT), logging.root.handlers[:], logging.root.level
            return dict(os.environ), pools, handlers, gc.isenabled(), csv.field_size_limit(), threading.active_count()
        before = host()
        import nextword
        nextword.load({str(tmp_path / "m")!r}).predict("We")
        nextword.train(pathlib.Path({str(tmp_path / "a.csv")!r}))
        assert host() == before
        assert not {{"torch", "flask", "sqlalchemy", "webapp"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True)


def test_training_restores_what_it_sets():
    threads, seeds = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(3)
    try:
        with torch.no_grad():
            nextword.train(A, kind="nnlm", epochs=2)
        assert torch.get_num_threads() == 3 and torch.tensor(1e-40) * 1 > 0 and torch.get_rng_state().equal(seeds)
    finally:
        torch.set_num_threads(threads)


def test_texts_files_and_folders_are_sources_and_a_string_is_never_a_name(tmp_path):
    lines = A.splitlines()
    for name, line in zip(("a.txt", "more/b.md", "more/c.txt"), lines, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(line)
    (tmp_path / ".hidden").write_text("not this")
    (tmp_path / "empty.txt").touch()
    ways = [A, lines, iter(lines), tmp_path, [tmp_path / "a.txt", *lines[1:]], nextword.read(A)]
    assert len({nextword.train(way, order=2).predict("i").to_json() for way in ways}) == 1
    assert len(nextword.read(tmp_path).skipped) == 1
    assert "txt" in nextword.train(str(tmp_path / "a.txt")).engine.vocabulary.words


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda: nextword.train(A, smoothing="absolute", discount=3), "bad_option"),
        (lambda: TrainingOptions(smoothing="absolute", discount=3), "bad_option"),
        (lambda: nextword.train(A, oder=2), "bad_option"),
        (lambda: nextword.train(A, order=2.5), "bad_option"),
        (lambda: nextword.train([A, None]), "bad_option"),
        (lambda: nextword.train(A.encode()), "bad_option"),
        (lambda: nextword.train([]), "empty_corpus"),
        (lambda: nextword.train(Path("absent.txt")), "bad_file"),
        (lambda: nextword.load("absent.nextword"), "bad_file"),
        (lambda: nextword.train(A).predict("i", k=-1), "bad_option"),
        (lambda: nextword.train(A).predict(["i"]), "bad_option"),
        (lambda: nextword.train(A).score_rows([], context="all"), "bad_option"),
        (lambda: nextword.train(A).neighbours("i"), "not_available"),
    ],
)
def test_bad_input_raises_a_problem_with_the_apis_code(call, code):
    with pytest.raises(nextword.Problem) as raised:
        call()
    assert pickle.loads(pickle.dumps(raised.value)).code == code


@pytest.mark.parametrize("name", QUERIES)
def test_a_method_has_the_apis_options_and_defaults_and_its_result_shows_as_a_table(name):
    method, defaults = (
        getattr(nextword.train("we must", order=2) if name == "bigrams" else neural("mix"), name),
        {key: spec.default for key, spec in options_of(QUERIES[name].options).items()},
    )
    parameters = inspect.signature(method).parameters
    assert method.__doc__ and {key: each.default for key, each in parameters.items() if key != "monitor"} == defaults
    result = method("we" if name == "neighbours" else "<b> we must")
    assert isinstance(result, QUERIES[name].answer) and all(
        hasattr(result, key) for key in json.loads(result.to_json())
    )
    assert result._repr_html_().startswith("<table>") and "<b>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("tokens", "options"), [("word", {}), ("char", {}), ("space", {}), ("word", {"kind": "mix", "epochs": 1})]
)
@pytest.mark.parametrize("context", ["sentence", "document"])
def test_each_row_has_the_figures_of_its_text_alone(tokens, options, context):
    model = nextword.train(english(8000), tokens=tokens, **options)
    texts = [
        "",
        "We must act. We must, Mr.",
        "Smith said “no”",
        " ",
        "one\ntwo\r\n\nthree\r",
        "a\x1eb 我爱咖啡。",
        "<s>",
        "",
    ]
    for row, text in zip(model.score_rows(texts, context), texts, strict=True):
        alone = model.score(text, context)
        assert (row.token_count, row.unknown_count) == (alone.token_count, alone.unknown_count)
        assert (row.log10, row.perplexity, row.perplexity_known) == approx(
            (alone.log10, alone.perplexity, alone.perplexity_known)
        )
        assert row.bits_per_character == (
            approx(model.evaluate(text, context).bits_per_character) if row.token_count else None
        )


def test_rows_come_lazily_and_are_numbered():
    rows = nextword.train(A).score_rows(itertools.cycle(A.splitlines()))
    assert [row.row for row in itertools.islice(rows, 500)] == list(range(1, 501))


@pytest.mark.parametrize("page", ["python.md", "recipes.md", "tasks.md"])
def test_the_manuals_python_examples_give_what_they_show(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S))
    test = doctest.DocTestParser().get_doctest(examples, {}, page, None, 0)
    assert len(test.examples) > 2 and doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed == 0


def test_nothing_outside_the_models_folder_asks_what_kind_a_model_is():
    probing = re.compile(
        r"""(hasattr|getattr|isinstance)\([\w.]*(engine|predictor\.model)\b|"""
        r"""\.kind [!=]= ["'](?!model|corpus|report|learned)|"""
        r"""["'](ngram|nnlm|mix)["']\s*[!=]=|[!=]=\s*["'](ngram|nnlm|mix)["']"""
    )
    sources = [*ROOT.glob("nextword/**/*.py"), *ROOT.glob("webapp/**/*.py"), *ROOT.glob("templates/**/*.html")]
    assert not [
        path for path in sources if ROOT / "nextword/models" not in path.parents and probing.search(path.read_text())
    ]


@pytest.mark.parametrize("options", [{}, {"kind": "nnlm", "epochs": 1}, {"base": "words"}], ids=str)
def test_a_pickled_model_gives_the_same_answers(options):
    model = nextword.train("i like dog\ni love coffee", never=["dog"], **options)
    other = pickle.loads(pickle.dumps(model))
    assert other.predict("i") == model.predict("i") and other.never == ["dog"] and other.training == model.training


def test_a_missing_text_is_an_empty_row():
    rows = nextword.train("i like dog").score_rows(["i like", None, float("nan"), "dog"])
    assert [row.token_count for row in rows] == [3, 0, 0, 2]
