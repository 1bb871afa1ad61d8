"""A made-up corpus in four languages, from model-written parts, for the smoke scale."""

from __future__ import annotations

import json
import random
from itertools import product
from pathlib import Path

from leca.text.files import atomic_folder

_LANGUAGES = ("en", "de", "fr", "zh")
_SUBJECTS = [
    ("Anna", "Anna", "Anna", "安娜"),
    ("Tom", "Tom", "Tom", "汤姆"),
    ("The teacher", "Der Lehrer", "Le professeur", "老师"),
    ("The doctor", "Die Ärztin", "Le médecin", "医生"),
    ("NASA", "Die NASA", "La NASA", "航天局"),
]
_VERBS = [
    ("buys", "kauft", "achète", "购买"),
    ("sells", "verkauft", "vend", "出售"),
    ("finds", "findet", "trouve", "找到"),
    ("paints", "malt", "peint", "描绘"),
]
_OBJECTS = [
    ("apples", "Äpfel", "des pommes", "苹果"),
    ("books", "Bücher", "des livres", "书籍"),
    ("bicycles", "Fahrräder", "des vélos", "自行车"),
    ("flowers", "Blumen", "des fleurs", "鲜花"),
    ("chairs", "Stühle", "des chaises", "椅子"),
]
_PLACES = [
    ("in Paris", "in Paris", "à Paris", "在巴黎"),
    ("in Berlin", "in Berlin", "à Berlin", "在柏林"),
    ("today", "heute", "aujourd'hui", "今天"),
    ("often", "oft", "souvent", "经常"),
]
_ORDERS = ("{0} {1} {2} {3}.", "{0} {1} {3} {2}.", "{0} {1} {2} {3}.", "{0}{3}{1}{2}。")
_HELD_OUT = 16


def write_toy_corpus(folder: Path) -> None:
    rows = list(product(_SUBJECTS, _VERBS, _OBJECTS, _PLACES))
    random.Random(1).shuffle(rows)
    splits = {
        name: [rows.pop() for _ in range(_HELD_OUT)] for name in ("valid", "test", "news")
    } | {"train": rows}
    with atomic_folder(folder) as staged:
        for (name, split), (side, language) in product(splits.items(), enumerate(_LANGUAGES)):
            lines = (_ORDERS[side].format(*(part[side] for part in row)) for row in split)
            (staged / f"{name}.{language}").write_text("\n".join(lines) + "\n", "utf-8")
        terms = ({"terms": [{"en": row[2][0], "de": row[2][1]}]} for row in splits["news"])
        (staged / "news.terms.jsonl").write_text("\n".join(map(json.dumps, terms)) + "\n", "utf-8")
