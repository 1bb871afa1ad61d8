"""The rules for any language. A language's module fills in its tables and overrides what differs.

The dictionary is simplemma's. It gives a word one lemma, but many have two: ``Karren`` is a lemma
itself, and the plural of ``Karre``. And a glossary has words that no dictionary has. Regular
endings cover both.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise, product
from typing import TYPE_CHECKING, Literal

from leca.text.words import WORD, Span, base_language

if TYPE_CHECKING:
    from babel import Locale

Address = Literal["formal", "informal"]

SHORTEST_STEM = 3
#: Up to this length, a word in capitals is likelier an acronym (WHO, US) than a shouted word.
ACRONYM_LETTERS = 3
GENDERS = ("masculine", "feminine", "neuter")
_MOST_FORMS = 10
_ROUND_DIGITS = 4
_HYPHENATED = re.compile(r"(?<![\w-])[a-z][a-z\d]*(?:-[a-z\d]+)+(?![\w-])")
_SPEAKABLE = re.compile("(?=.*[aeiouy])[a-z]+")
_ATTRIBUTE = re.compile(r"(?:data|aria)-[a-z-]+(?:=| attribut)")
_CLAUSE_END = re.compile(r"[,;:.!?]\s|[()–—]")
#: What is known of languages that have no module.
_PLURAL_IN_S = {"es", "pt"}
_DOTTED_ORDINALS = {"cs", "da", "et", "fi", "hr", "hu", "lv", "no", "pl", "sk", "sl", "tr"}


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def any_word(pattern: str) -> re.Pattern[str]:
    """Finds whole words, in any case."""
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)", re.IGNORECASE)


class Language:
    #: Regular endings, each as the form's, a slash and the lemma's, with the commonest first.
    endings = ""
    #: These would make ``Arbeiter`` a form of ``Arbeit``, so they count only for unlisted words.
    loose_endings = ""
    #: Forms that the dictionary lists under another lemma.
    second_lemmas: Mapping[str, str] = {}
    #: All the forms of each pronoun and article, which the dictionary mixes up.
    paradigms: Sequence[str] = ()
    #: Forms that translate differently from their lemma, so that its glossary entry is not theirs.
    uninflected: frozenset[str] = frozenset()
    #: Words of grammar, which a translation may do without.
    function_words: frozenset[str] = frozenset()
    #: Pronouns and articles, whose form in a translation the grammar decides.
    pronouns: frozenset[str] = frozenset()
    #: Verbs that show a text to be a statement, rather than an instruction.
    auxiliaries: frozenset[str] = frozenset()
    #: Whether every noun has a capital.
    capitalises_nouns = False
    #: Whether it is written with the letters of ASCII alone.
    is_ascii = False

    #: What surely negates, what only looks like that, and what else may carry a negation.
    negation: re.Pattern[str] | None = None
    no_negation: re.Pattern[str] | None = None
    implied_negation: re.Pattern[str] | None = None
    #: The words of which a search may force any one, to bring a lost negation back.
    negators: Sequence[str] = ()
    #: The lemma of the verb in "must not".
    prohibiting_verb = ""
    #: "Must not", and "need not".
    prohibition: re.Pattern[str] | None = None
    exemption: re.Pattern[str] | None = None

    #: Whether an ordinal number has a dot.
    has_dotted_ordinals = False
    #: Abbreviations that Moses's lists lack, since a lowercase word follows them.
    lowercase_abbreviations = word_set("ca cf etc max min")
    #: Abbreviations that no sentence ends with, although they end in a single letter.
    inner_abbreviations: frozenset[str] = frozenset()
    #: Words that no sentence ends with.
    leading_words: frozenset[str] = frozenset()
    #: What begins a sentence, even after an abbreviation such as "U.S.".
    opener: re.Pattern[str] | None = None

    #: Whether times have "am" and "pm".
    has_twelve_hours = False
    #: A pattern for what marks a number as a time, and may stand before its minutes.
    clock_words = ""
    #: Patterns for times in words, around HOUR and MINUTE, with the minutes to add.
    spoken_times: Mapping[str, int] = {}
    #: What allows a time to be twelve hours later than it reads.
    late_in_day: re.Pattern[str] | None = None
    #: What may join the words of one number. Without it, number words are never required.
    number_joint = ""
    #: What stands between the ends of a range, besides a dash.
    range_words: frozenset[str] = frozenset()
    decimal_word: str | None = None
    ordinal_suffix = ""
    #: Words for numbers that CLDR lacks, and those that multiply the number before them.
    number_synonyms: Mapping[str, int] = {}
    number_factors: Mapping[str, int] = {}
    #: Where number words are in doubt, or are no quantity.
    no_number: re.Pattern[str] | None = None
    #: In place of CLDR's: a unit's singular, its plural and any other spellings, between commas.
    unit_names: Mapping[str, str] = {}

    def __init__(self, tag: str) -> None:
        #: As it was given, and without its region.
        self.tag, self.code = tag, base_language(tag)
        if self.code in _PLURAL_IN_S:
            self.loose_endings = "s/ es/"
        self.has_dotted_ordinals |= self.code in _DOTTED_ORDINALS
        self.listed_lemma = lru_cache(2**16)(self._listed_lemma)
        self.is_listed = lru_cache(2**16)(self._is_listed)
        self.is_form = lru_cache(2**16)(self._is_form)
        self.lemma_of = lru_cache(2**16)(self._lemma_of)
        self.lemmas_of = lru_cache(2**16)(self._lemmas_of)
        self.likely_forms = lru_cache(2**12)(self._likely_forms)

    # The dictionary

    @cached_property
    def has_dictionary(self) -> bool:
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

        return self.code in SUPPORTED_LANGUAGES

    @cached_property
    def _dictionary(self) -> Mapping[str, str]:
        from leca.languages.dictionaries import dictionaries

        return dictionaries().get_dictionary(self.code) if self.has_dictionary else {}

    def _lemma_of(self, word: str) -> str:
        """The word itself if it is unknown, or if the language has no dictionary."""
        from leca.languages.dictionaries import lemmatizer

        return lemmatizer().lemmatize(word, self.code) if word and self.has_dictionary else word

    def _listed_lemma(self, word: str) -> str | None:
        """What the dictionary lists for `word` in this very case. It never guesses."""
        return self._dictionary.get(word)

    def _is_listed(self, word: str) -> bool:
        """Whether the dictionary has `word`, with or without a capital."""
        return any(map(self.listed_lemma, (word, word.lower(), word.capitalize())))

    def is_real_word(self, word: str) -> bool:
        """Whether it is listed, or made of listed words. Without a dictionary, any word is."""
        if not self.has_dictionary or self.is_listed(word) or self.is_function_word(word):
            return True
        *firsts, last = re.split("[-'’]", word)
        if not firsts:
            return self.is_compound(word) or any(map(str.isdigit, word))
        return bool(last) and all(len(p) == 1 or self.is_real_word(p) for p in [*firsts, last])

    def is_function_word(self, word: str) -> bool:
        return (lower := word.lower()) in self.function_words or lower in self.pronouns

    def is_pronoun(self, word: str) -> bool:
        """Or an article. "IT" and "US" are none."""
        return word.lower() in self.pronouns and word[1:] == word[1:].lower()

    def is_acronym(self, word: str) -> bool:
        """Whether its capitals are its own, rather than a sign of shouting."""
        return word.isupper() and (len(word) <= ACRONYM_LETTERS or self.listed_lemma(word) == word)

    # Forms

    def _endings(self, word: str, loose: bool) -> list[list[str]]:
        return [pair.split("/") for pair in (self.loose_endings if loose else self.endings).split()]

    def _lemma(self, word: str) -> str | None:
        """A capital makes another word only where nouns have one."""
        lowered = word.istitle() and not self.capitalises_nouns
        if lowered and (lemma := self.listed_lemma(word.lower())):
            return lemma.capitalize()
        return self.listed_lemma(word)

    def _lemmas_of(self, word: str, homographs: bool = True) -> frozenset[str]:
        """What `word` may be a form of, itself included.

        With `homographs`, a listed word may also be a form of another word than its listed lemma.
        """
        lemma = self._lemma(word)
        found = {word, lemma or word, self.second_lemmas.get(word, word)}
        endings = self._endings(word, loose=False) if homographs or not lemma else []
        if lemma is None:
            endings += self._endings(word, loose=True)
        elif lemma != word:
            endings.append(["s", ""])  # French "vertes" is listed under "vert", not "verte".
        for ending, replacement in endings:
            stem = word.removesuffix(ending) + replacement
            if word.endswith(ending) and (len(stem) >= SHORTEST_STEM or stem.isupper()):
                found.add(stem)
        if homographs and lemma and not self.is_infinitive(lemma):
            # A participle may be listed as a lemma, and as a form of its verb.
            found.add(self._lemma(lemma) or lemma)
        return frozenset(found)

    def is_infinitive(self, word: str) -> bool:
        """Whether it looks like one, in a language where that shows."""
        return False

    def is_plural(self, word: str) -> bool | None:
        """Whether an inflected word may be a noun's plural. None if its ending cannot tell."""
        return None

    def _is_form(self, word: str, lemma: str) -> bool:
        """A plural such as ``Daten`` is no lemma, and its singular is no form of it."""
        return lemma in self.lemmas_of(word)

    def _likely_forms(self, phrase: str) -> tuple[str, ...]:
        """A few common forms, the phrase itself first. Its first and last words inflect."""
        if not self.has_dictionary:
            return (phrase,)
        if " " not in phrase:
            return tuple(self._forms_of_word(phrase)[:_MOST_FORMS])
        words = phrase.split(" ")
        firsts, lasts = self._forms_of_first_word(words), self._forms_of_word(words[-1])
        ranks = sorted(product(range(len(firsts)), range(len(lasts))), key=sum)
        forms = (" ".join([firsts[i], *words[1:-1], lasts[j]]) for i, j in ranks)
        return tuple(dict.fromkeys(forms))[: 2 * _MOST_FORMS]

    def all_forms(self, phrase: str) -> tuple[str, ...]:
        """Every regular form of a phrase that may itself be inflected, the phrase first."""
        own = [forms.split() for forms in self.paradigms if phrase in forms.split()]
        if own or not self.has_dictionary or self.is_function_word(phrase):
            return tuple(dict.fromkeys([phrase, *(form for forms in own for form in forms)]))
        start, space, last = phrase.rpartition(" ")
        lemmas = dict.fromkeys([last, self._lemma(last) or last])
        if start:
            forms = [f for lemma in lemmas for f in self.likely_forms(start + space + lemma)]
        else:
            forms = [f for lemma in lemmas for f in self._forms_of_word(lemma)]
        return tuple(dict.fromkeys(forms))

    def _forms_of_first_word(self, words: Sequence[str]) -> list[str]:
        return self._forms_of_word(words[0])

    def _forms_of_word(self, lemma: str) -> list[str]:
        """Guess freely, and keep the guesses that the dictionary bears out."""
        if not lemma[-1:].isalpha():
            return [lemma]
        is_known = self.is_listed(lemma)
        forms = (
            guess
            for guess in self._guesses(lemma)
            if self.is_form(guess, lemma) and (not is_known or self._lemma(guess))
        )
        return list(dict.fromkeys([lemma, *forms]))

    def _guesses(self, lemma: str) -> Iterator[str]:
        endings = self._endings(lemma, loose=False) + self._endings(lemma, loose=True)
        return (lemma.removesuffix(old) + new for new, old in endings if lemma.endswith(old))

    # Parts of speech

    def is_verb(self, phrase: str) -> bool | None:
        """Whether a dictionary form is a verb's. None if that does not show."""
        return None

    def usage_of(self, text: str, span: Span, lemma: str) -> str | None:
        """As a "verb" or a "noun", if the words around a form of `lemma` leave no doubt."""
        return None

    def is_command(self, text: str) -> bool:
        """Whether it has the shape of an instruction, whose source then begins with a verb."""
        return False

    def identifiers(self, text: str, surely: bool = False) -> list[Span]:
        """Hyphenated names from code, such as ``wp-content``, of which a part is no word.

        With `surely`, that part cannot even be spoken, as the one of ``colo-rectal`` can.
        """
        found = []
        for name in _HYPHENATED.finditer(text) if "-" in text and self.has_dictionary else ():
            parts = (part for part in name[0].split("-") if len(part) > 1 and part[0].isalpha())
            odd = (part for part in parts if not (surely and _SPEAKABLE.fullmatch(part)))
            if _ATTRIBUTE.match(text, name.start()) or not (
                all(map(self.listed_lemma, odd)) or self.is_listed(name[0])
            ):
                found.append(name.span())
        return found

    # Words inside other words, and words that split

    def is_compound(self, word: str) -> bool:
        """Whether it is several listed words, written as one."""
        return False

    def parts_of_compound(self, word: str, noun: str, before_hyphen: bool) -> Iterator[Span]:
        """Where in `word` a form of `noun` stands, if all else in it is listed words."""
        return iter(())

    def split_verb(self, phrase: str) -> tuple[str, str] | None:
        """A phrase's other words and its verb, if a sentence may put them apart."""
        return None

    def verb_form(self, word: str, verb: str, following: str) -> str | None:
        """How `verb` is written, if `word` is it in a way that `is_form` does not know.

        `following` is the rest of the text, in which a separated particle may end the clause.
        """
        return None

    def is_particle(self, word: str) -> bool:
        """Whether it may be the prefix of a verb that stands earlier in its clause."""
        return False

    def joins_into_word(self, word: str, joint: str, other: str, is_first: bool) -> bool:
        """Whether `word`, with the `other` that `joint` ties to it, is a word of another sense."""
        return joint == "-" and len(other) == 1 and other.isalpha()  # mail, in e-mail

    def first_part(self, noun: str) -> str | None:
        """The first part of a compound, if its end is plain to see."""
        return None

    def has_stem_of(self, word: str, text: str) -> bool:
        """Whether `text` has `word` as the stem of another: a noun may have become a verb."""
        stem = word.lower()[: max(SHORTEST_STEM + 2, len(word) - 2)]
        starts = (other.lower().startswith(stem) for other in WORD.findall(text))
        return len(stem) > SHORTEST_STEM and any(starts)

    def respells(self, word: str, banned: str) -> bool:
        """Whether `word`, though the word list may have it, only disguises a word to avoid."""
        return False

    # Hints for the model

    def article_of(self, term: str, gender: str | None = None) -> str | None:
        """The article that shows a noun's gender to a model, which knows none for rare nouns."""
        return None

    def wrong_article(self, before: str, article: str) -> int | None:
        """Where an article starts that ends the text `before` a noun, and is no form of its own."""
        return None

    def plural_of(self, noun: str) -> str | None:
        """None if it is not known, or looks like the singular."""
        return None

    def participle_of(self, verb: str) -> str | None:
        """The past participle, if it is known."""
        return None

    def is_past(self, word: str) -> bool:
        """Whether it is a verb's past tense or past participle."""
        return False

    def formal_words(self, text: str) -> list[str]:
        """The words that address the reader formally."""
        return []

    def address_of(self, text: str) -> Address | None:
        """How it addresses its reader. None if it does not, or if there are no rules to tell."""
        return None

    # Negation

    def negations(self, text: str) -> list[Span]:
        """The words that surely negate."""
        if self.negation is None:
            return []
        if self.no_negation:
            text = self.no_negation.sub(lambda found: " " * len(found[0]), text)
        return [found.span() for found in self.negation.finditer(text)]

    def count_negated_clauses(self, text: str) -> int:
        """Those that a translation cannot join. One "nor" or "or" may serve a list of them."""
        negations = self.negations(text)
        gaps = (text[end:start] for (_, end), (start, _) in pairwise(negations))
        return bool(negations) + sum(
            bool(_CLAUSE_END.search(gap)) and len(gap.split()) > 1 for gap in gaps
        )

    def negation_carriers(self, text: str) -> list[Span]:
        """All the words that may carry a negation, such as "without", "unable" and "forbidden"."""
        patterns = filter(None, (self.negation, self.implied_negation))
        return sorted({found.span() for pattern in patterns for found in pattern.finditer(text)})

    def forbids(self, text: str) -> Span | None:
        """Where it says "must not"."""
        found = self.prohibition and self.prohibition.search(text)
        return found.span() if found else None

    def only_exempts(self, text: str) -> bool:
        """Whether it says "need not", and nowhere "must not"."""
        return bool(self.exemption and self.exemption.search(text)) and not self.forbids(text)

    # Sentences

    @cached_property
    def abbreviations(self) -> frozenset[str]:
        """Moses's list. A language that has none gets initials and the international titles."""
        from sacremoses.corpus import NonbreakingPrefixes

        lists = NonbreakingPrefixes()
        if self.code not in lists.available_langs:
            return frozenset([*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "Dr", "Prof", "St"])
        return frozenset(word for word in lists.words(self.code) if "#NUMERIC_ONLY#" not in word)

    # Numbers

    @cached_property
    def locale(self) -> Locale | None:
        from babel import Locale, UnknownLocaleError

        for code in (self.tag.replace("-", "_"), self.code):
            with suppress(ValueError, UnknownLocaleError):
                return Locale.parse(code)
        return None

    @cached_property
    def decimal_mark(self) -> str:
        from babel.numbers import get_decimal_symbol

        return "," if self.locale and get_decimal_symbol(self.locale) == "," else "."

    @cached_property
    def group_mark(self) -> str:
        """What stands between thousands."""
        from babel.numbers import get_group_symbol

        return get_group_symbol(self.locale) if self.locale else ","

    def in_digits(
        self, value: int | Decimal, is_ordinal: bool = False, smallest_scale: int = 10**6
    ) -> str:
        """As it is usually written: ``47,000``, ``21st``, or ``1.5 million`` for a round one."""
        from babel.numbers import format_compact_decimal, format_decimal

        if is_ordinal:
            return f"{value}{'.' if self.has_dotted_ordinals else self.ordinal_suffix}"
        if self.locale is None:
            return str(value)
        if value >= smallest_scale and len(str(int(value)).rstrip("0")) <= _ROUND_DIGITS:
            return format_compact_decimal(
                value, format_type="long", locale=self.locale, fraction_digits=9
            )
        return format_decimal(value, locale=self.locale, decimal_quantization=False)

    def is_range(self, gap: str) -> bool:
        """Whether what stands between two numbers makes them the ends of a range."""
        return gap.strip() in ("-", "–", "—") or gap.strip().lower() in self.range_words

    def one_before(self, text: str, start: int) -> int | None:
        """Where an article stands that counts the factor at `start`, as in "a hundred"."""
        return None

    @cached_property
    def months(self) -> Mapping[str, int]:
        """Their names and abbreviations, in lowercase."""
        widths = self.locale.months["format"] if self.locale else {}
        tables = (widths[width] for width in ("wide", "abbreviated") if widths)
        return {name.rstrip(".").casefold(): n for table in tables for n, name in table.items()}
