"""The manual's examples, run as they are printed."""

import os
import re
import shutil
import subprocess

import pytest

from experiments.report.pages import pages
from tests.commands import ROOT


def blocks(language, page="README.md"):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def shell(script):
        command, env = (
            ["bash", "-euo", "pipefail", "-c", script],
            {**os.environ, "PYTHONPATH": ROOT},
        )
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=env, check=False)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout

    return shell


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block[2:22])
def test_commands_print_what_is_shown(shell, en_de, block):
    command, _, expected = block.partition("\n")
    assert shell(command.removeprefix("$ ")) == expected


@pytest.mark.parametrize("page", ["README.md", "docs/reference.md"])
def test_python_prints_what_its_comments_say(shell, en_de, capsys, page):
    [block] = blocks("python", page)
    exec(block, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*\)  # (.*)", block, re.M)


@pytest.mark.parametrize("page", [*pages(ROOT), ROOT / "CONTRIBUTING.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
