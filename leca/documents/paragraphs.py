"""A line of input as the sentences to translate, each with its own glossary terms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from leca.documents.sentences import Sentence, split_sentences
from leca.errors import LecaError
from leca.terms.glossary import Glossary
from leca.terms.term import Request
from leca.terms.ties import with_spans
from leca.text.words import words_of

#: A dictionary has this many matches: in all, for each word, and for each line. The last lets
#: through a list of parts, in which every word is a term.
_DICTIONARY_MATCHES, _FOR_A_WORD, _FOR_A_LINE = 500, 0.5, 4
_LINES_CHECKED = 200


@dataclass(frozen=True)
class Paragraph:
    sentences: Sequence[Request]
    #: The white space after each.
    gaps: Sequence[str]

    @classmethod
    def of(
        cls, request: Request, languages: tuple[str, str], glossary: Glossary | None, split: bool
    ) -> Paragraph:
        """A line with terms of its own stays whole, since not all terms say where they belong."""
        request, parts = with_spans(request, languages[0]), [Sentence(request.text)]
        if split and not request.terms:
            matches = glossary.matches(request.text, languages[0]) if glossary else ()
            whole = {request.text[match.start : match.end] for match in matches}
            parts = split_sentences(request.text, languages[0], whole)
        sentences = [replace(request, text=part.text) for part in parts]
        if glossary is not None:
            sentences = [glossary.applied(sentence, languages) for sentence in sentences]
        return cls(sentences, [part.gap for part in parts])


def refuse_dictionaries(glossary: Glossary, requests: Sequence[Request]) -> None:
    """Forcing nearly every word takes hours, and gives a word-for-word gloss."""
    texts = [request.text for request in requests[:_LINES_CHECKED]]
    words = sum(len(words_of(text)) for text in texts)
    if glossary.options.most_terms or words < _DICTIONARY_MATCHES:
        return
    matches = sum(len(glossary.matches(text)) for text in texts)
    if matches >= max(_DICTIONARY_MATCHES, _FOR_A_WORD * words, _FOR_A_LINE * len(texts)):
        raise LecaError(
            f"the glossary matches {min(1, matches / words):.0%} of the words, so it is a "
            "dictionary, and forcing it would give a slow word-for-word gloss. Keep only the "
            "terms that matter, or give --most-terms 2 to force each sentence's 2 longest"
        )
