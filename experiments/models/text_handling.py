"""What the handling of text achieves and costs: with markup, news and long text."""

from __future__ import annotations

import json
import random
import re
import sys
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from babel.messages.mofile import read_mo
from lxml import etree

from experiments import ROOT
from experiments.benchmark.corpora import SEED, corpus_folder
from experiments.records import write_record
from leca.errors import BAD_INPUT_STATUS, LecaError
from leca.evaluation.scores import score
from leca.terms.glossary import Glossary
from leca.text.files import read_parallel
from leca.translator import Translator

#: Debian's packages of these names install them. Each split has its own.
_CATALOGUES = {"valid": ("coreutils", "dpkg"), "test": ("bash", "findutils", "grep", "sed", "tar")}
_FORMAT_STRINGS = 500
#: C's rule, so that the product's own is not the judge.
_PLACEHOLDER = re.compile(r"%(?:\d+\$)?[-+#0']*[\d*]*(?:\.[\d*]+)?[hlLzjt]*(?:[a-zA-Z%]|<PRI\w+>)")
_TAG = re.compile(r"</?\w[^<>]*>")
#: News sentences that each setting translates before the other's turn, so that drift hits both.
_TURN = 250
#: Each long text is one line, with this many copies of its piece, and then ten times as many.
_COPIES = 80
_LONG_TEXTS = {
    "paragraph": "The dog sleeps. ",
    "matches": "I live in St. Louis now. ",
    "capitals": "I LIVE IN ST. LOUIS NOW. ",
    "spans": "%s has <b>12</b> dogs. ",
}


class Measuring:
    """Keeps each set's sources and translations in `folder`, to be read."""

    def __init__(self, model: str, precision: str, split: str, folder: Path) -> None:
        self._translator = Translator.load(model, precision=precision, target="de")
        self._split, self._folder = split, folder
        folder.mkdir(parents=True, exist_ok=True)

    def _translated(self, name: str, sources: Sequence[str]) -> list[str]:
        return self._kept(name, sources, self._timed(sources)[0])

    def _timed(self, sources: Sequence[str], **options: Any) -> tuple[list[str], float]:
        start = time.process_time()
        results = self._translator.translate(sources, **options)
        return [result.text for result in results], time.process_time() - start

    def _kept(self, name: str, sources: Sequence[str], texts: list[str]) -> list[str]:
        rows = (json.dumps(row, ensure_ascii=False) for row in zip(sources, texts, strict=True))
        (self._folder / f"{name}.jsonl").write_text("".join(row + "\n" for row in rows), "utf-8")
        return texts

    def _corpus(self, name: str) -> list[tuple[str, ...]]:
        return list(
            read_parallel(*(corpus_folder(name) / f"{self._split}.{x}" for x in ("en", "de")))
        )

    def format_strings(self) -> dict[str, Any]:
        messages: set[str] = set()
        for name in _CATALOGUES[self._split]:
            if not (path := Path(f"/usr/share/locale/de/LC_MESSAGES/{name}.mo")).is_file():
                raise LecaError(f"{path} is missing")
            with path.open("rb") as stream:
                ids = (message.id for message in read_mo(stream))
            messages |= {id_ for id_ in ids if isinstance(id_, str) and _PLACEHOLDER.search(id_)}
        sources = random.Random(SEED).sample(sorted(messages), _FORMAT_STRINGS)
        pairs = zip(sources, self._translated("format-strings", sources), strict=True)
        kept = sum(_PLACEHOLDER.findall(a) == _PLACEHOLDER.findall(b) for a, b in pairs)
        return {"strings": len(sources), "kept": kept}

    def markup(self) -> dict[str, Any]:
        """On the lines that have tags. BLEU is taken with the tags left out."""
        rows = [row for row in self._corpus("markup-en-de") if _TAG.search(row[0])]
        sources, references = zip(*rows, strict=True)
        tagged = self._translated("markup", sources)
        plain = self._translated("markup-removed", _untagged(sources))
        structures = [list(map(_structure, side)) for side in (tagged, sources, references)]
        triples = list(zip(*structures, strict=True))
        return {
            "lines": len(rows),
            "source_tags": sum(
                _structure(ours) is not None
                and sorted(_TAG.findall(ours)) == sorted(_TAG.findall(source))
                for ours, source in zip(tagged, sources, strict=True)
            ),
            "source_structure": sum(ours == source for ours, source, _ in triples),
            "reference_structure": sum(ours == reference for ours, _, reference in triples),
            "bleu": score(_untagged(tagged), _untagged(references))["bleu"],
            "bleu_without_tags": score(plain, _untagged(references))["bleu"],
        }

    def news(self, every: int) -> dict[str, Any]:
        sources, references = zip(*self._corpus("wmt-news-en-de")[::every], strict=True)
        self._timed(sources[:16])  # The warm-up.
        turns: dict[str, list[tuple[list[str], float]]] = {"default": [], "bare": []}
        for start in range(0, len(sources), _TURN):
            for name, done in turns.items():
                done.append(self._timed(sources[start : start + _TURN], bare=name == "bare"))
        measured: dict[str, Any] = {"sentences": len(sources)}
        for name, done in turns.items():
            texts = self._kept(f"news-{name}", sources, [t for texts, _ in done for t in texts])
            seconds = sum(seconds for _, seconds in done)
            measured[name] = {"bleu": score(texts, references)["bleu"], "cpu_seconds": seconds}
        return measured

    def growth(self) -> dict[str, Any]:
        """CPU time at ten times the size, as a multiple."""
        glossary, measured = Glossary.of({"St. Louis": "St. Louis"}), {}
        for name, piece in _LONG_TEXTS.items():
            sizes = 2, _COPIES, 10 * _COPIES  # The first is a warm-up.
            _, small, large = (self._timed([piece * n], glossary=glossary)[1] for n in sizes)
            measured[name] = large / small
        return measured


def _untagged(lines: Sequence[str]) -> list[str]:
    return [_TAG.sub("", line) for line in lines]


def _structure(line: str) -> list[tuple[str, int]] | None:
    """Each element's name and number of children, in order. None if it is not well formed."""
    try:
        root = etree.fromstring(f"<line>{line}</line>", etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return None
    return [(str(element.tag), len(element)) for element in root.iter()]


def main() -> int:
    parser = ArgumentParser("python -m experiments.models.text_handling", description=__doc__)
    sets = ["format_strings", "markup", "news", "growth"]
    parser.add_argument("model")
    parser.add_argument("--split", choices=["valid", "test"], default="valid")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="news line to take")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--record", action="store_true", help="write results/text/MODEL/")
    args = parser.parse_args()
    name = Path(args.model).name
    command = " ".join([parser.prog, *sys.argv[1:]])
    try:
        measuring = Measuring(args.model, args.precision, args.split, ROOT / "runs/text" / name)
        for each in args.sets:
            measured = getattr(measuring, each)(*[args.every] * (each == "news"))
            print(each, json.dumps(measured), flush=True)
            if args.record:
                measured |= {"split": args.split, "precision": args.precision}
                write_record(ROOT / f"results/text/{name}/{each}.json", command, SEED, measured)
    except LecaError as error:
        print(f"{parser.prog}: error: {error}", file=sys.stderr)
        return BAD_INPUT_STATUS
    return 0


if __name__ == "__main__":
    sys.exit(main())
