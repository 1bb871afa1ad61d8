"""From terms as text to the symbols and patterns that the search follows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from leca.errors import LecaError
from leca.search.automaton import MARKER_AFTER, MARKER_BEFORE, Edges, Pattern, Spelling
from leca.terms.term import Term
from leca.text.codec import Codec
from leca.text.vocabulary import BOS, EOS, UNK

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
    def edges(surface: bytes) -> Edges:
        try:
            text = surface.decode()
        except UnicodeDecodeError:  # One byte of a character, which may be a letter.
            text = ""
        if not text:
            return Edges(True, True)
        return Edges(text[0].isalnum(), text[-1].isalnum(), text[0] == " ", text[-1] == " ")

    table = [edges(surface) for surface in codec.surfaces[:size]]
    table[EOS] = Edges(False, False)
    for marker in codec.markers_before:
        table[marker] = MARKER_BEFORE
    for marker in codec.markers_after:
        table[marker] = MARKER_AFTER
    return table


def patterns_for(terms: Sequence[Term], codec: Codec, source_text: str) -> list[Pattern]:
    # After an opening quote a term has no space before it, and so is cut differently.
    quoted = codec.unspaced or _OPENS_A_WORD.search(source_text) is not None
    # Terms that differ only in what the pipeline loses, such as case, need a place each.
    counts = Counter(_pattern(term.spellings + term.capitals, codec, quoted) for term in terms)
    return [replace(pattern, times=times) for pattern, times in counts.items()]


def patterns_against(phrases: Sequence[str], codec: Codec) -> list[Pattern]:
    patterns = []
    for phrase in phrases:
        with suppress(LecaError):  # What the model cannot spell, it cannot say.
            patterns.append(replace(_pattern([phrase], codec, all_cuts=True), avoid=True))
    return patterns


def _pattern(forms: Sequence[str], codec: Codec, all_cuts: bool) -> Pattern:
    spellings = {tuple(codec.encode_term(form)) for form in forms}
    variants = _other_cuts(forms, codec) - spellings if all_cuts else set()
    return Pattern(tuple(sorted(spellings)), 1, tuple(sorted(variants)), anywhere=codec.unspaced)


def _other_cuts(forms: Sequence[str], codec: Codec) -> set[Spelling]:
    if codec.tokenizer.name != "none" or not codec.subwords.marks_starts:
        return set()
    cuts = {
        tuple(codec.encode_phrase(form, attached)) for form in forms for attached in (False, True)
    }
    return {cut for cut in cuts if UNK not in cut}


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
