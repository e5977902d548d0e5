import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nextword.interface.options import options_of
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.models.transformer import source
from nextword.text.formats import FORMATS
from webapp.cli.commands import cli
from webapp.runtime.settings import Limits, Settings, variable
from webapp.web.app import create_app

ROOT = Path(__file__).parent.parent
REFERENCE = (ROOT / "docs/reference.md").read_text()


def test_every_command_option_and_setting_is_documented():
    for name, command in cli.commands.items():
        assert f"`nextword {name}" in REFERENCE
        for option in (each for each in command.params if each.param_type_name == "option"):
            assert f"`{option.name}`" in REFERENCE or option.opts[-1] in REFERENCE, option.name
    documented = set(re.findall(r"`(NEXTWORD_\w+|DATABASE_URL)`", REFERENCE))
    assert documented == {variable(name) for kind in (Settings, Limits) for name in options_of(kind)} | {source.SETTING}


def test_every_route_is_documented(installed):
    listed = set(re.findall(r"`(/[^`]*)`", REFERENCE))
    pages = listed | {first + second for first in listed for second in listed}
    for rule in create_app(installed()).url_map.iter_rules():
        path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule)
        if rule.endpoint.startswith("api."):
            assert all(f"`{method} {path}`" in REFERENCE for method in rule.methods - {"HEAD", "OPTIONS"}), path
        else:
            assert ("/" + path.rpartition("/")[2] if rule.endpoint.startswith("status.") else path) in pages


def test_every_smoother_and_format_is_documented():
    assert all(f"`{name}`" in (ROOT / "docs/models.md").read_text() for name in SMOOTHERS)
    assert all(
        f"`{suffix}`" in (ROOT / "docs/using.md").read_text()
        for each in FORMATS[1:]
        for suffix in each.suffixes.split()
    )


@pytest.mark.parametrize("name", ["README.md", "README.zh.md"])
def test_the_readmes_examples_print_what_they_show(name, tmp_path):
    [example] = re.findall(r"```console\n(.*?)```", (ROOT / name).read_text(), re.S)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for step in example.split("$ ")[1:]:
        command, _, shown = step.partition("\n")
        done = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
            check=True,
        )
        assert done.stdout.split() == shown.split()


def test_the_api_example_runs(personal):
    [example] = re.findall(r"```python\n(.*?)```", REFERENCE, re.S)
    program = example.replace("http://127.0.0.1:8000", personal.url)
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "ve coffee\n"


def test_every_link_leads_to_a_file():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
