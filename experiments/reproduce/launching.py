"""Starting ``fairseq-train`` with its output in a log."""

from __future__ import annotations

import multiprocessing
import os
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path


def run_training(launcher: tuple[str, ...], command: list[str], log: Path) -> int | None:
    """The exit status. Forking from a process that has imported fairseq saves seconds a run."""
    if launcher:
        with log.open("a") as stream:
            return subprocess.call([*launcher, *command], stdout=stream, stderr=stream)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["experiments.reproduce.preloaded"])
    process = context.Process(target=_fairseq_train, args=(command, log))
    process.start()
    try:
        process.join()
    finally:
        process.kill()
    return process.exitcode


def _fairseq_train(command: list[str], log: Path) -> None:
    def end_with_parent() -> None:
        """Otherwise a resumed run would share its folder with this one."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(descriptor, stream.fileno())
    sys.argv = command
    import_module("experiments.reproduce.preloaded").cli_main()
