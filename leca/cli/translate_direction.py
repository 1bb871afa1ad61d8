"""What the files of one direction share in a run: a glossary, a memory, and a model if need be."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from leca import __version__
from leca.cli.arguments import load_glossary, load_translator, search_options, tell
from leca.cli.translate_journal import Journal
from leca.documents.formats.bilingual import is_same_language
from leca.documents.formats.opening import BILINGUAL_FORMATS, File, format_of, read_bitext
from leca.errors import InputError, LecaError
from leca.evaluation.memory import Memory
from leca.loading import load_languages
from leca.terms.term import Request
from leca.text.words import counted

if TYPE_CHECKING:
    from leca.translator import Translation, Translator

#: The arguments that change no translation by the model.
_NO_SETTINGS = {"files", "output", "memory", "previous", "overwrite", "batch_size", "run"}


class Direction:
    def __init__(
        self, args: Namespace, source: str | None, target: str | None, journal: Journal
    ) -> None:
        self.args = args = Namespace(**vars(args) | {"source_lang": source, "target_lang": target})
        self._journal = journal
        self.languages = own = load_languages(args.model, source, target)
        #: With the region that was asked for, which a model may not know.
        self.file_languages = (
            own[0],
            target if target and is_same_language(target, own[1]) else own[1],
        )
        self.glossary = args.glossary and load_glossary(args.glossary, args, own)
        self.memory = Memory(self.file_languages, self.glossary)
        for path in reversed(args.memory or ()):
            self._remember(path)

    def _remember(self, path: Path) -> None:
        """Drafts may be a model's own output, so they are left out."""
        if (format_ := format_of(path)) not in BILINGUAL_FORMATS:
            raise InputError(path, None, "is no translation memory: give TMX, XLIFF or PO")
        pairs = read_bitext(File(path, str(format_)), *self.file_languages).pairs
        self.memory.add(reviewed := [pair for pair in pairs if not pair.is_draft])
        drafts = len(pairs) - len(reviewed)
        others = f", and {drafts} marked for review that are left out" * bool(drafts)
        tell(f"{path}: {counted(len(reviewed), 'translation')}{others}")

    @cached_property
    def translator(self) -> Translator:
        translator = load_translator(self.args)
        translator.check_request(Request("", formality=self.args.formality))
        return translator

    def translated(
        self, requests: Sequence[Request], split: bool | None
    ) -> list[Translation | LecaError]:
        args, options = self.args, search_options(self.args, self.args.nbest)

        def translate(new: list[Request]) -> list[Translation | LecaError]:
            how = args.enforce, options, self.glossary, split, args.bare
            return self.translator.try_requests(new, *how) if new else []

        return self._journal.results(f"{self._settings} {split}", requests, translate)

    @cached_property
    def _settings(self) -> str:
        """A glossary or a model may have been edited under the same name."""
        flags = sorted((k, repr(v)) for k, v in vars(self.args).items() if k not in _NO_SETTINGS)
        model = sorted(Path(self.args.model).glob("*")) if self.args.model else []
        changed = [path.stat().st_mtime_ns for path in (*(self.args.glossary or ()), *model)]
        return repr((__version__, flags, changed))
