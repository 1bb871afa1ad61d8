"""Lessons on terms: which words of a target become terms, and how they are shown."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass

from leca.data.lessons.corpus import Corpus
from leca.data.lessons.pair import Link, Pair
from leca.languages import language_of
from leca.terms.term import MAX_TERMS

#: The shares of pairs without terms, with appended ones, with tied ones and with both.
_KINDS = {(False, False): 0.2, (True, False): 0.33, (False, True): 0.4, (True, True): 0.07}
_MOST_TIES = 6
_MOST_WORDS_BEFORE, _MOST_WORDS_AFTER = 3, 4
_SHORTEST_PART = 4


@dataclass
class Drawn:
    text: str
    #: The places of its source words, if it is tied to them.
    source: range | None = None
    inflect: bool = False
    article: str | None = None
    replaces: bool = False


def draw_terms(pair: Pair, corpus: Corpus, ties: bool, rng: random.Random) -> list[Drawn]:
    """This may change words of `pair`: a term must also work where the model expects another."""
    [(appends, is_tied)] = rng.choices(list(_KINDS), list(_KINDS.values()))
    terms: list[Drawn] = []
    taken: set[int] = set()
    if ties and is_tied:
        for link in _links_to_tie(pair, corpus, rng):
            terms.append(_tied(pair, link, corpus, rng))
            taken.update(link.target)
    if appends or (is_tied and not ties and rng.random() < 0.6):
        spans = _spans_to_append(pair, corpus, taken, rng)[: MAX_TERMS - len(terms)]
        terms += (_appended(pair, span, corpus, ties, len(spans), rng) for span in spans)
    return terms


def _how_many(choices: int, rng: random.Random) -> int:
    """Squaring favours few terms, while a long sentence still gets many now and then."""
    return math.ceil(choices * rng.random() ** 2)


def _spans_to_append(
    pair: Pair, corpus: Corpus, taken: set[int], rng: random.Random
) -> list[range]:
    """Mostly less frequent words. Some grow into phrases, over any word but not into a term."""
    target = pair.target
    free = [place for place in range(len(target.words)) if place not in taken]
    rare = [place for place in free if corpus.is_rare(target.words[place])]
    choices = free if rng.random() < 0.08 or not rare else rare
    places = rng.sample(choices, _how_many(min(len(choices), MAX_TERMS), rng))
    taken = taken | set(places)
    spans = []
    for place in places:
        ends, is_phrase = [place, place], rng.random() < 0.25
        for end, step, most in ((0, -1, _MOST_WORDS_BEFORE), (1, 1, _MOST_WORDS_AFTER)):
            for _ in range(most):
                beside = ends[end] + step
                if beside in taken or not 0 <= beside < len(target.words):
                    break
                gap = target.gaps[max(beside, ends[end])]
                if not (gap == "-" or (is_phrase and gap in (" ", "") and rng.random() < 0.55)):
                    break
                ends[end] = beside
                taken.add(beside)
        spans.append(range(ends[0], ends[1] + 1))
    return spans


def _appended(
    pair: Pair, span: range, corpus: Corpus, lemmas: bool, count: int, rng: random.Random
) -> Drawn:
    place, word = span[0], pair.target.phrase(span)
    if len(span) > 1 or not word.isalpha() or not corpus.is_rare(word):
        return Drawn(word)
    link = next((link for link in pair.links if link.target == span and link.is_word), None)
    is_name = link is not None and pair.is_name(link)
    is_noun = is_name or pair.is_noun(place)
    if rng.random() < (0.4 if is_noun else 0.08 * (link is not None)) * min(1, 2 / count):
        as_name = is_name or (is_noun and rng.random() < 0.25)
        maker = corpus.maker(1, rng)
        word = pair.target.words[place] = maker.name() if as_name else maker.synonym_of(word)
        # The source has the same name, or a word as unknown, or else keeps its own.
        if link and (is_name or rng.random() < 0.4):
            pair.replace(link, word if as_name else corpus.maker(0, rng).synonym_of("word"), word)
    elif lemmas and not is_name and rng.random() < 0.08:
        lemma = corpus.lemma(word)
        return Drawn(lemma, None, True, language_of(corpus.languages[1]).article_of(lemma))
    return Drawn(word)


def _links_to_tie(pair: Pair, corpus: Corpus, rng: random.Random) -> list[Link]:
    def weight(link: Link) -> float:
        """Nouns, as in a glossary, and what is hardest: inflected words, and verbs that split."""
        lemma = corpus.lemma(word := pair.words(link)[1])
        if _with_particle(lemma, pair, link.target[0], corpus) != lemma:
            return 16
        if pair.is_name(link):
            return 0.5
        return (3 if lemma.istitle() else 1.5) * (1 if lemma.lower() == word.lower() else 3)

    weights = {
        index: weight(link)
        for index, link in enumerate(pair.links)
        if corpus.are_rare(*pair.words(link))
        and not pair.words(link)[1][0].isdecimal()
        and pair.source.gaps[link.source[0]] not in ("'", "’")
        and not _may_hide_a_neighbour(pair, link, corpus)
    }
    order = sorted(weights, key=lambda index: rng.expovariate(weights[index]))
    links: list[Link] = []
    for index in order[: _how_many(min(len(order), _MOST_TIES), rng)]:
        link = pair.grown(index, rng.choice([1, 1, 2]) if rng.random() < 0.3 else 0)
        first = pair.source.words[link.source[0]], pair.target.words[link.target[0]]
        if not corpus.are_rare(*first):
            link = pair.links[index]
        if not any(set(link.source) & set(other.source) for other in links):
            links.append(link)
    return links


def _may_hide_a_neighbour(pair: Pair, link: Link, corpus: Corpus) -> bool:
    """Whether a source word beside a noun has no translation, and so may be part of the noun's.

    Tying "period" to "Aufbewahrungsfrist" would teach the model to drop "retention".
    """
    linked = {place for other in pair.links for place in other.source}
    words, first, last = pair.source.words, link.source[0], link.source[-1]
    return corpus.lemma(pair.words(link)[1]).istitle() and any(
        0 <= place < len(words)
        and place not in linked
        and corpus.is_rare(words[place], 0)
        and pair.source.is_unbroken(range(min(place, first), max(place, last) + 1))
        for place in (first - 2, first - 1, last + 1, last + 2)
    )


def _tied(pair: Pair, link: Link, corpus: Corpus, rng: random.Random) -> Drawn:
    source, target = pair.words(link)
    term = Drawn(target, link.source, replaces=rng.random() < 0.25)
    if source == target and not source.islower():  # A name, which stays as it is.
        return term
    term.inflect = rng.random() < 0.75
    place = link.target[-1]
    if len(link.target) > 1:
        term.text = _phrase_as_listed(pair, link, corpus, rng) if term.inflect else target
    elif len(link.source) == 2 and (parts := _parts(target, corpus)) and rng.random() < 0.6:
        # A glossary lists "Speicher", and the sentence needs "Speicherplatz".
        half = rng.randrange(2)
        term = Drawn(parts[half], link.source[half : half + 1], inflect=True)
    elif term.inflect and rng.random() < 0.9:
        term.text = _with_particle(corpus.lemma(target), pair, place, corpus)
    elif pair.target.opens_sentence(place) and corpus.lemma(target).islower():
        term.text = target.lower()
    if rng.random() < 0.9:
        term.article = language_of(corpus.languages[1]).article_of(term.text)
    if term.source == link.source and len(link.target) == 1 and target.isalpha():
        _surprise(term, pair, link, corpus, rng)
    return term


def _surprise(term: Drawn, pair: Pair, link: Link, corpus: Corpus, rng: random.Random) -> None:
    """Make the term another word than the model would choose, and leave the target's grammar right.

    Swapping the target's noun would break its article. So it is the source word that changes, or
    else only the letters of the target's stem.
    """
    source, target = pair.words(link)
    is_name = source[0].isupper() and not pair.source.opens_sentence(link.source[0])
    share = 0.5 if corpus.lemma(target).istitle() else 0.35
    if link.is_word and source.isalpha() and not is_name and rng.random() < share:
        decoy = corpus.decoy(source.lower(), target, rng)
        pair.replace(link, decoy if source.islower() else decoy.capitalize(), target)
    if rng.random() < 0.15 and len(term.text) > 2:
        maker, lemma = corpus.maker(1, rng), term.text
        if target.startswith(lemma) and lemma.istitle() and rng.random() < 0.6:
            stem = maker.name() if rng.random() < 0.25 else maker.synonym_of(lemma)
            if stem.lower() not in corpus.forms:  # A real word has its own gender and endings.
                term.text, target = stem, stem + target.removeprefix(lemma)
        elif lemma.istitle() or not target.startswith("ge"):
            term.text, target = maker.compounds(lemma, target)
        pair.target.words[link.target[0]] = target


def _phrase_as_listed(pair: Pair, link: Link, corpus: Corpus, rng: random.Random) -> str:
    """Its last word as a lemma, the others in any form: "defektes Auto" for "defekten Autos"."""
    listed = pair.target.copy()
    for place in link.target:
        word = listed.words[place]
        lemma = corpus.lemma(word)
        if place == link.target[-1]:
            listed.words[place] = lemma
        elif lemma != word and word.islower() and corpus.is_rare(word):
            alike = [
                form for form in corpus.forms[lemma] if form[:-2] in word[:-1] and form != lemma
            ]
            listed.words[place] = rng.choice(alike or [word])
    return listed.phrase(link.target)


def _parts(compound: str, corpus: Corpus) -> tuple[str, str] | None:
    """The lemmas of a capitalised compound's two halves."""
    for cut in range(_SHORTEST_PART, len(compound) - _SHORTEST_PART + 1):
        first, last = compound[:cut], corpus.lemma(compound[cut:].capitalize())
        for lemma in (first, first.removesuffix("s"), first.removesuffix("n")):
            if (
                compound.istitle()
                and lemma.lower() in corpus.forms
                and last.lower() in corpus.forms
            ):
                return corpus.lemma(lemma), last
    return None


def _with_particle(lemma: str, pair: Pair, place: int, corpus: Corpus) -> str:
    """``anlegen`` for ``legt … an``: a German verb leaves its particle at the clause's end."""
    target = pair.target
    if lemma.islower():
        ends = (i for i in range(place + 1, len(target.words)) if target.gaps[i] not in (" ", "-"))
        particle = target.words[next(ends, len(target.words)) - 1]
        if (
            language_of(corpus.languages[1]).is_particle(particle)
            and particle + lemma in corpus.forms
        ):
            return particle + lemma
    return lemma
