"""From terms as text to the symbols and patterns that the search follows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest

from leca.errors import LecaError
from leca.languages import language_of
from leca.search.automaton import MARKER_AFTER, MARKER_BEFORE, Edges, Pattern, Spelling
from leca.terms.term import Term, capitalised
from leca.text.codec import Codec
from leca.text.vocabulary import BOS, EOS, UNK
from leca.text.words import is_mark, is_southeast_asian, is_word_character

_MOST_INFLECTED = 20
_OPENS_A_WORD = re.compile(r"""["“„«»‚‘(\[{/]|(?<!\w)'""")


def banned_symbols(codec: Codec, size: int) -> list[int]:
    """Special symbols are not text, and a line break would shift every later line."""
    allowed = {BOS, EOS, *codec.markers_before, *codec.markers_after}
    return [
        symbol
        for symbol, text in enumerate(codec.surfaces[:size])
        if (text in (b"", b"\n", b"\r", b"\0") and symbol not in allowed)
        or (text == codec.surfaces[UNK] and symbol != UNK)
    ]


def symbol_edges(codec: Codec, size: int) -> list[Edges]:
    # In Thai, a term may touch other letters. Only a combining mark would change it.
    marks_only = is_southeast_asian(codec.language)

    def edges(surface: bytes) -> Edges:
        try:
            text = surface.decode()
        except UnicodeDecodeError:  # One byte of a character, which may be a letter.
            text = ""
        if not text:
            return Edges(True, not marks_only)
        starts = is_mark(text[0]) if marks_only else is_word_character(text[0])
        ends = is_word_character(text[-1]) and not marks_only
        return Edges(starts, ends, text[0] == " ", text[-1] == " ")

    table = [edges(surface) for surface in codec.surfaces[:size]]
    table[EOS] = Edges(False, False)
    for marker in codec.markers_before:
        table[marker] = MARKER_BEFORE
    for marker in codec.markers_after:
        table[marker] = MARKER_AFTER
    return table


def forms_of(term: Term, codec: Codec) -> list[str]:
    """What the grid aims at: a term's spellings, and a bounded number of their inflected forms."""
    forms = (
        [language_of(codec.language).likely_forms(s) for s in term.spellings]
        if term.inflect
        else []
    )
    inflected = list(islice(filter(None, chain(*zip_longest(*forms))), _MOST_INFLECTED))
    if term.capitalise:
        inflected += [capitalised(form) for form in inflected]
    return list(dict.fromkeys([*term.spellings, *term.capitals, *spellable(inflected, codec)]))


def spellable(forms: Iterable[str], codec: Codec) -> list[str]:
    kept = []
    for form in forms:
        with suppress(LecaError):
            codec.encode_term(form)
            kept.append(form)
    return kept


def has_quotes(source: Sequence[int], codec: Codec) -> bool:
    """After an opening quote a term has no space before it, and so is cut differently."""
    return _OPENS_A_WORD.search(codec.decode(source)) is not None


def pattern_of(forms: Sequence[str], codec: Codec, also_attached: bool) -> Pattern:
    """With `also_attached`, the forms also count without a space before them."""
    spellings = {tuple(codec.encode_term(form)) for form in forms}
    variants = _other_cuts(forms, codec) - spellings if also_attached or codec.unspaced else set()
    anywhere = codec.unspaced and not is_southeast_asian(codec.language)
    return Pattern(tuple(sorted(spellings)), 1, tuple(sorted(variants)), anywhere=anywhere)


def _other_cuts(forms: Sequence[str], codec: Codec) -> set[Spelling]:
    if codec.tokenizer.name != "none" or not codec.subwords.marks_starts:
        return set()
    cuts = [(codec.encode_phrase(f, attached), f) for f in forms for attached in (False, True)]
    return {tuple(cut) for cut, form in cuts if codec.spells(cut, form)}


def patterns_in(symbols: Sequence[int], phrase: str, codec: Codec) -> list[Pattern]:
    """Rule out each way in which `symbols` spell `phrase`: models find unforeseen cuts."""
    found: list[Pattern] = []
    start = 0
    for end in range(1, len(symbols) + 1):
        if phrase in codec.decode(symbols[start:end]):
            while phrase in codec.decode(symbols[start + 1 : end]):
                start += 1
            found.append(Pattern((tuple(symbols[start:end]),), avoid=True, anywhere=True))
            start = end
    return found
