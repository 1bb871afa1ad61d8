"""Rebuild the tables of leca/languages/de/ from nouns.csv of the package german-nouns 1.2.5.

python -m experiments.nouns nouns.csv
"""

from __future__ import annotations

import csv
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from leca.languages.de.nouns import GENDERS, PLURALS, by_ending, with_umlaut
from leca.text.words import common_length

_CREDIT = """\
# The {} of German nouns, from the German Wiktionary's contributors, as compiled in the package
# german-nouns. Licence: CC BY-SA 4.0. A word that the ending of a shorter one predicts is left out.
"""
_ARTICLES = {"m": "der", "f": "die", "n": "das"}
_LEAST_VOTES, _AGREEMENT = 20, 0.95
_CASES = ("nominativ", "genitiv", "dativ", "akkusativ")
Row = Mapping[str, str]


def _article(row: Row) -> str:
    return _ARTICLES.get(row["genus"] or row["genus 1"], "")


def _plural(row: Row) -> str:
    return row["nominativ plural"] or row["nominativ plural 1"]


def _plural_rule(row: Row) -> str:
    noun, plural = row["lemma"], _plural(row)
    stem = max(noun, with_umlaut(noun), key=lambda stem: common_length(stem, plural))
    kept = common_length(stem, plural)
    rule = "¨" * (stem != noun) + "-" * (len(stem) - kept) + plural[kept:]
    return rule if plural.isalpha() and kept else ""


def _write(rows: Sequence[Row], value_of: Callable[[Row], str], path: Path) -> None:
    senses: dict[str, set[str]] = {}
    for row in rows:
        if not {"Vorname", "Nachname", "Toponym", "Suffix"} & set(row["pos"].split(",")):
            noun = row["lemma"].lower()
            # Every verb is also a neuter noun without a plural: "das Wagen", beside "der Wagen".
            is_verb = _article(row) == "das" and noun.endswith("en") and not row["nominativ plural"]
            senses.setdefault(noun, set()).update(() if is_verb else [value_of(row)])
    # Where the sense decides, as in "die Steuer" and "das Steuer", the model has the context.
    values = {noun: found.pop() if len(found) == 1 else "" for noun, found in senses.items()}
    lemmas = set(values)
    for row in rows:
        for column, form in row.items():
            if column == "lemma" or column.startswith(_CASES):
                values.setdefault(form.lower(), "")
    # An ending that nearly always has one value, as -ung or -wagen, stands for unlisted words.
    endings: dict[str, Counter[str]] = defaultdict(Counter)
    for noun in lemmas:
        for start in range(1, len(noun) - 2):
            endings[noun[start:]][values[noun]] += 1
    for ending, votes in endings.items():
        [(value, count)] = votes.most_common(1)
        if count >= max(_LEAST_VOTES, _AGREEMENT * votes.total()):
            values.setdefault(ending, value)
    kept: dict[str, str] = {}
    for word in sorted(filter(str.isalpha, values), key=lambda word: (len(word), word)):
        if (by_ending(kept, word) or "") != values[word]:
            kept[word] = values[word]
    groups = (
        f"[{value}]\n" + textwrap.fill(" ".join(sorted(w for w in kept if kept[w] == value)), 100)
        for value in dict.fromkeys([*sorted(set(kept.values()) - {""}), ""])
    )
    path.write_text(_CREDIT.format(path.stem) + "\n".join(groups) + "\n", "utf-8")
    print(f"{path.name}: {len(kept)} words stand for {len(lemmas)} nouns and their forms")


def main(nouns: Path) -> None:
    with nouns.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    _write(rows, _article, GENDERS)
    # Of several senses the first decides: a model that gets no plural may make one up.
    firsts: dict[str, str] = {}
    for row in rows:
        if _plural(row) == row["lemma"]:  # "Die Leiter" may be right as it stands.
            firsts[row["lemma"]] = ""
        elif rule := _plural_rule(row):
            firsts.setdefault(row["lemma"], rule)
    _write(rows, lambda row: firsts.get(row["lemma"], ""), PLURALS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
