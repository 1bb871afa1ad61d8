"""One row's model: trained by ``fairseq-train``, resumed after a kill, averaged and packed."""

from __future__ import annotations

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from experiments.reproduce.datasets import Datasets
from experiments.reproduce.launching import run_training
from experiments.reproduce.rows import Row
from experiments.reproduce.workspace import file_fingerprint, fingerprint
from leca.errors import LecaError
from leca.paths import ADAPTER_FILE, ADAPTERS, ADAPTERS_FOLDER, PACKAGE

_AVERAGED, _LOG = 5, "train.log"
#: Without the last, fairseq's fp16 optimizer cannot run on a CPU.
_TRIAL = "--max-update 3 --batch-size 1 --no-save --disable-validation --fp16-no-flatten-grads"
_PLUGIN = ("--user-dir", str(PACKAGE), "--task", "leca_translation", "--log-format", "json")


@dataclass(frozen=True)
class Training:
    datasets: Datasets
    row: Row

    @property
    def flags(self) -> list[str]:
        workspace, column = self.datasets.workspace, self.datasets.column
        files = [f"methods/{self.row.method}", *(f"scales/{name}" for name in column.flag_files)]
        flags = [flag for name in files for flag in workspace.flags(name)]
        flags += ["--warm-start", column.base] if column.base else []
        settings = ["--frequent-words", str(column.frequent_words), "--seed", str(self.row.seed)]
        return [*flags, *self.row.flags, *settings, *self.row.own_flags, *workspace.extra_flags]

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.datasets.fingerprint(*self._data) + self.row.code, self.flags)

    @property
    def name(self) -> str:
        return f"{self.datasets.column.pair}-{self.row.method}-{self.fingerprint}"

    @property
    def _data(self) -> tuple[str, bool]:
        return self.row.case, self.row.terms == "switch"

    @property
    def _by_bleu(self) -> bool:
        """Whether to take the one checkpoint with the best BLEU, as the LeCA authors do."""
        return "--maximize-best-checkpoint-metric" in self.flags

    def model(self) -> Path:
        return self.datasets.workspace.made(f"model-{self.name}", self._make)

    def _make(self, model: Path) -> None:
        from leca.packing import pack

        folder = self.datasets.workspace.runs / f"training-{self.name}"
        if saved := _saved(folder):
            # fairseq writes numbered checkpoints whole, but copies them here in place.
            shutil.copyfile(saved[max(saved)], folder / "checkpoint_last.pt")
        self._train(folder)
        chosen = [folder / "checkpoint_best.pt"] if self._by_bleu else _around_the_best(folder)
        pack(chosen, model, self.datasets.prepared(*self._data))
        for checkpoint in folder.glob("checkpoint*.pt"):
            checkpoint.unlink()

    def try_out(self) -> None:
        """A few small updates, to see that the flags work."""
        self._train(self.datasets.workspace.runs / f"trial-{self.name}", *_TRIAL.split())

    def _train(self, folder: Path, *last_flags: str) -> None:
        folder.mkdir(exist_ok=True)
        data, log = self.datasets.prepared(*self._data), folder / _LOG
        command = ["fairseq-train", str(data), *_PLUGIN, *self.flags, *last_flags]
        command += ["--save-dir", str(folder)]
        if self._by_bleu and "--sampler" in self.flags:
            command += ["--constraints-file", str(self.datasets.validation_terms())]
        if run_training(self.datasets.workspace.launcher, command, log):
            errors = re.findall(r".*[Ee]rror: .*", log.read_text("utf-8", "replace")) or ["killed?"]
            raise LecaError(f"fairseq-train failed: {errors[-1][:300]} (see {log})")


@dataclass(frozen=True)
class Shipped(Training):
    """Stands in for a training, where the row's model is the package's own."""

    @property
    def flags(self) -> list[str]:
        return []

    @property
    def fingerprint(self) -> str:
        return file_fingerprint(self.model() / ADAPTER_FILE)

    def model(self) -> Path:
        if (pair := self.datasets.column.pair) not in ADAPTERS:
            raise LecaError(f"the package has no model for {pair}")
        return ADAPTERS_FOLDER / pair

    def try_out(self) -> None:
        self.model()


def _saved(folder: Path) -> dict[int, Path]:
    """The checkpoints by their update."""
    return {int(path.stem.split("_")[2]): path for path in folder.glob("checkpoint_*_*.pt")}


def _around_the_best(folder: Path) -> list[Path]:
    log = folder / _LOG
    lines = re.findall(r'\{"epoch": \d+, "valid_loss".*\}', log.read_text("utf-8", "replace"))
    losses = {
        int(entry["valid_num_updates"]): float(entry["valid_loss"])
        for entry in map(json.loads, lines)
    }
    saved = {update: path for update, path in _saved(folder).items() if update in losses}
    if not saved:  # Nothing was validated, or only at an epoch's end, which is not numbered.
        return [folder / "checkpoint_last.pt"]
    best = min(saved, key=losses.__getitem__)
    nearest = sorted(saved, key=lambda update: (abs(update - best), update))
    return [saved[update] for update in nearest[:_AVERAGED]]
