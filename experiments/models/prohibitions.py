"""Prohibitions as they stand on signs, made from the commands in software's menus.

Parallel text has next to none, and a model that has learned "Open" then skips the "Do not".
"""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Sequence

from experiments.benchmark.corpora import EXAMPLES, SEED
from leca.languages import language_of
from leca.text.files import read_lines

#: An English frame, and its translations.
_FRAMES = (
    *[("Do not {}", {"de": "{0} nicht {1}", "fr": "Ne pas {1} {0}"})] * 5,
    ("Don't {}", {"de": "{0} nicht {1}", "fr": "Ne pas {1} {0}"}),
    ("Never {}", {"de": "{0} niemals {1}", "fr": "Ne jamais {1} {0}"}),
    ("Please do not {}", {"de": "{0} bitte nicht {1}", "fr": "Prière de ne pas {1} {0}"}),
)
#: A command's verb, and its object if that is a plain one.
_COMMAND = {
    "en": re.compile(r"(?P<verb>[A-Z][a-z]+)(?P<object>( \w+){0,2})"),
    "de": re.compile(r"(?P<object>([A-ZÄÖÜ]\w+ ){0,2})(?P<verb>\w+[elr]n)"),
    "fr": re.compile(r"(?P<verb>\w+(er|ir|re))(?P<object>( (l[ea]|les|l’|l') ?\w+)?)"),
}
_WITH_OBJECT, _BARE_TIMES = 500, 2


def prohibitions(pairs: Sequence[Sequence[str]], language: str) -> list[tuple[str, ...]]:
    """The verbs of the test in examples/ are left out."""
    tested = {line.split()[-1] for line in read_lines(EXAMPLES / "prohibitions.txt")}
    verbs = {w for source, _ in pairs for w in re.findall(r"\b(?:to|can) (\w+)", source)} - tested
    english, rules, commands = language_of("en"), language_of(language), []
    for source, target in pairs:
        ours, theirs = _COMMAND["en"].fullmatch(source), _COMMAND[language].fullmatch(target)
        if not (ours and theirs) or any(map(english.is_function_word, source.split())):
            continue
        verb, translated = ours["verb"].lower(), theirs["verb"].lower()
        is_noun = theirs.start("verb") > 0 and theirs["verb"].istitle()
        is_verb = verb in verbs and not verb.endswith(("ing", "s")) and not is_noun
        objects = ours["object"].lower(), theirs["object"].strip()
        if (
            is_verb
            and rules.listed_lemma(translated) == translated
            and all(objects) == any(objects)
        ):
            commands.append((verb, objects[0], translated, objects[1]))
    counts = Counter((verb, translated) for verb, _, translated, _ in commands)
    usual = {
        verb: translated for (verb, translated), count in counts.most_common()[::-1] if count > 1
    }
    rng = random.Random(SEED)
    with_object = [command for command in commands if command[1] and command[0] in usual]
    chosen = [(verb, "", translated, "") for verb, translated in usual.items()] * _BARE_TIMES
    made = []
    for verb, thing, translated, its in chosen + rng.sample(
        with_object, min(_WITH_OBJECT, len(with_object))
    ):
        frame, frames = rng.choice(_FRAMES)
        target = frames[language].format(its, translated).strip()
        pair = frame.format(verb + thing), target[0].upper() + target[1:]
        made.append(tuple(map(str.upper, pair)) if rng.random() < 0.1 else pair)
    return made
