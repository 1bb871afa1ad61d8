"""A public model's files, from the Hugging Face hub or from a folder."""

from __future__ import annotations

import hashlib
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from leca.convert.files import JsonFile
from leca.errors import InputError, LecaError
from leca.paths import PUBLIC

CONFIG = "config.json"
_WEIGHTS = (
    "model.safetensors", "model.safetensors.index.json",
    "pytorch_model.bin", "pytorch_model.bin.index.json",
)  # fmt: skip
# With the weights, a folder's checksum covers these. Stored adapters rely on the list.
_CHECKED = (
    CONFIG, "merges.txt", "sentencepiece.bpe.model", "source.spm", "spiece.model", "target.spm",
    "target_vocab.json", "tokenizer.json", "tokenizer_config.json", "vocab-src.json",
    "vocab-tgt.json", "vocab.json",
)  # fmt: skip
_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./-]*))?", re.ASCII)
_CHECKSUM = "@sha256-"


class NoSuchModel(LecaError):
    """The hub answered, and does not have it."""


class Files(ABC):
    #: As messages call the model.
    name: str

    @property
    @abstractmethod
    def pinned(self) -> str:
        """The name that will always mean these very files."""

    @abstractmethod
    def _at_hand(self, file: str) -> Path | None:
        """The file, if it is on this machine."""

    def find(self, *files: str) -> Path | None:
        """The first of `files` that the model has."""
        return next(filter(None, map(self._at_hand, files)), None)

    def path(self, *files: str) -> Path:
        if found := self.find(*files):
            return found
        raise InputError(self.name, None, f"has no {' or '.join(files)}")

    def json(self, file: str) -> JsonFile:
        return JsonFile(self.path(file))

    @property
    def has_weights(self) -> bool:
        """Whether they are on this machine."""
        return any(map(self._at_hand, _WEIGHTS))

    def weights(self) -> list[Path]:
        """One file, or its shards. All formats hold the same, so any that is here will do."""
        path = next(filter(None, map(self._at_hand, _WEIGHTS)), None) or self.path(*_WEIGHTS)
        if path.suffix != ".json":
            return [path]
        shards = sorted(set(map(str, JsonFile(path).get("weight_map", dict).values())))
        if not shards or any(Path(shard).name != shard for shard in shards):
            raise InputError(path, None, "is damaged: it must name files of its own folder")
        return [self.path(shard) for shard in shards]


def open_files(name: str) -> Files:
    """``OWNER/NAME``, perhaps with ``@COMMIT``, or a folder. Only after ``hf:`` is it fetched."""
    bare = name.removeprefix(PUBLIC)
    repository = _REPOSITORY.fullmatch(bare)
    if repository and not Path(bare).is_dir():
        return Repository(repository[1], repository[2], may_fetch=bare != name)
    path, _, checksum = bare.partition(_CHECKSUM)
    if not path or not Path(path).expanduser().is_dir():
        raise LecaError(f"{PUBLIC}{path} is neither a folder nor a name like {PUBLIC}OWNER/NAME")
    folder = _Folder(Path(path).expanduser())
    if checksum and not folder.pinned.endswith(_CHECKSUM + checksum):
        raise InputError(path, None, "has changed: its files no longer have the stored checksum")
    return folder


class _Folder(Files):
    def __init__(self, path: Path) -> None:
        self.name, self._path = f"{PUBLIC}{path}", path

    @cached_property
    def pinned(self) -> str:
        checksum = hashlib.sha256()
        for path in (*filter(None, map(self._at_hand, _CHECKED)), *self.weights()):
            with path.open("rb") as stream:
                while block := stream.read(1 << 20):
                    checksum.update(block)
        return f"{PUBLIC}{self._path.resolve()}{_CHECKSUM}{checksum.hexdigest()}"

    def _at_hand(self, file: str) -> Path | None:
        return path if (path := self._path / file).is_file() else None


class Repository(Files):
    """Reads the hub's cache by its documented layout: importing the client takes too long."""

    def __init__(
        self, repository: str, revision: str | None = None, may_fetch: bool = True
    ) -> None:
        from huggingface_hub import constants

        self.name = PUBLIC + repository + (f"@{revision}" if revision else "")
        self._repository, self._may_fetch = repository, may_fetch
        self._cache = Path(constants.HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))
        self._commit = revision or "main"
        with suppress(OSError):
            self._commit = (self._cache / "refs" / self._commit).read_text("utf-8")
        if self._at_hand(CONFIG) is None:
            self._commit = revision or "main"
            if (config := self._fetch(CONFIG)) is None:
                raise self._error(f"the hub has no such model, or it lacks {CONFIG}", NoSuchModel)
            self._commit = config.parent.name

    @classmethod
    def is_cached(cls, repository: str) -> bool:
        with suppress(LecaError):
            return bool(cls(repository, may_fetch=False))
        return False

    @property
    def pinned(self) -> str:
        return f"{PUBLIC}{self._repository}@{self._commit}"

    def _at_hand(self, file: str) -> Path | None:
        return path if (path := self._cache / "snapshots" / self._commit / file).is_file() else None

    def find(self, *files: str) -> Path | None:
        absent = [self._cache / ".no_exist" / self._commit / file for file in files]
        for index, file in enumerate(files):
            path = self._at_hand(file) or (None if absent[index].exists() else self._fetch(file))
            if path is not None:
                # The client notes a missing file only if the answer named its commit, as the
                # hub's does and a mirror's may not.
                for note in absent[:index]:
                    with suppress(OSError):
                        note.parent.mkdir(parents=True, exist_ok=True)
                        note.touch()
                return path
        return None

    def _fetch(self, file: str) -> Path | None:
        """Download `file`, with a progress bar on a terminal. None if the commit lacks it."""
        if not self._may_fetch:
            bare = self.name.removeprefix(PUBLIC)
            raise LecaError(f"{bare} is not a folder; to fetch it from the hub, write {self.name}")
        import huggingface_hub as hub

        place = self._repository, file
        try:
            # Downloading retries for half a minute, so first ask once whether anyone answers.
            hub.get_hf_file_metadata(hub.hf_hub_url(*place, revision=self._commit))
            return Path(hub.hf_hub_download(*place, revision=self._commit))
        except Exception as error:  # The client passes on those of whichever HTTP library it has.
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status == 404 and not isinstance(error, hub.errors.RevisionNotFoundError):
                return None
            # The hub does not tell a stranger whether a model is private or does not exist.
            kind = NoSuchModel if status == 401 else LecaError
            raise self._error(_cause(error, status), kind) from None

    def _error(self, cause: str, kind: type[LecaError]) -> LecaError:
        return kind(f"{self.name} cannot be fetched: {cause}")


def _cause(error: Exception, status: int | None) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.OfflineModeIsEnabled):
        return "it is not in the cache, and HF_HUB_OFFLINE is set"
    if isinstance(error, errors.RevisionNotFoundError):
        return "it has no such commit"
    if status in (401, 403):
        return f"the hub has no such model, or it needs `hf auth login` (HTTP {status})"
    if status is not None:
        return f"the hub answered with HTTP {status}"
    detail = str(error).strip().partition("\n")[0] or type(error).__name__
    is_local = isinstance(error, errors.HFValidationError) or getattr(error, "filename", None)
    return detail if is_local else f"the hub cannot be reached ({detail})"
