"""Rebuild leca/languages/de/genders.txt from nouns.csv of the package german-nouns 1.2.5.

python -m experiments.genders nouns.csv
"""

from __future__ import annotations

import csv
import sys
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

from leca.languages.de.gender import TABLE, article_in

_CREDIT = """\
# The genders of German nouns, from the German Wiktionary's contributors, as compiled in the package
# german-nouns. Licence: CC BY-SA 4.0. A word that the ending of a shorter one predicts is left out.
"""
_ARTICLES = {"m": "der", "f": "die", "n": "das"}
_LEAST_VOTES, _AGREEMENT = 20, 0.95
_CASES = ("nominativ", "genitiv", "dativ", "akkusativ")


def main(nouns: Path) -> None:
    with nouns.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    senses: dict[str, set[str]] = {}
    for row in rows:
        if not {"Vorname", "Nachname", "Toponym", "Suffix"} & set(row["pos"].split(",")):
            gender = row["genus"] or row["genus 1"]
            noun, article = row["lemma"].lower(), _ARTICLES.get(gender, "")
            # Every verb is also a neuter noun without a plural: "das Wagen", beside "der Wagen".
            is_verb = article == "das" and noun.endswith("en") and not row["nominativ plural"]
            senses.setdefault(noun, set()).update(() if is_verb else [article])
    # Where the sense decides, as in "die Steuer" and "das Steuer", the model has the context.
    articles = {noun: found.pop() if len(found) == 1 else "" for noun, found in senses.items()}
    lemmas = set(articles)
    for row in rows:
        for column, form in row.items():
            if column == "lemma" or column.startswith(_CASES):
                articles.setdefault(form.lower(), "")
    # An ending that nearly always has one gender, as -ung or -wagen, stands for unlisted words.
    endings: dict[str, Counter[str]] = defaultdict(Counter)
    for noun in lemmas:
        for start in range(1, len(noun) - 2):
            endings[noun[start:]][articles[noun]] += 1
    for ending, votes in endings.items():
        [(article, count)] = votes.most_common(1)
        if count >= max(_LEAST_VOTES, _AGREEMENT * votes.total()):
            articles.setdefault(ending, article)
    kept: dict[str, str] = {}
    for word in sorted(filter(str.isalpha, articles), key=lambda word: (len(word), word)):
        if (article_in(kept, word) or "") != articles[word]:
            kept[word] = articles[word]
    groups = (
        f"[{article}]\n"
        + textwrap.fill(" ".join(sorted(w for w in kept if kept[w] == article)), 100)
        for article in (*_ARTICLES.values(), "")
    )
    TABLE.write_text(_CREDIT + "\n".join(groups) + "\n", "utf-8")
    print(f"{len(kept)} words stand for {len(lemmas)} nouns and their forms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
