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
from leca.text.vocabulary import EOS, UNK

_OPENS_A_WORD = re.compile(r"""["“„«»‚‘(\[{/]|(?<!\w)'""")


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


def patterns_of(
    terms: Sequence[Term], avoid: Sequence[str], codec: Codec, source_text: str
) -> list[Pattern]:
    # After an opening quote a term has no space before it, and so is cut differently.
    quoted = codec.unspaced or _OPENS_A_WORD.search(source_text) is not None

    def pattern(term: Term, avoided: bool) -> Pattern:
        spellings = tuple(sorted({tuple(codec.encode_term(text)) for text in term}))
        variants = _other_cuts(term, codec) - set(spellings) if quoted or avoided else set()
        return Pattern(spellings, 1, tuple(sorted(variants)), avoided, codec.unspaced)

    # Terms that differ only in what the pipeline loses, such as case, need a place each.
    counts = Counter(pattern(term, False) for term in terms)
    patterns = [replace(own, times=times) for own, times in counts.items()]
    for phrase in avoid:
        with suppress(LecaError):  # What the model cannot spell, it cannot say.
            patterns.append(pattern((phrase,), True))
    return patterns


def _other_cuts(term: Term, codec: Codec) -> set[Spelling]:
    if codec.tokenizer.name != "none" or not codec.subwords.marks_starts:
        return set()
    cuts = {
        tuple(codec.encode_phrase(text, attached)) for text in term for attached in (False, True)
    }
    return {cut for cut in cuts if UNK not in cut}


def pattern_against(phrase: str, symbols: Sequence[int], codec: Codec) -> list[Pattern]:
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
