import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.running import Server
from tests.samples import A

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_does_the_main_job(source, tmp_path):
    """Only Nextword itself is installed afresh; its dependencies are this environment's."""
    copy, target = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "benchmarks"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "git":
        commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.org commit -qm test"
        subprocess.run(commit, shell=True, cwd=copy, check=True)
    else:
        subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, copy], check=True)
    package = f"git+file://{copy}" if source == "git" else next(tmp_path.glob("*.whl"))
    subprocess.run([*pip, "install", "--no-deps", "--no-build-isolation", "--target", target, package], check=True)
    shutil.rmtree(copy)
    stylesheet = target / "webapp/static/app.css"
    stylesheet.write_text(stylesheet.read_text() + "/* installed */")
    with Server(tmp_path / "run", command=[target / "bin/nextword"], PYTHONPATH=target) as server:
        client = server.client()
        model = client.ready(client.train(client.add(A)))
        assert client.ask(model, "predict", "i love")["predictions"][0]["token"] == "coffee"
        assert client.get("/static/app.css").text.endswith("/* installed */")
        assert "语料" in client.get("/", headers={"Accept-Language": "zh"}).text


def test_the_procfile_runs_the_app_from_a_folder_where_it_is_not_installed(tmp_path):
    shutil.copytree(ROOT, slug := tmp_path / "slug", ignore=shutil.ignore_patterns(".*", "tests", "benchmarks"))
    (slug / "static/app.css").write_text("/* the slug's */")
    line = (ROOT / "Procfile").read_text().splitlines()[0].removeprefix("web: ").replace("0.0.0.0", "127.0.0.1")
    server = Server(slug, PATH=f"{Path(sys.executable).parent}:/usr/bin:/bin")
    server.command, server.environment["PORT"] = ["bash", "-c", line], str(server.port)
    with server:
        assert server.client().get("/static/app.css").text == "/* the slug's */"
        server.client().ready(server.client().add(A))


def test_the_lock_has_every_dependency_with_hashes_and_no_cuda():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "requirements.txt").read_text().replace("\\\n", "").splitlines()[2:]
    locked = [Requirement(line.partition("--hash")[0]) for line in lines if "--hash=sha256:" in line]
    assert len(locked) == len(lines) and not [each for each in locked if "nvidia" in each.name]
    for extra, wanted in (("", project["dependencies"]), ("dev", project["optional-dependencies"]["dev"])):
        here = (each for each in locked if not each.marker or each.marker.evaluate({"extra": extra}))
        versions = {each.name: next(iter(each.specifier)).version for each in here}
        assert all(versions[each.name] in each.specifier for each in map(Requirement, wanted))
        assert ("pytest" in versions) == bool(extra)


def test_make_names_a_python_that_does_not_fit_and_follows_a_change_of_torch(tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.txt", "scripts/install"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    python, calls = tmp_path / ".venv/bin/python", tmp_path / "calls"

    def make(script, *arguments):
        python.write_text(f"#!/bin/sh\n{script}")
        python.chmod(0o755)
        calls.write_text("")
        plain = {"PATH": "/usr/bin:/bin"}
        return subprocess.run(["make", "app", *arguments], cwd=tmp_path, env=plain, capture_output=True, text=True)

    old = make('[ "$1" = --version ] && echo Python 3.9.2', f"PYTHON={python}")
    assert old.returncode and "3.11, 3.12 or 3.13" in old.stderr and "is Python 3.9.2" in old.stderr
    recording = f'[ "$1" = -c ] || echo "$@" >> {calls}'
    away = make('case "$*" in *torch.txt*) yes Retrying | head -200; echo "No matching distribution"; exit 1; esac')
    assert away.returncode and "TORCH_INDEX=" in away.stderr and "Retrying" not in away.stdout + away.stderr
    assert not make(recording).returncode and "+cpu" in (tmp_path / ".venv/torch.txt").read_text()
    assert not re.search("pytorch.org|pandas==", (tmp_path / ".venv/wanted.txt").read_text())
    assert not make(recording, "TORCH_INDEX=").returncode
    assert re.search(r"uninstall --yes torch.*install torch==[\d.]+\n", calls.read_text(), re.S)
    assert "torch==" not in (tmp_path / ".venv/wanted.txt").read_text()
    assert not make(recording).returncode and not calls.read_text()
