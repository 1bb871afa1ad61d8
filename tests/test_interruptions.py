"""When the world gives way under a command, it ends with one line and loses nothing."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from leca.text.files import atomic_file, atomic_folder
from tests.commands import ROOT, refusal, run, train_command

LINE = b"The dog sleeps.\n"
LECA = [sys.executable, "-m", "leca"]


def start(*flags, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*LECA, "translate", "--model", "bundled", *flags]
    return subprocess.Popen(command, cwd=ROOT, **{**pipes, **options})


def only_message(process):
    [message] = process.stderr.read().decode().splitlines()
    assert process.wait() != 0
    return message


def test_a_closed_pipe():
    with start() as process:
        process.stdout.close()
        process.stdin.write(LINE)
        process.stdin.close()
        assert "reader has gone" in only_message(process)


def test_ctrl_c_while_waiting_for_input():
    with start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        process.stdin.write(LINE)
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert only_message(process).endswith("interrupted")
        assert process.returncode == 130


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_disk():
    with open("/dev/full", "wb") as full, start(stdout=full) as process:
        process.stdin.write(LINE)
        process.stdin.close()
        assert "No space left" in only_message(process)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))  # conda's OpenMP needs 1024.

    (tmp_path / "out").write_text("old")
    # The limit would also cut Python's cached bytecode.
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    with start("-o", tmp_path / "out", preexec_fn=limit_file_size, env=env) as process:
        process.stdin.write(LINE * 160)
        process.stdin.close()
        assert "File too large" in only_message(process)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("glossary", [(), ("--glossary", ROOT / "examples/glossary.csv")])
def test_a_missing_or_foreign_model(tmp_path, glossary):
    command = ("leca", "translate", *glossary, "--model")
    assert "is not a folder" in refusal(*command, tmp_path / "absent")
    for name in ("model.json", "pipeline.json"):
        (tmp_path / name).write_text('{"architectures": ["Marian"]}')
    assert "not written by LeCA" in refusal(*command, tmp_path)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_writing_leaves_nothing(tmp_path, number):
    (tmp_path / "text").write_bytes(LINE * 300_000)
    (tmp_path / "out").mkdir()
    command = [*LECA, "prepare", "-s", "en", "-t", "de", "--train", *[tmp_path / "text"] * 2]
    with subprocess.Popen(
        [*command, "-o", tmp_path / "out/data"],
        cwd=ROOT,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(tmp_path.glob("out/*/new")):
            time.sleep(0.01)
        process.send_signal(number)
        assert only_message(process).endswith("terminated")
    assert process.returncode == 128 + number
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_what_is_replaced_keeps_its_mode(tmp_path, mode):
    file, link, folder = tmp_path / "out", tmp_path / "link", tmp_path / "folder"
    file.write_text("old")
    file.chmod(mode)
    link.symlink_to(file)
    with atomic_file(link) as stream:
        stream.write("new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", mode)
    folder.mkdir()
    folder.chmod(mode | 0o100)
    with atomic_folder(folder):
        pass
    assert folder.stat().st_mode & 0o777 == mode | 0o100


@pytest.mark.parametrize(("name", "mode"), [("/dev/stdout", "ab"), ("/dev/fd/1", "wb")])
def test_standard_output_by_name_continues_a_log(tmp_path, name, mode):
    (tmp_path / "terms").write_text("dog,Hund\n")
    command = [*LECA, "glossary", tmp_path / "terms", "-s", "en", "-t", "de", "-o", name]
    with open(tmp_path / "log", mode, buffering=0) as log:
        log.write(b"before\n")
        subprocess.run(command, cwd=ROOT, stdout=log, check=True)
        log.write(b"after\n")
    assert (tmp_path / "log").read_text() == "before\ndog\tHund\nafter\n"


FORKING = """
import os, signal, torch
from leca import Translator

def work():
    square = torch.ones(400, 400)  # Large enough for OpenMP.
    return (square + 1).sum(), translator.translate(["The dog sleeps."])[0].text

torch.set_num_threads(2)
translator = Translator.load("bundled")
first = work()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(work() != first)
assert os.wait()[1] == 0 and work() == first and torch.get_num_threads() == 2
"""


def test_a_forked_child_translates():
    subprocess.run([sys.executable, "-c", FORKING], cwd=ROOT, check=True)


KILLED_WHILE_COPYING = """
import os, shutil, signal
import leca.tasks

def copy_until_killed(source, target, copy=shutil.copyfile):
    copy(source, target)
    if "checkpoint_1_2" in source:
        os.truncate(target, 1000)
        os.kill(os.getpid(), signal.SIGKILL)
    return target

shutil.copyfile = copy_until_killed
"""


def test_training_resumes_after_a_kill_while_the_last_checkpoint_is_written(tmp_path):
    (tmp_path / "killer").mkdir()
    (tmp_path / "killer/__init__.py").write_text(KILLED_WHILE_COPYING)
    flags = ("--arch", "leca_transformer_tiny", "--sampler", "paper", "--max-tokens", 200)
    flags += ("--save-interval-updates", 1, "--disable-validation")
    command = train_command(ROOT / "tests/fixtures/v1/data", tmp_path / "run", *flags)
    run(*command, "--user-dir", tmp_path / "killer", status=-signal.SIGKILL)
    assert "checkpoint_last.pt (epoch 1 @ 1 updates)" in run(*command).log
    assert {path.suffix for path in (tmp_path / "run").iterdir()} == {".pt"}
