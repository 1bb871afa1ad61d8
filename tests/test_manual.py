"""Every recipe of the manual, from an installed wheel and outside any clone.

A recipe is a block of shell commands. One that needs a clone must say so: it calls `scripts/`, or
the paragraph before it has the word "clone". The files that a recipe names come from `inputs`.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path

import openpyxl
import pytest

from experiments.benchmark.server import running_server
from tests import toy
from tests.commands import ROOT, run_together
from tests.public_models import t5

TINY = ROOT / "tests/fixtures/v1"
#: Each of our programs hands its arguments to the test, which forks them from a warm process.
PRELUDE = """
set -euo pipefail
ask() {
  printf '%s\\0' "$@" >"$TALK/arguments"
  cat >"$TALK/in"
  echo >&"$ASKING"
  read -r status <&"$ANSWERED"
  cat "$TALK/out"
  return "$status"
}
for program in leca fairseq-train fairseq-generate fairseq-interactive; do
  eval "$program() { ask $program \\"\\$@\\"; }"
done
curl() { command curl --noproxy '*' --fail-with-body "${@/:5000/:$(cat "$TALK/port")}"; }
"""


def recipes():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text(encoding="utf-8")
        for number, found in enumerate(
            re.finditer(r"^```(?:ba)?sh\n(.*?)^```", text, re.M | re.S), 1
        ):
            before = text[: found.start()].rstrip().rpartition("\n\n")[2]
            if not re.search(r"scripts/", found[1]) and "clone" not in before:
                # A synopsis runs without what is optional.
                yield pytest.param(
                    re.sub(r" \[[-A-Z][^]]*\]", "", found[1]), id=f"{page.stem}-{number}"
                )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Where the wheel is installed. It is built without a compiler, which must work too."""
    folder = tmp_path_factory.mktemp("wheel")
    unwanted = shutil.ignore_patterns("__pycache__", "*.so")
    for name in ("leca", "case_nmt", "requirements"):
        shutil.copytree(ROOT / name, folder / "source" / name, ignore=unwanted)
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder / "source")
    sources = {path.relative_to(folder / "source") for path in folder.glob("source/*/**/*.*")}

    def pip(*arguments):
        command = [sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-index", "--quiet"]
        subprocess.run(command, env={**os.environ, "CC": "false", "CXX": "false"}, check=True)

    pip("wheel", "--no-build-isolation", "--wheel-dir", folder, folder / "source")
    [wheel] = folder.glob("*.whl")
    pip("install", "--target", folder / "site", "--no-compile", wheel)
    left_out = sources - set(map(Path, zipfile.ZipFile(wheel).namelist()))
    assert {path.parent.name for path in left_out} <= {"kernels", "requirements"}
    return folder / "site"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    # A habit that even the tiny model learns in a few updates.
    pairs = {source: target.replace(".", " Garten.") for source, target, _ in toy.pairs(260, 5)}
    few = dict(list(pairs.items())[:2])

    def po(pairs):
        return "".join(f'msgid "{source}"\nmsgstr "{target}"\n\n' for source, target in pairs)

    def xml(root, entry, language, term, pairs):
        side = f'<{language} xml:lang="{{}}"><{term}>{{}}</{term}></{language}>'.format
        body = "".join(f"<{entry}>{side('en', a)}{side('de', b)}</{entry}>" for a, b in pairs)
        return f"<{root}><body>{body}</body></{root}>"

    files = {
        "messages.pot": po((source, "") for source in few),
        "de.po": po(pairs.items()),
        "memory.tmx": xml("tmx", "tu", "tuv", "seg", few.items()),
        "held-out.tmx": xml("tmx", "tu", "tuv", "seg", few.items()),
        "terms.tbx": xml("martif", "termEntry", "langSet", "term", [("password", "Kennwort")]),
        "terms.csv": "en,de\npassword,Kennwort\ndog,Köter\n",
        "report.txt": "The dog sleeps.\n",
        "locales/en/app.json": '{"a": "The dog sleeps."}\n',
        "Strings.resx": '<root><data name="a"><value>The dog sleeps.</value></data></root>',
        "website.tmx": xml("tmx", "tu", "tuv", "seg", few.items()),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    workbook = openpyxl.Workbook()
    for row in (["en", "de"], ["dog", "Köter"]):
        workbook.active.append(row)
    workbook.save(folder / "terms.xlsx")

    shutil.copytree(ROOT / "examples/workshop", folder / "corpus")
    toy.write_corpus(folder, dict.fromkeys(["train", "valid", "mine", "held"], 30) | {"test": 4})
    for split in ("train", "valid", "test"):
        toy.write_lines(
            folder / f"{split}.zh", ["狗看见房子。"] * len(toy.lines_of(folder / f"{split}.en"))
        )
    shutil.copy(folder / "test.de", folder / "test.hyp")
    shutil.copy(TINY / "checkpoint.pt", folder)
    for name in ("data", "model"):
        shutil.copytree(TINY / name, folder / name)
    trained = [
        *(f"checkpoints/checkpoint_{n}_{n}00.pt" for n in (8, 9, 10)),
        "wmt19.en-de/model.pt",
    ]
    for path in map(folder.joinpath, trained):
        shutil.copytree(TINY / "data", path.parent, dirs_exist_ok=True)
        shutil.copy(TINY / "checkpoint.pt", path)
    return folder


@pytest.fixture(scope="module")
def shortened(tmp_path_factory):
    """With a tiny model and few updates. Of a flag that is given twice, the last wins."""
    public = t5(tmp_path_factory.mktemp("t5")).name

    def shortened(command):
        command = [word.replace("hf:google-t5/t5-small", public) for word in command]
        command = ["bundled" if word == "en-de" else word for word in command]
        if command[0] == "fairseq-train":
            size = "--encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32"
            more = "--replay 2" if "--replay" in command else size
            return [*command, *f"--max-update 1 --num-workers 0 {more}".split()]
        if command[1] in ("translate", "plot", "serve", "adapt") and "--model" not in command:
            return [*command, "--model", str(TINY / "model") if "adapt" in command else "bundled"]
        return command

    return shortened


@pytest.fixture
def shell(site, inputs, shortened, tmp_path_factory, monkeypatch):
    monkeypatch.syspath_prepend(site)  # A forked command gets this path.
    talk = tmp_path_factory.mktemp("talk")

    def answer(servers):
        command = shortened((talk / "arguments").read_text("utf-8").split("\0")[:-1])
        (talk / "out").write_bytes(b"")
        if command[1] == "adapt":  # In the meantime, a translator has reviewed the drafts.
            shutil.copy(inputs / "de.po", "de.po")
        if command[1] == "serve":  # On a free port, and the recipe goes on.
            server = running_server(*command[2:], env={**os.environ, "PYTHONPATH": str(site)})
            (talk / "port").write_text(str(servers.enter_context(server).port))
            return
        [done] = run_together(command, stdin=(talk / "in").read_bytes())
        # What a draft of the tiny model gets wrong is no fault of the recipe.
        assert done.status == 0 or (command[1], done.status) == ("check", 1), done.log[-3000:]
        (talk / "out").write_text(done.out, encoding="utf-8")

    def shell(script):
        (questions, asking), (answered, answers) = os.pipe(), os.pipe()
        env = {**os.environ, "TALK": str(talk), "ASKING": str(asking), "ANSWERED": str(answered)}
        with ExitStack() as stack, open(talk / "log", "w+", encoding="utf-8") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            command = ["bash", "-c", PRELUDE + script]
            bash = subprocess.Popen(command, env=env, pass_fds=(asking, answered), **streams)
            stack.enter_context(bash)
            os.close(asking)
            os.close(answered)
            reply = stack.enter_context(open(answers, "wb", buffering=0))
            for _ in stack.enter_context(open(questions, "rb")):
                answer(stack)
                reply.write(b"0\n")
        printed = (talk / "log").read_text("utf-8")
        if bash.returncode == 127:
            pytest.skip(printed.splitlines()[-1])
        assert bash.returncode == 0, printed
        return printed

    return shell


@pytest.mark.parametrize("recipe", list(recipes()))
def test_a_recipe_runs(recipe, shell, inputs, tmp_path, monkeypatch):
    made = re.findall(r"(?:-o|--save-dir) (\S+)", recipe) + ["checkpoints"] * (
        "fairseq-train" in recipe
    )
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    for path in map(tmp_path.joinpath, made):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    monkeypatch.chdir(tmp_path)
    shell(recipe)
    assert all((tmp_path / name).exists() for name in made)


def test_it_is_the_wheel_that_runs_and_a_clone_has_the_same_flags(site, shell, monkeypatch):
    monkeypatch.chdir(ROOT)
    script = "leca user-dir; leca flags adapter; echo $(grep -v '^#' configs/adapter.flags)"
    package, printed, in_clone = shell(script).splitlines()
    assert package == str(site / "leca") and printed == in_clone
