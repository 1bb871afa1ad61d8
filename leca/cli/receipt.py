"""What the next update must know about a key-value output, whose format has no place for it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection
from pathlib import Path

from leca.documents.formats.key_tree import Filler
from leca.documents.formats.opening import File
from leca.errors import InputError
from leca.text.files import atomic_binary_file


class Receipt:
    """A hidden file beside `output`. It exists only while it has something to say."""

    def __init__(self, output: Path, is_new: bool) -> None:
        """With `is_new`, the output is written anew, so what the file says no longer holds."""
        self.path = output.with_name(f".{output.name}.leca-updated")
        self._content = File(self.path, "json").text if self.path.is_file() else None
        try:
            fields = {} if is_new or not self._content else json.loads(self._content)
            #: The messages that could not be translated, and hold their source for now.
            self.fillers: Collection[Filler] = {
                Filler(tuple(keys), text) for keys, text in fields.get("left", ())
            }
            #: Digests of the last update with --previous, and of the output before it.
            self._update, self._before = fields.get("update"), fields.get("before")
        except (ValueError, TypeError, AttributeError):
            raise InputError(self.path, None, "is damaged; delete it") from None

    def has_update(self, previous: File, source: File, old: File) -> bool:
        """Whether `old` has had the update from `previous` to `source`, and was not reverted."""
        return bool(self._update == _digest(previous, source) and self._before != _digest(old))

    def note_update(self, previous: File, source: File, old: File) -> None:
        self._update, self._before = _digest(previous, source), _digest(old)

    def write(self, fillers: Collection[Filler]) -> None:
        fields = {"update": self._update, "before": self._before, "left": list(fillers)}
        content = json.dumps({key: value for key, value in fields.items() if value}) + "\n"
        if not any(fields.values()):
            self.path.unlink(missing_ok=True)
        elif content != self._content:
            with atomic_binary_file(self.path) as file:
                file.write(content.encode())


def _digest(*files: File) -> str:
    return hashlib.sha256(ascii([file.text.splitlines() for file in files]).encode()).hexdigest()
