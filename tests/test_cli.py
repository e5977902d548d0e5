import json
import os
import signal
import subprocess
import sys

import pytest
from pytest import approx

import nextword
from tests.running import NEXTWORD, until
from tests.samples import A, english


@pytest.fixture
def run(tmp_path):
    (tmp_path / "a.txt").write_text(A)

    def run_(*arguments, stdin="", ok=True, **variables):
        options = {"cwd": tmp_path, "input": stdin, "capture_output": True, "text": True, "env": os.environ | variables}
        done = subprocess.run([NEXTWORD, *arguments], **options)
        assert (done.returncode == 0) == ok, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout if ok else done.stderr

    return run_


def test_every_command_on_corpus_a(run):
    assert run("tokenize", "-", stdin="Hi there. 我爱咖啡", PYTHONIOENCODING="ascii") == "hi there .\n我 爱 咖啡\n"
    assert run("train", "a.txt", "--order", "2", "-o", "m") == ""
    assert len(run("predict", "m", "i", "-k", "0", "--json")["predictions"]) == 9
    assert run("predict", "m", "i", "-k", "1") == "hate\t0.2194444\n"
    completed = run("complete", "m", "i li", "--json")
    assert (
        completed["phrase"] == "ke dog"
        and completed["suggestions"][0].items() >= {"word": "like", "replace": 2, "insert": "like"}.items()
    )
    figures = {"perplexity": 6.1642, "perplexity_known": 3.4229, "log10": -3.1595, "token_count": 4, "unknown_count": 1}
    assert run("score", "m", "--summary", "--json", stdin="i like tea") == approx(figures, abs=5e-5)
    assert run("score", "m", "a.txt").count("0/4 unknown") == 3
    assert run("evaluate", "m", "a.txt", "--json")["top3"] == 1
    assert run("generate", "m", "i love", "--temperature", "0") == "i love coffee\n"
    assert "= 0.2194444" in run("explain", "m", "i", "like")
    assert "order 2: 10 n-grams" in run("info", "m")
    run("export", "m", "-o", "m.arpa.gz")
    assert run("score", "m.arpa.gz", "--tokens", "word", "--summary", "--json", stdin="I like tea") == approx(
        figures, abs=5e-5
    )


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("train empty.txt -o out", "empty.txt is empty"),
        ("train absent.txt -o out", "absent.txt: No such file"),
        ("train a.txt --order 0 -o out", "order must be a whole number from 1 to 9"),
        ("train a.txt --smoothing best -o out", "smoothing must be one of"),
        ("train a.txt --delta 1 -o out", "delta does not apply"),
        ("train a.txt --kind nnlm --learning-rate 1000 --epochs 50 -o out", "diverged"),
        ("train a.txt -o a.txt", "would be overwritten"),
        ("train empty.txt -o a.txt", "a.txt is not a model"),
        ("train - -o a.txt", "a.txt is not a model"),
        ("train empty.txt --kind mix -o m.arpa", "Only an n-gram model"),
        ("train empty.txt -o m.vec", "no word vectors"),
        ("train a.txt -o nowhere/out", "cannot be written"),
        ("predict a.txt i", "neither a Nextword model nor an ARPA file"),
        ("predict", "Missing argument"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(run, tmp_path, arguments, told):
    (tmp_path / "empty.txt").touch()
    [line] = run(*arguments.split(), ok=False).splitlines()
    assert told in line and sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "empty.txt"]
    assert (tmp_path / "a.txt").read_text() == A


@pytest.mark.parametrize("name", ["m", "m.arpa.gz"])
def test_writing_over_a_model_keeps_its_mode_and_a_link_to_it(run, tmp_path, name):
    run("train", "a.txt", "-o", name)
    (tmp_path / name).chmod(0o600)
    (link := tmp_path / f"link-{name}").symlink_to(name)
    run("train", "a.txt", "--order", "2", "-o", link.name)
    assert link.is_symlink() and link.stat().st_mode & 0o777 == 0o600 and run("info", name, "--json")["order"] == 2


def test_json_lines_on_standard_input_are_read_by_their_column(run):
    run("train", "a.txt", "-o", "m")
    scores = run("score", "m", "--column", "text", "--json", stdin='{"id": 1, "text": "i like dog"}\n' * 2)
    assert [each["text"] for each in scores["sentences"]] == ["i like dog"] * 2


def test_the_same_seed_gives_the_same_model_in_any_process_and_serving_needs_no_torch(run, tmp_path):
    (tmp_path / "b.txt").write_text(english(8000))
    for seed in "12":
        run("train", "b.txt", "--kind", "mix", "--epochs", "1", "-o", seed, PYTHONHASHSEED=seed)
    assert run("score", "1", "a.txt", "--json", PYTHONHASHSEED="3") == run(
        "score", "2", "a.txt", "--json", PYTHONHASHSEED="4"
    )
    assert len(run("neighbours", "1", "the", "-k", "3").splitlines()) == 3
    command = [sys.executable, "-X", "importtime", "-m", "webapp", "predict", tmp_path / "1", "the"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imported and "torch" not in imported and "sqlalchemy" not in imported


def test_ctrl_c_stops_a_neural_run_and_keeps_the_model(run, tmp_path):
    (tmp_path / "b.txt").write_text(english())
    with (tmp_path / "log").open("w") as log:
        command = [NEXTWORD, "train", "b.txt", "--kind", "nnlm", "--epochs", "5000", "-o", "m"]
        training = subprocess.Popen(command, cwd=tmp_path, stderr=log)
    try:
        until(lambda: "Training the network" in (tmp_path / "log").read_text())
        training.send_signal(signal.SIGINT)
        assert training.wait(60) == 0
    finally:
        training.kill()
    assert run("predict", "m", "the", "--json")["predictions"]


@pytest.mark.parametrize(
    ("line", "status", "shown"),
    [
        ("predict <(cat m) 'i love' -k 1", 0, "coffee"),
        ("predict /dev/stdin 'i love' -k 1 < <(gzip < m.arpa)", 0, "coffee"),
        ("predict m i >&-", 0, ""),
        ("train a.txt -o n 2>&- <&- && test -s n", 0, ""),
        ("tokenize - <&-", 1, "standard input is empty"),
        ("predict m i > /dev/full", 1, "No space left"),
        ("score m <(yes 'i like dog' | head -99999) --rows | head -1", 0, "1\t"),
    ],
)
def test_closed_streams_and_pipes(tmp_path, line, status, shown):
    (tmp_path / "a.txt").write_text(A)
    for name in ("m", "m.arpa"):
        nextword.train(A).save(tmp_path / name)
    done = subprocess.run(["bash", "-c", f"{NEXTWORD} {line}"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status and shown in done.stdout + done.stderr and done.stderr.count("\n") == status


def test_numpy_is_not_loaded_before_its_threads_are_set():
    program = "import sys, webapp.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
