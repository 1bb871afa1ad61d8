"""Windows and macOS, as far as they can be imitated on Linux."""

import ast
import json
import os
import runpy
import subprocess
import sys
from unittest.mock import Mock

import pytest
import setuptools

from leca import InputError
from leca.data.workers import CHUNK_SIZE
from leca.text.files import atomic_file
from tests import toy, without_unix
from tests.commands import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's /proc")


def test_commands_work_without_unix(tmp_path):
    folder = tmp_path / "Büro 文"
    (folder / "data").mkdir(parents=True)
    corpus = toy.write_corpus(folder, {"train": CHUNK_SIZE + 10})
    text, po = folder / "a.txt", folder / "de.po"
    text.write_bytes("The dog sleeps.\t寿司\r\nMy car is old.\r\n".encode("utf-16"))
    (folder / "out.txt").write_text("old")
    (folder / "terms.csv").write_text("en,de\ncar,Wagen\n")
    po.write_text('msgid "My car is old."\nmsgstr ""\n')
    translate = ["translate", "--model", "bundled", "--glossary", folder / "terms.csv"]
    prepare = ["prepare", "-s", "en", "-t", "de", "--train", corpus / "train", "--workers", 2]
    commands = [
        [*translate, text],
        [*translate, text, "-o", folder / "out.txt"],
        [*translate, po, "-o", po],
        [*prepare, "--like", "bundled", "-o", folder / "data"],
    ]
    python = [sys.executable, "-X", "warn_default_encoding", "-m", "tests.without_unix"]
    given = json.dumps([list(map(str, command)) for command in commands])
    done = subprocess.run([*python, given], cwd=ROOT, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-3000:]
    written = (folder / "out.txt").read_bytes()
    assert done.stdout.startswith(written) and "寿司".encode() in written and b"\r" not in written
    assert "Büro 文" in done.stderr.decode()
    assert "Wagen" in po.read_text("utf-8")
    assert (folder / "data/pipeline.json").exists() and not list(folder.glob(".*"))


def test_no_module_imports_what_only_unix_has():
    unix_only = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}
    unix_only.update(" ".join(without_unix.UNIX_ONLY.values()).split())
    for path in ROOT.glob("leca/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = {getattr(node, "module", None), *(alias.name for alias in node.names)}
                assert names.isdisjoint(unix_only), path


@pytest.fixture
def windows_renames(monkeypatch):
    for name in ("replace", "rename"):
        monkeypatch.setattr(os, name, getattr(os, name))  # So that it is put back.
    without_unix.rename_as_windows_does()


def test_a_result_outlives_an_output_that_another_program_holds_open(tmp_path, windows_renames):
    path = tmp_path / "de.txt"
    path.write_text("old")
    with path.open(), pytest.raises(InputError, match="open") as caught, atomic_file(path) as new:
        new.write("new")
    [other] = set(tmp_path.iterdir()) - {path}
    assert (path.read_text(), other.read_text(), other.suffix) == ("old", "new", ".txt")
    assert other.name in str(caught.value)


def test_a_checkpoint_replaces_the_one_before(tmp_path, windows_renames):
    from fairseq.checkpoint_utils import torch_persistent_save
    from fairseq.file_io import PathManager

    from leca.compat import copy_checkpoints_whole

    copy_checkpoints_whole()
    first, last = tmp_path / "checkpoint1.pt", tmp_path / "checkpoint_last.pt"
    for content in ("old", "new"):
        torch_persistent_save(content, str(first))
        PathManager.copy(str(first), str(last), overwrite=True)
    assert b"new" in last.read_bytes()


def test_msvc_is_not_asked_to_build_the_kernels(monkeypatch, capsys):
    monkeypatch.setattr(setuptools, "setup", setup := Mock())
    runpy.run_path(str(ROOT / "setup.py"))
    given = setup.call_args.kwargs
    build = given["cmdclass"]["build_ext"](setuptools.Distribution())
    build.extensions, build.compiler = given["ext_modules"], Mock(compiler_type="msvc")
    build.build_extensions()
    assert not build.compiler.mock_calls and "GCC or Clang" in capsys.readouterr().out
