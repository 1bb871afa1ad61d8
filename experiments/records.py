"""Result files: each measurement with the command, code and machine that made it."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from experiments import ROOT
from leca.text.files import write_json

_PACKAGES = ("torch", "fairseq", "fairseq-fixed", "ctranslate2", "sacrebleu")


def write_record(path: Path, command: str, seed: int, measured: dict[str, Any]) -> None:
    origin = {
        "command": command,
        "seed": seed,
        "commit": _commit(),
        "hardware": _hardware(),
        "versions": {name: version for name in _PACKAGES if (version := _version(name))},
    }
    write_json(path, {**_rounded(measured), **origin})


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 3) if isinstance(value, float) else value


def _commit() -> str | None:
    def git(*arguments: str) -> str:
        command = ["git", "-C", str(ROOT), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        changes = git("status", "--short", "leca", "case_nmt", "experiments")
        return git("rev-parse", "--short", "HEAD") + ("-dirty" if changes else "")
    except (OSError, subprocess.CalledProcessError):
        return None


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.+)", text)
    known = {"avx512_bf16": " with AVX512-BF16", "avx512f": " with AVX-512", "avx2": " with AVX2"}
    vectors = next((words for flag, words in known.items() if flag in text), "")
    processor = f"{name[1] if name else platform.processor()}{vectors}, {os.cpu_count()} cores"
    torch = sys.modules.get("torch")  # What never loaded torch used no GPU.
    if torch is not None and torch.cuda.is_available():
        return f"{torch.cuda.get_device_name()} and {processor}"
    return processor


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
