"""When the world gives way under `leca translate`, it ends with one line."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import ROOT, refusal

LINE = b"The dog sleeps.\n"


def start(*flags, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "leca", "translate", "--model", "bundled", *flags]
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
