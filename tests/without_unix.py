"""Runs `leca` commands as on Windows, as far as Linux can imitate that.

python -m tests.without_unix '[["translate", "a.txt"], …]'
"""

import errno
import json
import multiprocessing
import os
import signal
import sys
import warnings
from contextlib import suppress
from pathlib import Path

UNIX_ONLY = {
    os: "chown fchown lchown fchmod fork register_at_fork geteuid getuid getegid getgid killpg "
    "setsid getpgid nice mkfifo sched_getaffinity sysconf getloadavg pread pwrite O_NONBLOCK",
    signal: "SIGHUP SIGPIPE SIGKILL SIGQUIT SIGALRM SIGUSR1 SIGCHLD alarm pthread_sigmask",
}


def take_unix_away():
    """From our own code. Libraries ask which system they are on, and would be misled."""

    def hiding(module, names):
        class Hiding(type(module)):
            def __getattribute__(self, name):
                if name in names and sys._getframe(1).f_globals["__name__"].startswith("leca"):
                    raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
                return super().__getattribute__(name)

        return Hiding

    for module, names in UNIX_ONLY.items():
        module.__class__ = hiding(module, names.split())
    warnings.filterwarnings("error", category=EncodingWarning, module="leca")


def is_open(path):
    """Whether this process has the file open or mapped, or any file in that folder."""
    held = [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            held.append(os.readlink(link))
    return any(f"{each}/".startswith(f"{Path(path).resolve()}/") for each in held)


def rename_as_windows_does():
    replace = os.replace

    def strict_replace(source, target):
        if is_open(source) or is_open(target) or os.path.isdir(target):
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        replace(source, target)

    def strict_rename(source, target):
        if os.path.exists(target):
            raise FileExistsError(errno.EEXIST, "That file already exists", str(source))
        strict_replace(source, target)

    os.replace, os.rename = strict_replace, strict_rename


if __name__ != "tests.without_unix":  # A spawned worker runs this too.
    take_unix_away()

if __name__ == "__main__":
    rename_as_windows_does()
    multiprocessing.set_start_method("spawn")
    sys.stdout.reconfigure(encoding="cp1252", newline="\r\n")
    sys.stderr.reconfigure(encoding="cp1252", errors="backslashreplace")
    from leca.cli import main

    sys.exit(max(map(main, json.loads(sys.argv[1]))))
