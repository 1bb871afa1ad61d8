"""Words that no corpus has: the names, codes and rare synonyms that glossaries are full of."""

from __future__ import annotations

import random
import string
from collections.abc import Callable, Sequence

_SYMBOLS = "+#%&/_.*@$€°²³®™µ=:'<>[]|~"
_DOMAINS = ("com", "org", "net", "de", "io")
# Accented Latin, Greek, Cyrillic, Arabic, Devanagari, kana, Han, Hangul, symbols and emoji.
_SCRIPTS = (
    (0xC0, 0x17F), (0x3B1, 0x3C9), (0x410, 0x44F), (0x627, 0x63A), (0x905, 0x939),
    (0x3041, 0x3096), (0x4E00, 0x9FA5), (0xAC00, 0xD7A3), (0x2600, 0x26FF), (0x1F300, 0x1F64F),
)  # fmt: skip


def stand_in(rng: random.Random) -> str:
    """Like those that `leca.engine.masking` shows a model."""
    return f"X{rng.randint(1, 15)}" if rng.random() < 0.15 else "".join(rng.sample("JKQVWXYZ", 2))


class WordMaker:
    """Makes words up, mostly from parts of `real_words`, so that they look like the language."""

    def __init__(self, real_words: Sequence[str], rng: random.Random) -> None:
        self._real, self._rng = real_words, rng

    def synonym_of(self, word: str) -> str:
        """A word that could take the place of `word`: it keeps its capital, often its ending."""
        made = self._rng.choices(
            [
                lambda: self._stem() + word.lower(),
                lambda: self._stem() + word[-self._rng.randint(1, 4) :].lower(),
                lambda: self._stem() + self._any().lower(),
                lambda: self._any().lower(),
                self._blend,
                self._syllables,
            ],
            [2, 3, 3, 2, 3, 2],
        )[0]()
        if not word[0].isupper():
            return made
        made = made[0].upper() + made[1:]
        roll = self._rng.random()
        if roll < 0.08:
            return f"{self.name()}-{made}"
        return f"{self._any().lower()} {made}" if roll < 0.16 else made

    def name(self) -> str:
        """A name, brand, code or tag."""
        makers: list[tuple[Callable[[], str], float]] = [
            (self._capitalised, 5),
            (lambda: " ".join(self._capitalised() for _ in range(self._rng.randint(2, 3))), 3),
            (lambda: self._rng.choice([self._stem, self._capitalised])() + self._capitalised(), 2),
            (lambda: self._draw(string.ascii_uppercase, 2, 6), 1.5),
            (self._code, 3),
            (lambda: f"{self._capitalised()} {self._code()}", 1),
            (self._with_symbols, 1.5),
            (self._foreign, 2),
        ]
        functions, weights = zip(*makers, strict=True)
        return str(self._rng.choices(functions, weights)[0]())

    def compounds(self, *words: str) -> list[str]:
        """Each of `words` behind one made-up part, so that they keep their gender and endings."""
        front = self._rng.choice([self._stem, self._any])().lower()
        return [(front.capitalize() if word.istitle() else front) + word.lower() for word in words]

    def identifier(self) -> str:
        words = (
            self._rng.choice([self._any, self._stem])() for _ in range(self._rng.randint(1, 2))
        )
        return self._rng.choice(["", "_"]).join(words).lower()

    def placeholder(self, number: int) -> str:
        """The `number`-th of its sentence, or something else that a translation must keep."""
        name, other, letter = self.identifier(), self._stem(), self._rng.choice("sssddufi")
        forms = {
            stand_in(self._rng): 20,
            f"%{letter}": 8,
            f"%{number}${letter}": 1,
            f"%({name}){letter}": 1,
            f"%{self._rng.choice(['.2f', 'lu', '02d', '@', number])}": 1,
            f"{{{self._rng.choice([number - 1, number, ''])}}}": 3,
            f"{{{name}}}": 3,
            f"{{{{{name}}}}}": 2,
            f"${{{name.upper()}}}": 1,
            f"`{name}{self._rng.choice(['', '()'])}`": 1,
            f"--{name}": 0.5,
            f"https://{other}.{self._rng.choice(_DOMAINS)}/{name}": 1,
            f"{name}@{other}.{self._rng.choice(_DOMAINS)}": 1,
            f"{self._rng.choice(['/', '~/', './', ''])}{other}/{name}.{self._stem()[:3]}": 1,
        }
        return self._rng.choices(list(forms), list(forms.values()))[0]

    def emoji(self) -> str:
        return chr(self._rng.randint(*_SCRIPTS[-1]))

    def _any(self) -> str:
        return self._rng.choice(self._real)

    def _draw(self, characters: str, least: int, most: int) -> str:
        return "".join(self._rng.choices(characters, k=self._rng.randint(least, most)))

    def _stem(self) -> str:
        return self._any()[: self._rng.randint(2, 8)].lower()

    def _blend(self) -> str:
        return self._stem() + self._any()[-self._rng.randint(2, 6) :].lower()

    def _syllables(self) -> str:
        return "".join(
            self._draw("bcdfghjklmnpqrstvwxz", 1, 2) + self._draw("aeiouy", 1, 1)
            for _ in range(self._rng.randint(1, 4))
        ) + self._draw("klnrstx", 0, 2)

    def _capitalised(self) -> str:
        return self._rng.choice([self._blend, self._syllables, self._stem])().capitalize()

    def _code(self) -> str:
        alphabets = (string.ascii_uppercase, string.digits, string.digits, string.ascii_letters)
        parts = [
            self._draw(self._rng.choice(alphabets), 1, 4) for _ in range(self._rng.randint(1, 4))
        ]
        return self._rng.choice(["", "", "-", "-", ".", "_", "/"]).join(parts)

    def _with_symbols(self) -> str:
        core = self._rng.choice([self._code, self._stem, lambda: self._draw(string.digits, 1, 2)])()
        if self._rng.random() < 0.3:
            return core.join(self._rng.choice(["<>", "{}", "[]", "%%", "()"]))
        return (
            core
            + self._rng.choice(["", "", " "])
            + self._draw(_SYMBOLS, 1, 1) * self._rng.choice([1, 1, 2])
        )

    def _foreign(self) -> str:
        if self._rng.random() < 0.4:
            word = self._capitalised()
            cut = self._rng.randint(0, len(word))
            return word[:cut] + chr(self._rng.randint(*_SCRIPTS[0])) + word[cut:]
        low, high = self._rng.choice(_SCRIPTS)
        length = self._rng.randint(1, 6 if high < 0x800 else 3)
        return "".join(chr(self._rng.randint(low, high)) for _ in range(length))
