"""Runs the real command-line programs.

Each runs in a process of its own, forked from one that has imported fairseq but not LeCA.
That saves seconds a command, and `--user-dir` still has to do all the registering.
"""

import multiprocessing
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLUGIN = ["--user-dir", ROOT / "leca", "--task", "leca_translation"]
# fairseq's own task and search. Without the plugin's allow-list it cannot load its own checkpoints.
STOCK = PLUGIN[:2]

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["fairseq.options", "torch._dynamo", "sacrebleu"])


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def log(self):
        return self.out + self.err

    def field(self, letter):
        """The last column of fairseq's `letter` lines, in the order of the input."""
        return [columns[-1] for columns in self.rows(letter)]

    def rows(self, letter):
        found = re.findall(rf"^{letter}-(\d+)\t(.*)$", self.out, re.MULTILINE)
        return [rest.split("\t") for _, rest in sorted(found, key=lambda row: int(row[0]))]


def _child(argv, folder):
    for descriptor, name in enumerate(("in", "out", "err")):
        os.dup2(os.open(Path(folder, name), os.O_RDWR), descriptor)
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.argv = argv
    try:
        if argv[0] == "leca":
            sys.exit(import_module("leca.cli").main())
        import_module(argv[0].replace("fairseq-", "fairseq_cli.")).cli_main()
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)


def run_together(*commands, stdin=b""):
    with tempfile.TemporaryDirectory() as scratch:
        started = []
        for index, command in enumerate(commands):
            folder = Path(scratch, str(index))
            folder.mkdir()
            for name, content in {"in": stdin, "out": b"", "err": b""}.items():
                (folder / name).write_bytes(content)
            process = _CONTEXT.Process(target=_child, args=(list(map(str, command)), folder))
            process.start()
            started.append((process, folder))
        results = []
        for process, folder in started:
            process.join(400)
            process.kill()
            streams = ((folder / name).read_bytes().decode() for name in ("out", "err"))
            results.append(Done(process.exitcode, *streams))
        return results


def run(*command, stdin="", status=0):
    [done] = run_together(command, stdin=stdin if isinstance(stdin, bytes) else stdin.encode())
    assert done.status == status, done.log[-3000:]
    return done


def refusal(*command, stdin=""):
    """The one message with which a command turns bad input down."""
    done = run(*command, stdin=stdin, status=2)
    assert "Traceback" not in done.err
    [message] = [line for line in done.err.splitlines() if ": error: " in line]
    return message


def train_command(data, save_dir, *flags, updates=3, plugin=PLUGIN):
    return [
        *("fairseq-train", data, *plugin, "--save-dir", save_dir, "--max-update", updates),
        *("--cpu", "--num-workers", 0, "--max-tokens", 700, "--optimizer", "adam", "--lr", 0.003),
        *("--criterion", "label_smoothed_cross_entropy", "--label-smoothing", 0.1),
        *("--log-format", "json", "--no-epoch-checkpoints", *flags),
    ]


def train(data, save_dir, *flags, **options):
    return run(*train_command(data, save_dir, *flags, **options))


def decoding(program, data, checkpoint, *flags, plugin=PLUGIN):
    shared = ("--path", checkpoint, "--cpu", "--num-workers", 0, "--max-len-b", 30)
    return [f"fairseq-{program}", data, *plugin, *shared, *flags]


def generate(data, checkpoint, *flags, **options):
    return run(*decoding("generate", data, checkpoint, *flags, **options))


def interactive(data, checkpoint, lines, *flags):
    stdin = "".join(line + "\n" for line in lines)
    return run(*decoding("interactive", data, checkpoint, *flags), stdin=stdin)
