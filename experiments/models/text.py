"""Write the training text of a shipped adapter: software, and for German some of Tatoeba."""

from __future__ import annotations

import random
import re
from argparse import ArgumentParser
from collections import Counter, defaultdict
from pathlib import Path

from experiments.benchmark.corpora import SEED, corpus_folder
from experiments.models.prohibitions import prohibitions
from leca.languages import language_of, lost_negation
from leca.text.files import read_parallel

Pairs = list[tuple[str, ...]]

_VALID_PAIRS, _MOST_WORDS = 200, 45
#: A label stands once more for each of these limits that it keeps.
_LABEL_WORDS = (1, 1, 2)
#: Where programs differ on a text, the earlier one's translation is taken.
_SOFTWARE = ("chromium", "mozilla", "libreoffice", "help")
#: How many of Tatoeba's pairs say du, say Sie, have a verb in two parts, and are none of these.
_EVERYDAY = {"informal": 9000, "formal": 7000, "verb": 11000, None: 12000}
_TWO_PARTS = re.compile(
    r" (\w*ge\w{3,}(t|en)|ab|an|auf|aus|ein|fest|mit|nach|vor|weg|zu|zurück)[.?]"
)
_FINAL_MARK = re.compile(r"""([.:?…]?)["'”“»’)\s]*$""")
_PLURAL_ADDRESS = re.compile(r"\b(euch|eue?re?[mnrs]?)\b|t ihr\b|\b(Ihr|ihr) \w+t\b|\b[Ss]eid\b")


def software_pairs(language: str) -> Pairs:
    """One translation of each text, if it keeps the text's final mark and its negations."""
    folder, chosen = corpus_folder(f"software-en-{language}"), dict[str, tuple[str, ...]]()
    for part in _SOFTWARE:
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for source, target in read_parallel(folder / f"{part}.en", folder / f"{part}.{language}"):
            target = re.sub(r"»([^«»]*)«", r"„\1“", target) if "« " not in target else target
            marks = {_FINAL_MARK.findall(t.replace("...", "…"))[0] for t in (source, target)}
            is_name = source.isupper() and " " not in source  # Of a spreadsheet's function.
            if (
                len(marks) == 1
                and not is_name
                and len(source.split()) <= _MOST_WORDS
                and not lost_negation(source, target, ("en", language))
            ):
                found[source][target] += 1
        for source, targets in found.items():
            chosen.setdefault(source, (source, targets.most_common(1)[0][0]))
    return list(chosen.values())


def everyday_pairs() -> Pairs:
    """Short sentences teach articles, plurals and the two ways of address cheaply."""
    folder, german = corpus_folder("tatoeba-en-de"), language_of("de")
    pairs = list(read_parallel(folder / "train.en", folder / "train.de"))
    after_to = Counter(word for source, _ in pairs for word in re.findall(r" to (\w+)", source))
    after_the = Counter(word for source, _ in pairs for word in re.findall(r" the (\w+)", source))
    verbs = {word for word, count in after_to.items() if count > after_the[word]} - {
        *("a", "the", "my", "his", "her", "our", "their", "this", "that", "an", "it", "what"),
        *("some", "all", "these", "those", "one", "where", "how", "someone", "everyone"),
    }
    kinds: dict[str | None, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for source, target in pairs:
        first = source.split()[0].lower().strip(",.!")
        addresses = first in (*verbs, "don't", "please") or re.search(r"\byou", source, re.I)
        has_noun = re.search(r" (?!Tom|Mari|Mary|Sie\b|Ihn?[re])[A-ZÄÖÜ]", target)
        kind = german.address_of(target)
        if addresses and kind and not _PLURAL_ADDRESS.search(target):
            kinds[kind][source] = source, target
        elif has_noun and not (addresses or kind == "informal" or target.endswith("!")):
            kinds["verb" if _TWO_PARTS.search(target) else None][source] = source, target
    rng = random.Random(SEED)
    return [
        pair
        for kind, count in _EVERYDAY.items()
        for pair in rng.sample(list(kinds[kind].values()), min(count, len(kinds[kind])))
    ]


def main() -> None:
    parser = ArgumentParser("python -m experiments.models.text", description=__doc__)
    parser.add_argument("language")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every n-th software pair")
    parser.add_argument("--pairs", type=int, help="take only this many, before any news")
    parser.add_argument("--words", type=int, help="take only those with up to this many words")
    parser.add_argument("--news", type=int, default=0, help="add this many pairs of news")
    args = parser.parse_args()
    software, address_of = software_pairs(args.language), language_of(args.language).address_of
    pairs = software[:: args.every] + prohibitions(software, args.language)
    # Commands with du are rare in all other text, the base models' included.
    pairs += (pair for pair in software if address_of(pair[1]) == "informal")
    # A label has so few symbols that it hardly counts in the loss, and it has no context to go by.
    for most_words in _LABEL_WORDS:
        pairs += (pair for pair in software if len(pair[0].split()) <= most_words)
    pairs += everyday_pairs() if args.language == "de" else []
    random.Random(SEED).shuffle(pairs)
    pairs = [pair for pair in pairs if not args.words or len(pair[0].split()) <= args.words]
    pairs = pairs[: args.pairs]
    if args.news:
        folder = corpus_folder(f"wmt-news-en-{args.language}")
        news = list(read_parallel(folder / "train.en", folder / f"train.{args.language}"))
        pairs += random.Random(SEED).sample(news, args.news)
    args.folder.mkdir(parents=True, exist_ok=True)
    for split, own in (("valid", pairs[:_VALID_PAIRS]), ("train", pairs[_VALID_PAIRS:])):
        for side, code in enumerate(("en", args.language)):
            lines = "".join(pair[side] + "\n" for pair in own)
            (args.folder / f"{split}.{code}").write_text(lines, "utf-8")


if __name__ == "__main__":
    main()
