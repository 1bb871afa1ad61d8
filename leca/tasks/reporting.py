"""In fairseq's commands too, a user's mistake ends with one message rather than a traceback."""

from __future__ import annotations

import sys
from pathlib import Path
from types import TracebackType

from leca.errors import BAD_INPUT_STATUS, LecaError


def fairseq_command() -> str | None:
    """The one that is running. None in a program that only uses fairseq as a library."""
    command = Path(sys.argv[0]).name
    return command if command.startswith("fairseq-") else None


def report_errors_plainly() -> None:
    if not (command := fairseq_command()):
        return
    previous = sys.excepthook

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, LecaError):
            print(f"{command}: error: {error}", file=sys.stderr)
            sys.exit(BAD_INPUT_STATUS)
        previous(kind, error, trace)

    sys.excepthook = report
