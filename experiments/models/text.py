"""Write the training text of a shipped adapter: news, and for German some of Tatoeba."""

from __future__ import annotations

import random
import re
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from experiments.benchmark.corpora import SEED, corpus_folder
from leca.text.files import read_parallel

_VALID_PAIRS = 200
_FORMAL = re.compile(r"\b(Sie|Ihnen|Ihre?[mnrs]?)\b")
_INFORMAL = re.compile(r"\b(du|dich|dir|deine?[mnrs]?|euch|eue?re?[mnrs]?)\b", re.I)
_ARTICLE_AND_NOUN = re.compile(
    r"\b(?i:d(er|ie|as|e[mns])|([kms]?ein|dies|ihr|unser)(e[mnrs]?)?|[ai]m|zu[mr]|vom|ins)"
    r" ([a-zäöüß]+e[mnrs]? )?[A-ZÄÖÜ]"
)


def everyday_pairs(count: int, with_article: bool) -> list[tuple[str, ...]]:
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
        if with_article and not _ARTICLE_AND_NOUN.search(target):
            continue
        if formal and has_noun and not _INFORMAL.search(target):
            kept[source] = source, target
    return random.Random(SEED).sample(list(kept.values()), min(count, len(kept)))


def main() -> None:
    parser = ArgumentParser("python -m experiments.models.text", description=__doc__)
    parser.add_argument("language")
    parser.add_argument("everyday", type=int, help="how many of Tatoeba's pairs")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--news", type=int, help="how many of the news pairs (default: all)")
    parser.add_argument("--articles", action="store_true", help="only Tatoeba's with an article")
    args = parser.parse_args()
    news = corpus_folder(f"wmt-news-en-{args.language}")
    splits = {
        split: list(read_parallel(news / f"{split}.en", news / f"{split}.{args.language}"))
        for split in ("train", "valid")
    }
    if args.news is not None:
        splits["train"] = random.Random(SEED).sample(splits["train"], args.news)
    splits["train"] += everyday_pairs(args.everyday, args.articles) if args.everyday else []
    splits["valid"] = random.Random(SEED).sample(splits["valid"], _VALID_PAIRS)
    args.folder.mkdir(parents=True, exist_ok=True)
    for split, pairs in splits.items():
        for side, code in enumerate(("en", args.language)):
            lines = "".join(pair[side] + "\n" for pair in pairs)
            (args.folder / f"{split}.{code}").write_text(lines, "utf-8")


if __name__ == "__main__":
    main()
