"""A toy language pair that a tiny model learns in seconds.

Each noun has several equally likely translations, so only a constraint can tell which is meant.
"""

import random

NOUNS = {
    "dog": ["Hund", "Köter", "Rüde"],
    "house": ["Haus", "Gebäude", "Heim"],
    "car": ["Auto", "Wagen", "PKW"],
    "child": ["Kind", "Balg", "Knirps"],
    "garden": ["Garten", "Park", "Beet"],
    "phone": ["Telefon", "Handy", "iPhone"],
    "doctor": ["Arzt", "Doktor", "Mediziner"],
    "boat": ["Boot", "Kahn", "Schiff"],
}
VERBS = {"sees": "sieht", "loves": "liebt", "finds": "findet", "needs": "braucht"}
ADJECTIVES = {"old": "alte", "new": "neue", "red": "rote", "small": "kleine"}
FREQUENT_WORDS = 2  # The article, with and without its capital.


def pairs(count, seed):
    """(source, target, the target's nouns)"""
    rng = random.Random(seed)
    for _ in range(count):
        source, target, nouns = [], [], []
        for place, noun in enumerate(rng.sample(sorted(NOUNS), 2)):
            if place:
                verb = rng.choice(sorted(VERBS))
                source, target = [*source, verb], [*target, VERBS[verb]]
            adjectives = rng.sample(sorted(ADJECTIVES), rng.randint(0, 1))
            nouns.append(rng.choice(NOUNS[noun]))
            source += ["the" if place else "The", *adjectives, noun]
            target += ["das" if place else "Das", *map(ADJECTIVES.get, adjectives), nouns[-1]]
        yield " ".join(source) + ".", " ".join(target) + ".", nouns


def write_lines(path, lines):
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def lines_of(path):
    return path.read_text(encoding="utf-8").split("\n")[:-1]


def write_corpus(folder, sizes):
    for seed, (split, count) in enumerate(sizes.items()):
        sources, targets, nouns = zip(*pairs(count, seed), strict=True)
        write_lines(folder / f"{split}.en", sources)
        write_lines(folder / f"{split}.de", targets)
        write_lines(folder / f"{split}.terms", map("\t".join, nouns))
    return folder
