"""German."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from types import MappingProxyType

from leca.languages.base import SHORTEST_STEM, Address, Language, any_word, word_set
from leca.languages.de import address, nouns, participles
from leca.languages.de import gender as genders
from leca.languages.de.compounds import NO_UMLAUTS, Compounds
from leca.text.words import Span, common_length

_NOUN_ENDINGS, _LOOSE_NOUN_ENDINGS = "en/e ern/er eln/el en/ s/", "e/ es/ innen/in"
_ADJECTIVE_ENDINGS = ("e", "en", "er", "es", "em")
#: Prefixes that leave their verb, as in "legt … an".
_PARTICLES = word_set(
    "ab an auf aus bei bereit dar durch ein empor entgegen fehl fern fest fort frei gegenüber heim "
    "her herab heran herauf heraus herbei herein herüber herum herunter hervor hin hinauf hinaus "
    "hinein hinunter hinzu hoch los mit nach nieder sicher statt teil um unter über vor voran "
    "voraus vorbei wahr weg weiter wieder wiederher zu zurecht zurück zusammen zwischen"
)
_INFINITIVE = re.compile(r"[^\W\d_]{2,}(en|ern|eln)|\w*(tun|sein)")
_CLAUSE_END = r"(?=\s*(?:[^\w\s-]|$|(?:und|oder|als|wie|aber|sowie|bzw)\b))"
#: What a noun and its verb do not share.
_SUFFIX = re.compile(r"(?<=\w{4})(ungen|ung|ieren|ern|e[mnrst]?|[nst])$")
#: The first half of a compound whose second follows later, as in "Ein- und Ausgabe".
_HALF_COMPOUND = re.compile(r"(\w{3,})-[\s,/]")
_COMMAND = re.compile(r"^\w+n Sie\b|(?:^|\s(?=[a-zäöü]))(\w+n)\W*$")
_MUST, _MAY = r"(?:muss|müss|muß|müß)\w*", r"(?:darf|dürf|durf|soll)\w*"
_NOT = r"(?:nicht|nie|niemals|kein\w*)"


def _declined(stem: str) -> str:
    return " ".join(stem + ending for ending in ("", *_ADJECTIVE_ENDINGS))


class German(Language):
    endings = (
        "t/en et/en e/en te/en ete/en ten/en eten/en st/en est/en end/en "
        "ert/ern ere/ern erte/ern erten/ern elt/eln le/eln elte/eln elten/eln"
    )
    paradigms = (
        *("ich mich mir", "du dich dir", "Du Dich Dir", "er ihn ihm", "wir uns", "ihr euch"),
        *("Sie Ihnen", "sie ihnen", "der die das den dem des", "diese dieser dieses diesen diesem"),
        *map(_declined, ("ein", "mein", "dein", "Dein", "sein", "ihr", "Ihr", "unser")),
        "euer eure euren eurer eures eurem",
    )
    pronouns = word_set(" ".join(paradigms).lower() + " es man sich")
    function_words = word_set(
        "ab aber als also am an auch auf aus bei beim bin bis bist bitte da damit dann darf dass "
        "denn doch durch dürfen für gegen hab habe haben hast hat hatte hatten hier im in ins ist "
        "kann kannst können könnte mit muss müssen nach noch ob oder schon sehr seit sind so soll "
        "sollen sollte über um und unter vom von vor war waren was weil welche welcher welches "
        "wenn wer werde werden wie wird wo worden wurde wurden würde zu zum zur zwischen"
    )
    capitalises_nouns = True

    negation = any_word(r"nichts?|nie(?:mals|mand\w*)?|kein\w*|nirgend\w+|ohne|weder")
    no_negation = any_word(r"nicht (?:nur|zuletzt|wahr)|oder nicht|ohne Zweifel")
    implied_negation = any_word(
        r"nein|nicht\w+|un(?!d\b|s\b|ser|ter|ten\b|ion|ivers|garn)\w{3,}|\w+(?:los|frei)(?:e\w?)?"
        r"|i(?:n(?:akt|korr|komp|kons|off|dir|stab)|lleg|rre)\w+|kaum|wenig\w*|selten"
        r"|erst|nur|außer\w*"
        r"|(?:an)?statt|(?:ge)?(?:fehl|scheiter|mangel|miss(?!ion))\w*|\w*verbot\w*"
        r"|(?:untersag|verbiet|verm[ei]{2}d|verhinder|verweiger|abgelehnt|ausgeschlossen|deaktiv)\w*"
        r"|(?<=, )noch|egal|überflüssig\w*|ablehn\w+|falsch\w*"
    )
    negators = ("nicht", "kein", "keine", "keinen", "keinem", "keiner", "nie", "ohne")
    prohibiting_verb = "dürfen"
    prohibition = any_word(rf"{_MAY}|\w*verbot\w*|untersagt|nicht (?:erlaubt|gestattet|zulässig)")
    exemption = any_word(rf"(?:{_MUST}|brauch\w+)[^,.;]* {_NOT}|{_NOT} [^,.;]*{_MUST}")

    has_dotted_ordinals = True
    leading_words = word_set(
        "der die das den dem des eine einen einem einer eines und oder von vom für im zum zur dass"
    )

    clock_words = "Uhr"
    spoken_times = MappingProxyType(
        {
            "halb HOUR": -30,
            "viertel nach HOUR": 15,
            "viertel vor HOUR": -15,
            "Mittags?": 12 * 60,
            "Mitternacht": 0,
        }
    )
    late_in_day = any_word(r"\w*(?:nachmittag|abend|nacht)s?|mittags")
    number_joint = "und"
    range_words = word_set("bis und oder")
    decimal_word = "Komma"
    number_synonyms = MappingProxyType({"ein": 1, "beide": 2, "doppel": 2, "zwo": 2})
    number_factors = MappingProxyType({"dutzend": 12})
    no_number = any_word(r"beide|doppel|acht (?:geben|nehmen)|außer acht")
    unit_names = MappingProxyType(
        {
            "length-inch": "Zoll,Zoll,Inch",
            "length-foot": "Fuß,Fuß,Füße",
            "speed-mile-per-hour": "Meile pro Stunde,Meilen pro Stunde,Meilen in der Stunde",
            "speed-kilometer-per-hour": "km/h,km/h,Kilometer pro Stunde,Stundenkilometer",
            "temperature-fahrenheit": "Grad Fahrenheit,Grad Fahrenheit,Grad F",
            "dollar": "Dollar,Dollar,US-Dollar",
            "euro": "Euro,Euro",
        }
    )

    def __init__(self, tag: str) -> None:
        super().__init__(tag)
        self._compounds = Compounds(self)

    def _endings(self, word: str, loose: bool) -> list[list[str]]:
        if not word[:1].isupper():
            return super()._endings(word, loose)
        return [e.split("/") for e in (_LOOSE_NOUN_ENDINGS if loose else _NOUN_ENDINGS).split()]

    def _lemmas_of(self, word: str, homographs: bool = True) -> frozenset[str]:
        found, lemma = super()._lemmas_of(word, homographs), self.listed_lemma(word)
        is_inflected = word.islower() and lemma != word
        return found.union(self._behind_participle(word, lemma)) if is_inflected else found

    def _behind_participle(self, word: str, lemma: str | None) -> Iterator[str]:
        """``geteilte`` is a form of ``geteilt``, and so of ``teilen``."""
        for stem in {word.removesuffix(ending) for ending in _ADJECTIVE_ENDINGS}:
            if len(stem) >= SHORTEST_STEM:
                yield from (stem, self.listed_lemma(stem) or stem)
                if lemma is None and stem.endswith("t"):
                    yield from (stem.removeprefix("ge")[:-1] + ending for ending in ("en", "n"))
        if word.startswith("ge") and lemma and lemma[:2] not in word:
            # The dictionary has some under a longer verb: "gegessen" under "weiteressen".
            yield from (lemma[start:] for start in range(2, len(lemma) - SHORTEST_STEM))

    def is_infinitive(self, word: str) -> bool:
        return word.islower() and _INFINITIVE.fullmatch(word) is not None

    def is_verb(self, phrase: str) -> bool:
        """The adjective "offen" looks like an infinitive too, but has no "offt"."""
        last = phrase.split()[-1]
        stem = last.removesuffix("n").removesuffix("e")
        forms = (stem + ending for ending in ("t", "et", "te", "end", "nd"))
        return self.is_infinitive(last) and (
            not self.listed_lemma(last) or last in map(self.listed_lemma, forms)
        )

    def is_command(self, text: str) -> bool:
        found = _COMMAND.search(text)
        return bool(
            found and (not found[1] or self.listed_lemma(found[1].lower()) == found[1].lower())
        )

    def _is_form(self, word: str, lemma: str) -> bool:
        if super()._is_form(word, lemma):
            return True
        if self.is_listed(word) and self.is_listed(lemma):
            return False
        # An unlisted compound inflects as its last part does.
        recase = str.capitalize if lemma[0].isupper() else str.lower
        last = min(common_length(word, lemma), len(lemma) - SHORTEST_STEM)
        return any(
            self.listed_lemma(recase(word[start:])) == recase(lemma[start:])
            for start in range(2, last + 1)
        )

    def _forms_of_first_word(self, words: Sequence[str]) -> list[str]:
        first = words[0]
        if not (first.islower() and words[-1][0].isupper()):
            return self._forms_of_word(first)
        stems = [first.removesuffix(e) for e in _ADJECTIVE_ENDINGS if first.endswith(e)]
        return [first, *(stem + e for stem in stems for e in _ADJECTIVE_ENDINGS)]

    def _guesses(self, lemma: str) -> Iterator[str]:
        if lemma[0].isupper():
            for stem in dict.fromkeys([lemma, nouns.with_umlaut(lemma)]):
                yield from (stem + ending for ending in ("", "e", "er", "en", "ern", "n"))
        else:
            yield from (lemma + ending for ending in _ADJECTIVE_ENDINGS)
            # Participles and zu-infinitives, with "ge" or "zu" at any place.
            stem = lemma[:-1].removesuffix("e") if lemma.endswith("n") else ""
            for cut in range(len(stem)):
                head, tail = stem[:cut], stem[cut:]
                guesses = [f"{head}ge{tail}{end}" for end in ("t", "et", "en")]
                yield from filter(self.is_listed, [*guesses, f"{head}zu{lemma[cut:]}"])
        yield from super()._guesses(lemma)

    def is_compound(self, word: str) -> bool:
        return self._compounds.is_compound(word)

    def parts_of_compound(self, word: str, noun: str, before_hyphen: bool) -> Iterator[Span]:
        return self._compounds.parts(word, noun, before_hyphen)

    def split_verb(self, phrase: str) -> tuple[str, str] | None:
        *others, last = phrase.split()
        rest = " ".join(word for word in others if word != "sich")  # It changes with the person.
        return (rest, last) if self.is_infinitive(last) else None

    def verb_form(self, word: str, verb: str, following: str) -> str | None:
        if word[0].isupper() and word.lower() in (verb, verb + "s"):  # "das Teilen"
            return word
        for particle in sorted(filter(verb.startswith, _PARTICLES)):
            stem = verb.removeprefix(particle)
            if not self.is_infinitive(stem):
                continue
            joined = word.removeprefix(particle).removeprefix("zu")
            if word.startswith(particle) and self.is_form(joined, stem):
                return word
            ends_clause = rf"[^.!?;]*?(?<![\w-]){particle}{_CLAUSE_END}"
            if self.is_form(word, stem) and re.match(ends_clause, following):
                return f"{word} … {particle}"
        return None

    def is_particle(self, word: str) -> bool:
        return word in _PARTICLES

    def first_part(self, noun: str) -> str | None:
        part = re.match(r"\w{5,}?s(?=\w{4})", noun)  # With its linking s.
        return part[0] if part and self.is_listed(part[0][:-1]) else None

    def has_stem_of(self, word: str, text: str) -> bool:
        folded, stem = (each.lower().translate(NO_UMLAUTS) for each in (text, word))
        stem = _SUFFIX.sub("", stem)
        if len(stem) > SHORTEST_STEM and stem in folded.replace("-", ""):
            return True
        halves = _HALF_COMPOUND.findall(folded)
        if any(stem.startswith(half) and stem.removeprefix(half) in folded for half in halves):
            return True
        verb = re.sub(r"(?<=\w{4})ung$", "en", word.lower())  # Its particle may part: "löst … aus".
        return verb != word.lower() and any(
            self.is_form(other[0].lower(), verb)
            or self.verb_form(other[0].lower(), verb, text[other.end() :])
            for other in re.finditer(r"\w+", text)
        )

    def respells(self, word: str, banned: str) -> bool:
        """As *Türe* does *Tür*, *Hauser* does *Häuser*, and *Kenn* does *Kennwort*."""
        forms = {form.translate(NO_UMLAUTS) for form in self.all_forms(banned) if form.istitle()}
        if word.lower() == banned.lower() + "e" or word.translate(NO_UMLAUTS) in forms:
            return True
        is_stump = word.istitle() and banned.startswith(word)
        return is_stump and not (
            self.article_of(self.lemma_of(word)) or self.is_function_word(word)
        )

    def article_of(self, term: str, gender: str | None = None) -> str | None:
        """``der``, ``die`` or ``das`` for a singular noun, perhaps after lowercase words."""
        if gender:
            return genders.ARTICLES[gender]
        *modifiers, noun = term.split() or [""]
        noun = noun.rpartition("-")[2]
        is_noun = noun.istitle() and noun.isalpha() and all(map(str.islower, modifiers))
        if not is_noun:
            return None
        return genders.article_of(noun) if self.is_listed(noun) else self._guessed_article(noun)

    def _guessed_article(self, noun: str) -> str | None:
        """From a suffix or a compound's last part, but not from the "Tory" of "Repository"."""
        heads = (noun[start:].capitalize() for start in range(2, len(noun) - genders.SURE_HEAD + 1))
        is_compound = any(map(self.listed_lemma, heads)) or self.is_compound(noun)
        return (
            genders.article_of(noun)
            if is_compound or genders.lists(noun)
            else genders.by_suffix(noun)
        )

    def wrong_article(self, before: str, article: str) -> int | None:
        return genders.wrong_article(before, article)

    def address_of(self, text: str) -> Address | None:
        return address.address_of(text, self)

    def formal_words(self, text: str) -> list[str]:
        return address.formal_words(text)

    def plural_of(self, noun: str) -> str | None:
        head = noun.rpartition("-")[2]
        is_known = head.isalpha() and (self.is_listed(head) or self.article_of(head))
        plural = nouns.plural_of(head) if is_known and head.istitle() and " " not in noun else None
        return plural and noun.removesuffix(head) + plural

    def participle_of(self, verb: str) -> str | None:
        is_verb = verb.isalpha() and self.is_verb(verb)
        return participles.participle_of(verb, _PARTICLES, self) if is_verb else None
