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
    """The exit status.

    Without a launcher, the run is forked from a server that has imported fairseq. The smoke scale
    trains some 60 tiny models, and would take nearly twice as long if each run imported it.
    """
    if launcher:
        with log.open("a") as stream:
            return subprocess.call([*launcher, *command], stdout=stream, stderr=stream)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["fairseq.options", "torch._dynamo"])
    process = context.Process(target=_fairseq_train, args=(command, log))
    process.start()
    try:
        process.join()
    finally:
        process.kill()
    return process.exitcode


def _fairseq_train(command: list[str], log: Path) -> None:
    def end_with_parent() -> None:
        """If this outlived a killed parent, a resumed run would write to the same folder."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(descriptor, stream.fileno())
    sys.argv = command
    import_module("fairseq_cli.train").cli_main()
