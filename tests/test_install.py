import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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
