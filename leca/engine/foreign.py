"""Input that is not in the source's language. A model would make a mixture of it."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

from leca.documents.paragraphs import Paragraph
from leca.engine.faults import Fault, Kind
from leca.engine.segment import Segment
from leca.terms.term import Request
from leca.text.words import base_language, words_of

OTHER_LANGUAGE = Kind("other-language", 50)

#: A text is looked at closely only if the source's dictionary lacks this share of its words, or if
#: more of them are the target's function words than the source's.
_UNLISTED_SHARE = 0.25
#: The identifier must give the other language this probability, and the source's no more than this.
_LIKELY, _UNLIKELY = 0.4, 0.01
#: Fewer words in a third language are likelier a name or a loan.
_FEWEST_WORDS = 3


def other_language(text: str, languages: tuple[str, str]) -> str | None:
    """The code of the language that `text` is in, if that is clearly not the source's."""
    segment = Segment(Request(text), languages)
    source, words = segment.source, list(filter(str.isalpha, words_of(segment.outside)))
    unlisted = [word for word in words if not source.is_listed(word)]
    own, other = (sum(map(each.is_function_word, words)) for each in (source, segment.target))
    is_doubtful = other > own or len(unlisted) >= max(1, _UNLISTED_SHARE * len(words))
    if not (source.has_dictionary and is_doubtful):
        return None
    is_phrase = len(words) >= _FEWEST_WORDS and not all(word[0].isupper() for word in unlisted)
    ranked = _identifier().rank(" ".join(words))
    code, probability = ranked[0]
    if probability < _LIKELY or dict(ranked).get(source.code, 1) > _UNLIKELY:
        return None
    return str(code) if is_phrase or code == segment.target.code else None


@cache
def _identifier() -> Any:
    """Loading it takes half a second, so that waits for a doubtful text."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def without_foreign(
    paragraph: Paragraph, given: Request, languages: tuple[str, str]
) -> tuple[Paragraph, list[Fault]]:
    """Leave out the passages in another language, so that they stay as they are.

    Their glossary terms go with them. What `given` itself asks for needs a translation, though.
    """
    from langcodes import Language

    must_translate = bool(given.terms or given.avoid or given.prefix)
    kept, faults = [], []
    for passage in paragraph.passages:
        code = other_language(passage.request.text, languages)
        if code is None or must_translate:
            kept.append(passage)
        if code and (must_translate or code != base_language(languages[1])):
            fate = "was translated all the same" if must_translate else "stays as it is"
            name = Language.get(code).display_name()
            faults.append(Fault(OTHER_LANGUAGE, f"a sentence looks like {name}, and {fate}"))
    if len(kept) == len(paragraph.passages):
        return paragraph, faults
    indices = {old: new for new, old in enumerate(i for passage in kept for i in passage.indices)}
    request = replace(paragraph.request, terms=tuple(paragraph.request.terms[i] for i in indices))
    kept = [passage._replace(indices=[indices[i] for i in passage.indices]) for passage in kept]
    return paragraph._replace(request=request, passages=kept), faults
