"""The ``leca`` command. A subcommand imports its work when it runs, so ``--help`` is quick."""

from __future__ import annotations

import io
import os
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from leca import __version__
from leca.cli import (
    adapt,
    check,
    compare,
    constraints,
    export,
    flags,
    glossary,
    import_,
    pack,
    plot,
    prepare,
    recase,
    score,
    serve,
    translate,
    user_dir,
)
from leca.errors import BAD_INPUT_STATUS, INTERRUPTED_STATUS, STOP_SIGNALS, LecaError

_COMMANDS = (
    adapt,
    prepare,
    pack,
    import_,
    translate,
    check,
    glossary,
    serve,
    recase,
    constraints,
    score,
    compare,
    plot,
    export,
    flags,
    user_dir,
)
_CLOSED_PIPE_STATUS = 141


class _Stopped(KeyboardInterrupt):
    """By the signal in `args`. Like Ctrl-C, it clears away partial files as it unwinds."""


def _stop(number: int, _frame: object) -> None:
    raise _Stopped(number)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("leca", description="Translation that uses your terms.")
    parser.add_argument("--version", action="version", version=f"leca {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for module in _COMMANDS:
        name = module.__name__.rpartition(".")[2].rstrip("_").replace("_", "-")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    # Windows would write a pipe or a file in its code page, and turn each line end into CRLF.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            errors = "strict" if stream is sys.stdout else "backslashreplace"
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")
    for number in STOP_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup, a hang-up stays ignored.
            signal.signal(number, _stop)
    try:
        args.run(args)
        sys.stdout.flush()
    except LecaError as error:
        return _fail(args.command, str(error), BAD_INPUT_STATUS)
    except _Stopped as stop:
        return _fail(args.command, "terminated", 128 + stop.args[0])
    except KeyboardInterrupt:
        return _fail(args.command, "interrupted", INTERRUPTED_STATUS)
    except OSError as error:
        _abandon_output()
        if isinstance(error, BrokenPipeError):
            return _fail(args.command, "the output's reader has gone", _CLOSED_PIPE_STATUS)
        cause = f"{error.filename or 'the output'}: {error.strerror or error}"
        return _fail(args.command, cause, BAD_INPUT_STATUS)
    return 0


def _fail(command: str, message: str, status: int) -> int:
    print(f"leca {command}: error: {message}", file=sys.stderr)
    return status


def _abandon_output() -> None:
    """Python flushes standard output as it exits, and would report the same failure again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
