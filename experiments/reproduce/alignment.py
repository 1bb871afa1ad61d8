"""Word alignment by fast_align or, where its binding does not install, by eflomal."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from leca.errors import LecaError

#: Tokenized source and target, with spaces between the words.
Pair = tuple[str, str]
#: The places of a source word and a target word that translate each other.
Links = list[tuple[int, int]]


def align(training: Sequence[Pair], others: Sequence[Pair] = ()) -> Iterator[Links]:
    """The links of each pair in `training`, then of each in `others`."""
    with tempfile.TemporaryDirectory() as scratch:
        if find_spec("systran_align"):
            yield from _fast_align(training, others, Path(scratch))
        elif find_spec("eflomal"):
            yield from _eflomal([*training, *others], Path(scratch))
        else:
            raise LecaError("word alignment needs an aligner: pip install 'leca[reproduce]'")


def _words(text: str) -> list[str]:
    return text.lower().replace("|||", "¦").split()  # ||| parts the sides in fast_align's input.


def _fast_align(training: Sequence[Pair], others: Sequence[Pair], scratch: Path) -> Iterator[Links]:
    """``fast_align -d -o -v`` both ways, joined by grow-diag-final-and. `others` teach nothing."""
    import systran_align

    corpus, *models = (str(scratch / name) for name in ("corpus", "forward", "backward"))
    with open(corpus, "w", encoding="utf-8") as stream:
        for pair in training:
            if all(sides := [" ".join(_words(text)) for text in pair]):
                print(*sides, sep=" ||| ", file=stream)
    systran_align.generate_alignment_probabilities(
        corpus, *models, favor_diagonal=True, optimize_tension=True, variational_bayes=True
    )
    aligner = systran_align.Aligner(*models)
    for pair in (*training, *others):
        sides_words = [_words(text) for text in pair]
        yield sorted(aligner.align(*sides_words)["alignments"]) if all(sides_words) else []


def _eflomal(pairs: Sequence[Pair], scratch: Path) -> Iterator[Links]:
    """The links that both directions find. eflomal takes no seed, so runs differ a little."""
    import eflomal

    paths = scratch / "forward", scratch / "backward"
    sides = ([" ".join(_words(pair[side])) for pair in pairs] for side in (0, 1))
    eflomal.Aligner().align(*sides, *map(str, paths))
    with paths[0].open() as forward, paths[1].open() as backward:
        for one_way, other_way in zip(forward, backward, strict=True):
            links = (link.split("-") for link in set(one_way.split()) & set(other_way.split()))
            yield sorted((int(source), int(target)) for source, target in links)
