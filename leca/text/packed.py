"""The *packed source*: a sentence's symbols and its terms', as the encoder reads them.

A term with a known source word stands beside that word. Any other is appended, as in the paper::

    I give the <tie> dog der <lemma> Köter </tie> a bone . <sep> Knochen <eos>

``<lemma>`` lets the model inflect the term, and ``<exact>`` does not. The article before either
gives a noun's gender. Only a model with the setting ``ties`` has learned these marks.

For a model with the setting ``formality``, ``<informal>`` before the sentence asks for *du*.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from leca.text.codec import Codec
from leca.text.vocabulary import EOS, PAD


class Shown(NamedTuple):
    """A term as the model is shown it."""

    #: Its symbols, from the target's `Codec.encode_term`.
    ids: Sequence[int]
    #: Where its source words stand in the sentence, in characters.
    span: tuple[int, int] | None = None
    inflect: bool = False
    #: The symbols of the article that gives its gender, if that is known.
    article: Sequence[int] = ()
    #: Whether to leave its source words out, so that the model has nothing else to translate.
    replaces: bool = False
    #: Its symbols with no space before them. Where its source words follow a quote or a tag, so
    #: will the term, and the model can then copy these.
    attached_ids: Sequence[int] = ()


def pack(source: Sequence[int], terms: Iterable[Sequence[int]], sep: int) -> list[int]:
    """Equation 4 of the LeCA paper: ``X <sep> C1 <sep> C2 … <eos>``. `source` has no end token."""
    return [*source, *(id_ for term in terms for id_ in (sep, *term)), EOS]


def unpack(packed: Iterable[int], sep: int) -> tuple[list[int], list[list[int]]]:
    """The source and terms that `pack` put together. Padding is left out."""
    parts: list[list[int]] = [[]]
    for id_ in packed:
        if id_ == sep:
            parts.append([])
        elif id_ not in (PAD, EOS):
            parts[-1].append(id_)
    return parts[0], parts[1:]


def mark_ties(
    text: str, terms: Sequence[Shown], codec: Codec, tokenized: bool = False
) -> tuple[list[int], list[list[int]]]:
    """What `pack` takes, for a model with ties: the sentence's symbols, and the terms to append.

    `codec` is the source's, and no two spans overlap.
    """
    marks = codec.vocabulary.marks

    def is_attached(start: int) -> bool:
        return start > 0 and not text[start - 1].isspace()

    def cut(start: int, end: int) -> list[int]:
        if not (part := text[start:end].strip()):
            return []
        attached = is_attached(text.find(part, start))
        return codec.encode_phrase(part if tokenized else codec.tokenizer.tokenize(part), attached)

    def marked(term: Shown) -> list[int]:
        ids = term.attached_ids if term.span and is_attached(term.span[0]) else ()
        return [*term.article, marks.lemma if term.inflect else marks.exact, *(ids or term.ids)]

    source: list[int] = []
    done = 0
    for (start, end), term in sorted((term.span, term) for term in terms if term.span):
        words = [] if term.replaces else cut(start, end)
        source += (*cut(done, start), marks.tie, *words, *marked(term), marks.tie_end)
        done = end
    appended = [marked(t) if t.inflect else list(t.ids) for t in terms if t.span is None]
    return source + cut(done, len(text)), appended
