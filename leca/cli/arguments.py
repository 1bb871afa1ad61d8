"""Argument types and options that several subcommands share."""

from __future__ import annotations

import gc
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from leca.collector import collector_paused
from leca.errors import LecaError
from leca.paths import ADAPTERS, BUNDLED, DEFAULT_MODEL, PUBLIC
from leca.search.options import ENFORCE_MODES, SearchOptions
from leca.terms.glossary import Glossary, GlossaryOptions
from leca.text.files import atomic_file
from leca.text.words import counted

if TYPE_CHECKING:
    from leca.translator import Translator

#: The language of a source for which nothing names one.
DEFAULT_SOURCE = "en"
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"expected a whole number from {least} up, not {text!r}")
        return int(text)

    return whole_number


def add_model(parser: ArgumentParser, default: str | None = None, **how: Any) -> None:
    """``--model``, and the languages that choose among a public model's directions."""
    names = ", ".join((*ADAPTERS, BUNDLED, f"{PUBLIC}OWNER/NAME"))
    parser.add_argument(
        "--model",
        default=default,
        help=f"{names}, or a folder from `leca pack` or `leca import` "
        f"(default: {default or f'{DEFAULT_MODEL}, or the one that -s and -t ask for'})",
        **how,
    )
    add_direction(parser, **how)


def add_direction(parser: ArgumentParser, **how: Any) -> None:
    for flag, side in (("-s", "source"), ("-t", "target")):
        parser.add_argument(
            flag, f"--{side}-lang", metavar="LANG", help="default: the model's", **how
        )


def add_target_language(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-t", "--target-lang", metavar="LANG", help="default: Chinese if the references look it"
    )


def add_enforce(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--enforce",
        choices=ENFORCE_MODES,
        default="hard",
        help="default: hard, which guarantees terms",
    )


def add_decoding(parser: ArgumentParser) -> None:
    """What `search_options` and `load_translator` read, besides the model."""
    add, defaults = parser.add_argument, SearchOptions
    add_enforce(parser)
    add("--beam", type=at_least(1), default=defaults.beam, metavar="N")
    add("--batch-size", type=at_least(1), default=defaults.batch_size, metavar="N")
    add("--early-stop", action="store_true", help="a faster search that may stop too soon")
    add("--full-grid", action="store_true", help="a slower search, which prunes no hypothesis")
    add(
        "--precision",
        choices=["auto", "int8", "bf16", "fp16", "fp32"],
        default="auto",
        help="of the matrix products (default: auto, the fastest on this processor)",
    )
    add("--device", default="cpu", help="such as cuda:0 (default: cpu)")


def search_options(args: Namespace, nbest: int = 1) -> SearchOptions:
    return SearchOptions(
        args.beam,
        nbest,
        early_stop=args.early_stop,
        full_grid=args.full_grid,
        batch_size=args.batch_size,
    )


def load_translator(args: Namespace) -> Translator:
    with collector_paused():
        from leca.translator import Translator

        translator = Translator.load(
            args.model,
            device=args.device,
            precision=args.precision,
            source=args.source_lang,
            target=args.target_lang,
        )
        gc.freeze()  # All this lives until the command ends, so no later search need visit it.
    # The sentences under way hold many objects, few of which are garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return translator


def add_glossary(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--glossary",
        type=Path,
        action="append",
        metavar="FILE",
        help="TSV, CSV, a = list, XLSX, TBX or TMX; of several, the later wins",
    )
    GlossaryOptions.add_flags(parser)


def load_glossary(
    paths: Sequence[Path], args: Namespace, defaults: Sequence[str | None] = (None, None)
) -> Glossary:
    """Read them for the languages of -s and -t, or else `defaults`, and say what was read."""
    languages = args.source_lang or defaults[0], args.target_lang or defaults[1]
    if not (languages[0] and languages[1]):
        raise LecaError("give the glossary's languages with -s and -t")
    source, target, options = languages[0], languages[1], GlossaryOptions.of_flags(args)
    return Glossary.merged([_told(p, Glossary.load(p, source, target, options)) for p in paths])


def _told(path: Path, glossary: Glossary) -> Glossary:
    avoided = sum(len(entry.avoid) for entry in glossary.entries)
    count = counted(len(glossary.entries), "entry", "entries")
    if avoided:
        count += f", with {counted(avoided, 'term')} to avoid"
    for note in (count, *glossary.notes):
        tell(f"{path}: {note}")
    return glossary


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="written only if all goes well"
    )


def opened(output: Path | None) -> AbstractContextManager[TextIO]:
    return nullcontext(sys.stdout) if output is None else atomic_file(output)


def files_in(folder: Path, output: Path | None = None) -> list[Path]:
    """At any depth, but none that is hidden, or in an `output` that lies inside the folder."""
    skipped, files = output and output.resolve(), list[Path]()
    for parent, folders, names in os.walk(folder):
        folders[:] = [n for n in folders if n[0] != "." and Path(parent, n).resolve() != skipped]
        files += (Path(parent, name) for name in names if name[0] != ".")
    return sorted(filter(Path.is_file, files))


def summary(terms: Counter[bool] | None, warnings: int) -> list[str]:
    """The counts that end a run. `terms` counts a glossary's by whether they were found."""
    counts = [] if terms is None else [f"{terms[True]} of {counted(terms.total(), 'term')} applied"]
    return counts + [counted(warnings, "warning")] * bool(warnings)


def tell(message: str) -> None:
    """Progress and warnings stay out of the results."""
    print(message, file=sys.stderr)
