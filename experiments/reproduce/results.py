"""A folder of results: ``COLUMN/ROW.json`` for scores, with the translations beside it."""

from __future__ import annotations

import gzip
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from leca.errors import InputError
from leca.evaluation.significance import Difference
from leca.text.files import atomic_binary_file, read_lines

Record = dict[str, Any]


@dataclass(frozen=True)
class Results:
    folder: Path

    def of_scale(self, name: str) -> Results:
        """The project keeps the CPU scale's results at the top, and another's in a folder."""
        return Results(self.folder / name)

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def get(self, name: str) -> Record | None:
        if not self.path(name).exists():
            return None
        try:
            return dict(json.loads("\n".join(read_lines(self.path(name)))))
        except (ValueError, TypeError):
            raise InputError(
                self.path(name), None, "is damaged; remove it to run it again"
            ) from None

    def rows(self, column: str) -> list[str]:
        """The names of those that have been run."""
        names = (path.stem for path in sorted(self.folder.glob(f"{column}/[!.]*.json")))
        return [name for name in names if name != "significance"]

    def title(self, column: str, direction: str) -> str:
        """`direction`, after the name of the column's corpus if any cell has been run."""
        records = (self.get(f"{column}/{row}") for row in self.rows(column))
        corpus = next((record["corpus"] for record in records if record and "corpus" in record), "")
        return f"{corpus} {direction}".strip()

    def difference(self, column: str, test_set: str, first: str, second: str) -> Difference | None:
        """In BLEU, `first` less `second`. None unless these very cells were tested."""
        record = self.get(f"{column}/significance") or {}
        for row in (first, second):
            cell = self.get(f"{column}/{row}")
            if not cell or cell["fingerprint"] != record.get("cells", {}).get(row):
                return None
        tested = record.get("differences", {}).get(test_set, {})
        if found := tested.get(first, {}).get(second):
            return Difference(*found)
        found = tested.get(second, {}).get(first)
        return -Difference(*found) if found else None

    def write_outputs(self, name: str, outputs: Mapping[str, Sequence[str]]) -> None:
        """A JSON object for each sentence. Its translations are alike, and so compress well."""
        rows = (
            {key: text for key, text in zip(outputs, texts, strict=True) if text is not None}
            for texts in zip_longest(*outputs.values())
        )
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        with atomic_binary_file(self.outputs_path(name)) as stream:
            stream.write(gzip.compress(lines.encode(), mtime=0))

    def outputs_path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl.gz"

    def outputs(self, name: str) -> dict[str, list[str]]:
        """The translations by test set."""
        path, outputs = self.outputs_path(name), dict[str, list[str]]()
        try:
            for line in gzip.decompress(path.read_bytes()).splitlines():
                for key, text in json.loads(line).items():
                    outputs.setdefault(key, []).append(text)
        except (OSError, EOFError, ValueError):
            raise InputError(path, None, "is missing or damaged; run that cell") from None
        return outputs
