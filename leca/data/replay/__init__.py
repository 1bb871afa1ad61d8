"""Sentences to replay: a model translates them before it is fine-tuned, and then learns its own
translations again. That keeps what the new text lacks from wearing off.

A language's file is model-written. Under ``[sentences]`` it has text on many subjects, and under
``[shapes]`` frames for what wears off first. A frame's ``{slots}`` name the file's other lists.
"""

from __future__ import annotations

import random
import re
from pathlib import Path

from leca.errors import LecaError
from leca.text.words import base_language

_MOST_TRIES = 20


def _path(language: str) -> Path:
    return Path(__file__).with_name(f"{base_language(language)}.txt")


def has_replay_text(language: str) -> bool:
    return _path(language).exists()


def replay_text(language: str, size: int, seed: int) -> list[str]:
    """Up to `size` different lines, of which at least half are shapes."""
    if not has_replay_text(language):
        raise LecaError(f"there is no text to replay in {language}: give one with --replay-text")
    groups = (group.partition("]\n") for group in _path(language).read_text("utf-8").split("[")[1:])
    lists = {name: re.split(r"\n| \| ", body.strip()) for name, _, body in groups}
    rng = random.Random(seed)
    lines = dict.fromkeys(rng.sample(lists["sentences"], min(size // 2, len(lists["sentences"]))))
    for _ in range(_MOST_TRIES * size):
        if len(lines) == size:
            break
        line = re.sub(
            r"\{(\w+)\}", lambda slot: rng.choice(lists[slot[1]]), rng.choice(lists["shapes"])
        )
        lines[line[0].upper() + line[1:]] = None
    return list(lines)
