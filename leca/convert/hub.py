"""A public model's files, from the hub or a folder."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from leca.paths import PUBLIC


class Files:
    def __init__(self, name: str) -> None:
        self._repository, _, self._revision = name.removeprefix(PUBLIC).partition("@")
        self._revision = self.path("config.json").parent.name
        #: The name that will always mean these very files.
        self.pinned = f"{PUBLIC}{self._repository}@{self._revision}"

    def path(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        revision = self._revision or None
        cached = try_to_load_from_cache(self._repository, file, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(self._repository, file, revision=revision))

    def json(self, file: str) -> dict[str, Any]:
        return dict(json.loads(self.path(file).read_bytes()))
