"""French."""

from __future__ import annotations

from types import MappingProxyType

from leca.languages.base import Language, any_word, word_set

_CENTURIES = ("XI", "XII", "XIII", "XIV", "XV", "XVI", "XVII", "XVIII", "XIX", "XX", "XXI")


class French(Language):
    endings = "e/er é/er ez/er ent/er ée/er és/er ées/er ons/er ait/er ant/er"
    loose_endings = "s/ e/ es/ x/ aux/al"
    paradigms = (
        *("je me moi", "tu te toi", "il ils", "elle elles", "le la les", "un une"),
        *("mon ma mes", "ton ta tes", "son sa ses", "notre nos", "votre vos", "leur leurs"),
        "ce cet cette ces",
    )
    pronouns = word_set(" ".join(paradigms) + " nous vous lui eux on se l j")
    function_words = word_set(
        "à a ai après as au aussi aux avait avant avec avez avoir avons c car ceci cela celle "
        "celui ceux chez comme contre d dans de depuis des doit doivent donc dont du en entre es "
        "est et étaient était été êtes être lorsque m mais n ne ont ou où par pas pendant peut "
        "peuvent pour pouvez qu quand que quel quelle qui s sera si soit sommes sont sous suis sur "
        "t très vers veuillez y"
    )

    negation = any_word(r"pas|non|jamais|aucune?s?|rien|sans|nul(?:le)?s?|ni|guère")
    no_negation = any_word(r"(?:non|pas) seulement|sans doute|(?:un|le|les|des|premiers?) pas")
    # "Ne" counts only with the words that are no negation by themselves, or "ne … pas" were two.
    implied_negation = any_word(
        r"n(?:e|['’]\w+)(?![^,.;:]*\b(?:pas|jamais|aucune?|rien|ni)\b)"
        r"|i(?:n|mp|mm|ll|rr)(?!form|stall|t[ée]r(?!d)|dex|ser|sér|ort|diqu|cl[uo]|vit|iti)\w{3,}"
        r"|d[ée]s(?:activ|a[cp])\w+|mal\w*|m[ée]con\w+|hors|rarement|sauf|peu|seule?(?:ment|s)?|uniquement"
        r"|(?:manqu|échou|échec|évit|empêch|refus|absen|ignor|défense|cess|dépourvu|exclu)\w*|faute"
    )
    negators = ("pas", "non", "sans", "aucun", "aucune", "jamais")
    prohibiting_verb = "devoir"
    prohibition = any_word(r"(?:doi[st]|doivent|dev\w+|faut) (?:pas|jamais)|interdi\w+")
    exemption = any_word(r"pas (?:besoin|obligée?s?|nécessaire|tenue?s?)")

    leading_words = word_set("le la les un une des de du à au aux et ou que qui pour par dans ne")

    clock_words = "heures?|h"
    spoken_times = MappingProxyType(
        {
            "HOUR heures? et demie": 30,
            "HOUR heures? et quart": 15,
            "HOUR heures? moins le quart": -15,
            "HOUR heures? MINUTE": 0,
            "(?<!-)midi": 12 * 60,
            "minuit(?: MINUTE)?": 0,
        }
    )
    late_in_day = any_word("après-midi|soir(?:ée)?|nuit")
    number_joint = "et "
    range_words = word_set("à et ou")
    decimal_word = "virgule"
    ordinal_suffix = "e"
    number_synonyms = MappingProxyType(
        {"une": 1, "double": 2, "dizaine": 10, "quinzaine": 15, "trentaine": 30, "quarantaine": 40}
        | {"cinquantaine": 50, "soixantaine": 60, "septante": 70, "quatre-vingt": 80, "nonante": 90}
        | {f"{roman}e": century for century, roman in enumerate(_CENTURIES, 11)}
    )
    number_factors = MappingProxyType(
        {"douzaine": 12, "douzaines": 12, "cents": 100, "centaine": 100, "milliers": 1000}
    )
    no_number = any_word(r"neuf|double|\w+aine|X[IVX]+e|pour cent")
    unit_names = MappingProxyType(
        {
            "length-mile": "mile,miles,milles",
            "length-yard": "yard,yards,verge",
            "area-acre": "acre,acres",
            "area-square-mile": "mile carré,miles carrés,milles carrés",
            "speed-mile-per-hour": (
                "mile par heure,miles par heure,miles à l'heure,milles à l'heure"
            ),
        }
    )

    def is_verb(self, phrase: str) -> bool | None:
        """The noun "fichier" looks like an infinitive too, but "fichiez" is a form of "ficher"."""
        first = phrase.removeprefix("se ").removeprefix("s'").split()[0].lower()
        if not first.endswith(("er", "ir", "re")):
            return False
        stems = (first[:-2], first[:-2] + "iss", first[:-3], first[:-2] + "s")
        forms = [first.removesuffix("e") + "ons", *(stem + "ez" for stem in stems)]
        if first not in map(self.listed_lemma, forms):
            return False if self.is_listed(first) else None
        return None if self.listed_lemma(first + "s") else True  # "le pouvoir"
