"""Rules that hold for the project as a whole."""

import ast
import re
import subprocess
import sys

import pytest

from experiments.report.pages import pages, rebuilt
from tests.commands import ROOT, run


def layers():
    """The rows of the table in CONTRIBUTING.md, from the top, as names of modules."""
    text = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    rows = [re.findall(r"`(.+?)`", cell) for cell in re.findall(r"^\| (`.+?) \|", text, re.M)]
    assert all((ROOT / path).exists() for row in rows for path in row)
    assert all(sum(path.endswith("/") for path in row) <= 1 for row in rows)
    return [[path.removesuffix(".py").strip("/").replace("/", ".") for path in row] for row in rows]


LAYERS = layers()


def layer_of(module):
    return next(
        (
            i
            for i, names in enumerate(LAYERS)
            if any(f"{module}.".startswith(f"{n}.") for n in names)
        ),
        None,
    )


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    upward = set()
    paths = {p for top in ("leca", "case_nmt", "experiments") for p in ROOT.glob(f"{top}/**/*.py")}
    for path in paths - {ROOT / "leca/__init__.py"}:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        rank = layer_of(module)
        assert rank is not None, f"{module} is in no layer"
        upward |= {
            module
            for name in imports_of(path)
            if (layer := layer_of(name)) is not None and layer < rank
        }
    assert upward == {
        "case_nmt.tasks.plugin"
    }  # What makes `--user-dir case_nmt` register the plugin.


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import leca.cli, leca.evaluation.scores, case_nmt; leca.cli.build_parser()", "torch"),
        ("import leca.data.prepare, leca.data.samplers, leca.documents.requests", "torch"),
        ("import leca.translator, leca.packing", "fairseq"),
    ],
)
def test_light_commands_stay_light(code, unwanted):
    check = f"{code}; import sys; sys.exit({unwanted!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=ROOT, check=False).returncode == 0


@pytest.mark.parametrize("package", ["leca", "case_nmt"])
def test_either_user_dir_registers_everything(package, data, tmp_path):
    command = ["fairseq-train", data, "--user-dir", package, "--task", "leca_translation", "--cpu"]
    command += [
        "--arch",
        "leca_transformer_tiny",
        "--criterion",
        "leca_cross_entropy",
        "--max-update",
        1,
    ]
    command += ["--optimizer", "leca_muon", "--max-tokens", 200, "--save-dir", tmp_path]
    done = subprocess.run(
        list(map(str, command)), cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert (tmp_path / "checkpoint_last.pt").exists(), done.stderr[-2000:]


def test_user_dir_prints_the_package():
    assert run("leca", "user-dir").out == f"{ROOT / 'leca'}\n"


@pytest.mark.parametrize("page", pages(ROOT), ids=lambda page: page.name)
def test_the_docs_tables_are_those_of_the_result_files(page):
    text = page.read_text(encoding="utf-8")
    assert text == rebuilt(text, ROOT / "results"), "run: bash scripts/report.sh"


def test_only_the_languages_folder_tells_languages_apart():
    named = set()
    for path in set(ROOT.glob("leca/**/*.py")) - set(ROOT.glob("leca/languages/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Compare):
                parts = [part for side in ast.iter_child_nodes(node) for part in ast.walk(side)]
            elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "language_of":
                parts = node.args
            else:
                parts = node.keys if isinstance(node, ast.Dict) else []
            if any(getattr(part, "value", None) in ("en", "de", "fr") for part in parts):
                named.add(path.name)
    assert named <= {"letters.py"}  # It lists what T5's vocabulary lacks.
