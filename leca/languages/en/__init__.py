"""English."""

from __future__ import annotations

import re
from decimal import Decimal
from types import MappingProxyType

from leca.languages.base import Language, any_word, word_set
from leca.languages.en import word_classes
from leca.text.words import Span

_PLURAL = re.compile(r"(s|men|children|[ml]ice|feet|teeth|geese|oxen|a|ae|i)$")
#: What makes another word of the one that it is hyphenated to.
_AFFIXES = word_set(
    "anti by co de down ex in non of off on out over pre re semi sub to un under up vice"
)
#: After these, 's is a verb and not the possessive.
_CONTRACTED = word_set("he here how it let she that there what where who")
_CONTEXT = 60
_ONES = "one|two|three|four|five|six|seven|eight|nine"
_PAST = {
    "five": 5,
    "ten": 10,
    "(?:a )?quarter": 15,
    "twenty": 20,
    "twenty[ -]five": 25,
    "half": 30,
}
_ARTICLE = re.compile(r"\ba $", re.IGNORECASE)
_NOT = r"(?:\s+not|n['’]t)"


class English(Language):
    endings = "ed/ ing/"
    loose_endings = "s/ ses/s xes/x zes/z hes/h oes/o ies/y ed/e ied/y ing/e"
    second_lemmas = MappingProxyType(
        {"won": "win", "felt": "feel", "thought": "think", "lives": "life", "leaves": "leaf"}
    )
    paradigms = (
        "I me",
        "he him",
        "she her",
        "we us",
        "they them",
        "a an",
        "this these",
        "that those",
    )
    uninflected = word_set("an her him me more most them these those us whom worse worst")
    pronouns = word_set(
        "a an the this these that those i me my mine you your yours yourself yourselves he him his "
        "she her hers it its we us our ours they them their theirs"
    )
    function_words = word_set(
        "about above across after against along also although am among and any are around as at be "
        "because been before behind being below beside between both but by can could d did do does "
        "doing down during each either else even ever every for from get gets got had has have "
        "having here herself himself how however if in into is itself just let ll m may might must "
        "myself of off on once one ones onto or ourselves out over own per please re s shall "
        "should since so some such t than themselves then there though through to too toward "
        "towards under until up upon ve very via was were what when where whether which while who "
        "whom whose why will with within would yet"
    )
    auxiliaries = word_set("is are was were has have be been")
    is_ascii = True

    negation = any_word(
        r"not|\w+n['’]t|cannot|dont|no|never|none|nobody|nothing|nowhere|neither|without"
    )
    no_negation = any_word(
        r"not (?:only|just|least|until|to mention|unlike|un\w+|without)|(?:or|if|why) not(?! \w)"
        r"|whether or not|no(?=\.? ?\d|-)|no (?:matter|doubt|wonder|sooner)"
        r"|not? (?:\w+er|more|less) than|no(?=\s*(?:[,.!/]|$))|(?:nothing|none) (?:but|other|short)"
        r"|without (?:a )?(?:doubt|delay|fail)|(?<=, )\w+n['’]t \w+(?=\?)|\w+n['’]t (?:wait|help)"
        r"|(?:not|\w+n['’]t)(?=[^,.;]* until\b)"
    )
    implied_negation = any_word(
        r"nor|non-?\w*|(?:un|dis|mis)\w{3,}|i(?:n|m|l|r)\w{4,}|\w{3,}(?:less|free)\w*|hardly|barely"
        r"|scarcely|rarely|few|little|only|(?:fail|lack|avoid|prevent|refus|prohibit|forbid)\w*"
        r"|den(?:y|ie[sd])|ban(?:s|ned)?|out of|off|stop\w*|except"
    )
    negators = ("not", "no", "never", "without")
    prohibiting_verb = "must"
    prohibition = any_word(rf"must(?:{_NOT}|\s+never)")
    exemption = any_word(rf"need{_NOT}|no need|\w+{_NOT} (?:have|need|required|obliged) to")

    lowercase_abbreviations = Language.lowercase_abbreviations | {"approx", "excl", "incl", "resp"}
    inner_abbreviations = word_set("e.g i.e v")
    leading_words = word_set(
        "a an the my your our their its of and or but to from with for by at as than that if "
        "because is are must should can will may"
    )
    opener = re.compile(
        r"(?:The|This|That|These|Those|There|Then|He|She|It|We|They|You|His|Her|Our|Their|But"
        r"|However|If|When|Please)[ ,'’]"
    )

    has_twelve_hours = True
    clock_words = "o['’]clock"
    spoken_times = MappingProxyType(
        {
            **{rf"{words}[ -]past HOUR": minutes for words, minutes in _PAST.items()},
            **{rf"(?<=\bat ){words} to HOUR": -minutes for words, minutes in _PAST.items()},
            r"(?:a )?quarter to HOUR": -15,
            r"(?<=\bat )HOUR[ -]MINUTE(?=\s*(?:[,.;?!]|$|(?:on|in|to\w*|and|or|sharp)\b))": 0,
            r"HOUR[ -]MINUTE(?= [ap]\.?m\b)": 0,
            "noon|midday": 12 * 60,
            "midnight": 0,
        }
    )
    late_in_day = any_word("afternoons?|evenings?|(?:to|mid)?nights?")
    number_joint = "and "
    range_words = word_set("to and or till until through")
    decimal_word = "point"
    number_factors = MappingProxyType({"dozen": 12})
    # "Twenty five-star hotels" may be 20 or 25, and "twenty second" a time or a rank.
    no_number = any_word(
        rf"(?:\w+ty|hundred|thousand) (?:(?:{_ONES})-(?!{_ONES})\w+|second)"
        r"|(?:half|quarter of) a \w+|no two"
        r"|(?:\w+ )?and a half \w+|cloud nine|(?:in|or) two|ten to one|high five|the (?:two|three)"
    )
    unit_names = MappingProxyType(
        {
            "length-meter": "meter,meters,metre",
            "length-kilometer": "kilometer,kilometers,kilometre",
            "length-centimeter": "centimeter,centimeters,centimetre",
            "length-millimeter": "millimeter,millimeters,millimetre",
            "area-square-meter": "square meter,square meters,square metre",
            "area-square-kilometer": "square kilometer,square kilometers,square kilometre",
            "volume-liter": "liter,liters,litre",
            "speed-mile-per-hour": "mile per hour,miles per hour,miles an hour",
        }
    )

    def is_plural(self, word: str) -> bool:
        return _PLURAL.search(word.lower()) is not None

    def is_past(self, word: str) -> bool:
        word = word.lower()
        is_inflected = self.listed_lemma(word) not in (None, word) and not word.endswith(
            ("s", "ing")
        )
        return is_inflected or (word.endswith("ed") and not word.endswith("eed"))

    def usage_of(self, text: str, span: Span, lemma: str) -> str | None:
        (start, end), first = span, lemma.split()[0].lower()
        word = text[start:end].split()[0].lower()
        before = text[max(0, start - _CONTEXT) : start].lower().replace("’", "'")
        before, after = "…" * (start > _CONTEXT) + before, text[end : end + _CONTEXT].lower()
        if before.endswith("-") or after.startswith("-"):
            return None
        if word != first and word.endswith(("ed", "ing")):
            return "verb"
        if word_classes.is_verb(before, after):
            return "verb" if self._may_be_verb(first) else None
        if text[start].isupper() and before and not text.isupper():  # "the Create View dialog"
            return None
        is_plural = word != first and self.is_plural(word)
        is_noun = (word == first or is_plural) and word_classes.is_noun(before, after, is_plural)
        # "The selected files" has a verb's participle, also where that is the entry's own source.
        is_participle = word.endswith(("ed", "ing")) and self.listed_lemma(word) != word
        return "noun" if is_noun and self._may_be_verb(first) and not is_participle else None

    def _may_be_verb(self, lemma: str) -> bool:
        forms = (lemma + "ing", lemma[:-1] + "ing", lemma + lemma[-1] + "ing")
        return any(self.listed_lemma(form) in (lemma, form) for form in forms)

    def joins_into_word(self, word: str, joint: str, other: str, is_first: bool) -> bool:
        if joint == "'":
            return not (is_first and other == "s" and word not in _CONTRACTED)
        whole = word + other if is_first else other + word
        return super().joins_into_word(word, joint, other, is_first) or (
            joint == "-" and (other in _AFFIXES or (other.isalpha() and self.is_listed(whole)))
        )

    def in_digits(
        self, value: int | Decimal, is_ordinal: bool = False, smallest_scale: int = 10**6
    ) -> str:
        digits = super().in_digits(value, is_ordinal, smallest_scale)
        last = 0 if value % 100 in (11, 12, 13) else int(value % 10)
        return digits + {1: "st", 2: "nd", 3: "rd"}.get(last, "th") * is_ordinal

    def one_before(self, text: str, start: int) -> int | None:
        article = _ARTICLE.search(text, max(0, start - 2), start)
        return article.start() if article else None
