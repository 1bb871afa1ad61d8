"""Write the training text of a shipped adapter: news, and for German some of Tatoeba.

python -m experiments.models.text LANGUAGE TATOEBA_PAIRS FOLDER
"""

from __future__ import annotations

import random
import re
import sys
from collections import Counter
from pathlib import Path

from experiments.benchmark.corpora import SEED, corpus_folder
from leca.text.files import read_parallel

_VALID_PAIRS = 200
_FORMAL = re.compile(r"\b(Sie|Ihnen|Ihre?[mnrs]?)\b")
_INFORMAL = re.compile(r"\b(du|dich|dir|deine?[mnrs]?|euch|eue?re?[mnrs]?)\b", re.I)


def everyday_pairs(count: int) -> list[tuple[str, ...]]:
    """Short sentences with a noun, which teach articles cheaply.

    Those that say *du* are left out, since news, software and the base model say *Sie*.
    """
    folder = corpus_folder("tatoeba-en-de")
    pairs = list(read_parallel(folder / "train.en", folder / "train.de"))
    after_to = Counter(word for source, _ in pairs for word in re.findall(r" to (\w+)", source))
    after_the = Counter(word for source, _ in pairs for word in re.findall(r" the (\w+)", source))
    verbs = {word for word, count in after_to.items() if count > after_the[word]} - {
        *("a", "the", "my", "his", "her", "our", "their", "this", "that", "an", "it", "what"),
        *("some", "all", "these", "those", "one", "where", "how", "someone", "everyone"),
    }
    kept = {}
    for source, target in pairs:
        first = source.split()[0].lower().strip(",.!")
        addresses = first in (*verbs, "don't", "please") or re.search(r"\byou", source, re.I)
        formal = _FORMAL.search(target, 1) or not (addresses or target.endswith("!"))
        has_noun = re.search(r" (?!Tom|Mari|Mary|Sie\b|Ihn?[re])[A-ZÄÖÜ]", target)
        if formal and has_noun and not _INFORMAL.search(target):
            kept[source] = source, target
    return random.Random(SEED).sample(list(kept.values()), min(count, len(kept)))


def main(language: str, everyday: int, folder: Path) -> None:
    news = corpus_folder(f"wmt-news-en-{language}")
    splits = {
        split: list(read_parallel(news / f"{split}.en", news / f"{split}.{language}"))
        for split in ("train", "valid")
    }
    splits["train"] += everyday_pairs(everyday) if everyday else []
    splits["valid"] = random.Random(SEED).sample(splits["valid"], _VALID_PAIRS)
    folder.mkdir(parents=True, exist_ok=True)
    for split, pairs in splits.items():
        for side, code in enumerate(("en", language)):
            lines = "".join(pair[side] + "\n" for pair in pairs)
            (folder / f"{split}.{code}").write_text(lines, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
