"""Translating a whole text so that nothing is lost or changed, whatever the model does.

A sentence is searched with stand-ins for its protected spans, and the final text is checked. If
no hypothesis passes, its tags are put into a translation made without them, or it is searched
again more strictly. The last resort is to translate its halves, down to single words.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from statistics import fmean
from typing import Any

from leca.documents.paragraphs import Passage, cut_up, free_spans, is_worded, rewritten
from leca.documents.sentences import gap_between, passages, sentence_spans
from leca.engine import faults
from leca.engine.echoes import echoed, is_called_for
from leca.engine.enforcement import Enforcement
from leca.engine.halves import around, halves
from leca.engine.jobs import Output, Packer
from leca.engine.masking import Masked
from leca.engine.prefixes import prefix_cuts, with_whole_number
from leca.engine.steps import Steps, caught, together
from leca.engine.tags import Pair, anchors_of, holds_its_words, projected, shrinks, trigrams
from leca.errors import LecaError
from leca.search.options import SearchOptions
from leca.terms.avoided import avoided_in
from leca.terms.numbers import as_written_in
from leca.terms.presence import Place, locate
from leca.terms.protected import blanked, enclosing_tags, protected_spans
from leca.terms.term import Request
from leca.text.edits import Edited
from leca.text.words import is_southeast_asian

#: Finding the sentences for terms without a source costs at most this many searches a sentence.
_TRIALS = 4


@dataclass(frozen=True)
class Draft:
    """A translation of a text, or of a part of one."""

    text: str
    #: Where each term stands in it.
    places: Sequence[Place | None] = ()
    #: The mean and the sum of its subwords' log-probabilities.
    score: float = 0.0
    log_prob: float = 0.0
    cut_off: bool = False

    @classmethod
    def of(cls, output: Output) -> Draft:
        found = output.hypothesis
        return cls(
            output.text, output.places, found.score, found.running_scores[-1], output.cut_off
        )


#: The best first. There is always one.
Drafts = list[Draft]


def _has_words(text: str) -> bool:
    """Apart from its protected spans: a model may answer ``Allowed %s`` with ``%s``."""
    return any(map(str.isalnum, blanked(text, protected_spans(text))))


class Texts:
    """Its methods are `Steps`. With `bare`, what the search finds for a passage is final."""

    def __init__(self, packer: Packer, enforce: str, options: SearchOptions, bare: bool) -> None:
        self._enforce, self._options = enforce, options
        self._packer, self._is_soft, self._bare = packer, enforce == "soft", bare
        #: Whether the model writes most terms by itself, and the search only mends its faults.
        self._mends = enforce == "hard" and packer.reads_constraints and not bare
        target = packer.pipeline.target
        self._languages = packer.pipeline.source.language, target.language
        self._unspaced = target.unspaced and not is_southeast_asian(target.language)

    def translated(self, request: Request, parts: Sequence[Passage]) -> Steps[Drafts]:
        """`request`, of which `parts` are translated. What stands around them is copied."""
        settled: dict[int, Drafts] = {}
        if request.prefix:
            parts, settled = self._with_prefix(request, parts)
        untied = [index for index, term in enumerate(request.terms) if not term.span]
        if untied:
            parts, settled = yield from self._with_untied(request, parts, untied, settled)
        drafts = yield from self._each(parts, settled)
        # A text's n-th translation is made of each passage's n-th, or of its last.
        ranks = range(max(map(len, drafts), default=1))
        return [
            self._joined(request, parts, [d[min(n, len(d) - 1)] for d in drafts]) for n in ranks
        ]

    def _each(self, parts: Sequence[Passage], settled: dict[int, Drafts]) -> Steps[list[Drafts]]:
        requests = (part.request for index, part in enumerate(parts) if index not in settled)
        found = iter((yield from together(map(self._sentence, requests))))
        return [settled.get(index) or next(found) for index in range(len(parts))]

    def _joined(self, request: Request, parts: Sequence[Passage], drafts: Sequence[Draft]) -> Draft:
        places: list[Place | None] = [None] * len(request.terms)
        texts: list[str] = []
        done = length = 0
        for part, draft in zip(parts, drafts, strict=True):
            gap = "" if self._bare and not texts else request.text[done : part.start]
            texts += gap_between(gap, self._unspaced) if texts else gap, draft.text
            start = length + len(texts[-2])
            for index, place in zip(part.indices, draft.places, strict=False):
                places[index] = place and Place(start + place.start, start + place.end, place.form)
            done, length = part.end, start + len(draft.text)
        return Draft(
            "".join([*texts, "" if self._bare else request.text[done:]]),
            places,
            fmean([draft.score for draft in drafts] or [0.0]),
            sum(draft.log_prob for draft in drafts),
            any(draft.cut_off for draft in drafts),
        )

    def _with_prefix(
        self, request: Request, parts: Sequence[Passage]
    ) -> tuple[list[Passage], dict[int, Drafts]]:
        """Each whole sentence of the prefix settles a passage, and its rest begins the next."""
        rest, language, done = request.prefix, self._languages[1], 0
        parts, settled = list(parts), {}
        for index, part in enumerate(parts):
            gap, done = request.text[done : part.start], part.end
            rest = "" if gap.startswith(rest) else rest.removeprefix(gap).lstrip()
            going_on = rest + "X"  # So that a space after a full stop ends a sentence.
            spans = sentence_spans(going_on, language)
            end = passages(going_on, spans, protected_spans(going_on), language)[0][1]
            if end > len(rest) or part is parts[-1]:
                parts[index] = part._replace(request=replace(part.request, prefix=rest))
                break
            text, rest = rest[:end], rest[end:]
            places = locate(part.request.terms, text, language)
            has_terms = self._is_soft or all(places)
            if not has_terms or not faults.keeps_spans(part.request, text):
                lacking = "a placeholder or tag" if has_terms else "a term"
                raise LecaError(f"the prefix's {text!r} lacks {lacking} of {part.request.text!r}")
            self._refuse_avoided(part.request, text)
            settled[index] = [Draft(text, places)]
        return parts, settled

    def _with_untied(
        self,
        request: Request,
        parts: Sequence[Passage],
        untied: list[int],
        fixed: dict[int, Drafts],
    ) -> Steps[tuple[list[Passage], dict[int, Drafts]]]:
        """Give each term without a source to a passage. Also returns the drafts that are final.

        That is the one whose draft has it, or else the one whose probability it lowers least.
        """

        def given(part: Passage, indices: Iterable[int]) -> Passage:
            terms = dict(zip(part.indices, part.request.terms, strict=True))
            terms = dict(sorted((terms | {i: request.terms[i] for i in indices}).items()))
            sentence = replace(part.request, terms=tuple(terms.values()))
            return part._replace(request=sentence, indices=list(terms))

        if len(parts) == 1:
            return [given(parts[0], untied)], {}
        for index in untied:  # A bad term is refused before any search.
            self._packer.job(Request("", (request.terms[index],), request.avoid))
        drafts = yield from self._each(parts, fixed)
        texts = [best.text for best, *_ in drafts]
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        places = locate([request.terms[i] for i in untied], "\n".join(texts), self._languages[1])
        homes, missing = defaultdict[int, list[int]](list), list[int]()
        for index, place in zip(untied, places, strict=True):
            (homes[bisect_right(starts, place.start) - 1] if place else missing).append(index)
        settled = dict(enumerate(drafts))
        for home, indices in homes.items():  # With `nbest`, the runners-up may lack them.
            best, terms = drafts[home][0], given(parts[home], indices).request.terms
            settled[home] = [replace(best, places=locate(terms, best.text, self._languages[1]))]
        looks = [set(trigrams(text)) for text in texts] if missing else []
        trials: list[tuple[int, int]] = []
        for index in missing:
            own = set(trigrams(" ".join(request.terms[index].spellings)))
            alike = sorted((-len(own & look), home) for home, look in enumerate(looks))
            likely = [home for _, home in alike if home not in fixed]
            trials += ((index, h) for h in likely[: max(1, _TRIALS * len(parts) // len(missing))])
        tried = yield from together(self._sentence(given(parts[h], [i]).request) for i, h in trials)
        losses = defaultdict(list)
        for (index, home), (best, *_) in zip(trials, tried, strict=True):
            losses[index].append((drafts[home][0].log_prob - best.log_prob, home))
        for index, choices in losses.items():
            homes[home := min(choices)[1]].append(index)
            settled.pop(home, None)
        return [given(part, homes[home]) for home, part in enumerate(parts)], settled

    def _searched(
        self,
        request: Request,
        prefers: Callable[[Output], bool] | None = None,
        strict: bool = False,
        **settings: Any,
    ) -> Steps[list[Output]]:
        """`settings` are further fields of its `Job`."""
        job = self._packer.job(request)
        lean = self._mends and not (request.avoid or any(term.span for term in job.request.terms))
        jobs = [replace(job, prefers=prefers, lean=lean, bans_repeats=strict, **settings)]
        if request.prefix:
            cuts = prefix_cuts(request.prefix, self._packer.pipeline.target)
            if (size := len(cuts[0][0])) >= (most := self._packer.longest_target):
                raise LecaError(f"the prefix has {size} subwords, but the model writes {most}")
            jobs = [replace(jobs[0], prefix=ids, next_symbols=after) for ids, after in cuts]
        results = yield from together(
            Enforcement(job, self._packer, self._enforce, self._options).steps() for job in jobs
        )
        found = [result for result in results if not isinstance(result, LecaError)]
        if not found:
            raise LecaError(str(results[0]))
        return max(found, key=lambda o: (not prefers or prefers(o[0]), o[0].hypothesis.score))

    def _sentence(self, request: Request) -> Steps[Drafts]:
        if self._bare:
            return list(map(Draft.of, (yield from self._searched(request))))
        if not (request.prefix or is_worded(request)):
            return [self._copied(request)]
        request = with_whole_number(request, self._languages)
        masked, output = Masked(request, self._languages), None
        # A model with ties has had the lessons on tags too.
        if masked.is_complete and (not masked.pairs or self._packer.ties):
            drafts, output = yield from self._attempt(request, masked)
            if drafts:
                return drafts
        if masked.pairs and (drafts := (yield from self._projected(request, masked))):
            return drafts
        first = output and masked.restored(output.text, output.places)
        numbers = faults.lost_numbers(request, first, self._languages) if first else []
        again = Masked(request, self._languages, numbers, again=True)
        if again.is_complete:
            strict = output is not None and faults.loops(masked.request, output)
            outcome = yield from caught(self._attempt(request, again, not self._is_soft, strict))
            if not isinstance(outcome, LecaError):
                if outcome[0]:
                    return outcome[0]
                masked, output = again, outcome[1]
        if request.prefix:
            return [self._patched(request, masked, output)]
        return (yield from self._divided(request, masked, bool(output and output.cut_off)))

    def _attempt(
        self, request: Request, masked: Masked, forces: bool = False, strict: bool = False
    ) -> Steps[tuple[Drafts, Output]]:
        """The faultless drafts, if there are any, and the best output."""
        shown, checked = masked.request, dict[str, Draft | None]()
        if forces:
            shown = replace(shown, terms=shown.terms + masked.stand_ins_as_terms())

        def draft_of(output: Output) -> Draft | None:
            if output.text not in checked:
                checked[output.text] = self._checked(request, masked, output)
            return checked[output.text]

        def passes(output: Output) -> bool:
            return bool(draft_of(output))

        def has_echo(output: Output) -> bool:
            return self._mends and bool(echoed(shown.terms, output.text, self._languages[1]))

        # A grid would keep an echo, so it waits until mending that has failed.
        for skips_grid in (has_echo, None):
            outputs = yield from self._searched(shown, passes, strict, skips_grid=skips_grid)
            if not self._mends:
                break
            mended = yield from caught(self._without_echoes(shown, outputs[0], passes, strict))
            if mended and not isinstance(mended, LecaError) and passes(mended[0]):
                outputs = mended
            if all(outputs[0].places):
                break
        return list(filter(None, map(draft_of, outputs))), outputs[0]

    def _without_echoes(
        self, request: Request, best: Output, passes: Callable[[Output], bool], strict: bool
    ) -> Steps[list[Output]]:
        """Outputs for which the model did not see the terms that `best` echoes, if it has any."""
        terms, language = request.terms, self._languages[1]
        own, suspects = [best], dict[int, str]()  # Each with the text that echoes it.
        # With one term gone, the model may echo the next.
        while more := echoed(terms, own[0].text, language).difference(suspects):
            suspects |= dict.fromkeys(more, own[0].text)
            others = tuple(term for index, term in enumerate(terms) if index not in suspects)
            without = replace(request, terms=others)
            own = yield from self._searched(without, None, strict, skips_grid=lambda _: True)
        hidden = frozenset(
            index
            for index, text in suspects.items()
            if not is_called_for(terms[index], text, own[0].text, language)
        )
        if not hidden:
            return []
        own = [replace(output, places=locate(terms, output.text, language)) for output in own]
        if hidden == suspects.keys() and all(map(passes, own)):  # That saves a grid.
            return own
        missed = frozenset(i for i, place in enumerate(own[0].places) if not place)
        return (yield from self._searched(request, passes, strict, hidden=hidden, missed=missed))

    def _checked(self, request: Request, masked: Masked, output: Output) -> Draft | None:
        if (
            faults.loops(masked.request, output)
            or faults.breaks_off(masked.request, output, self._packer.pipeline.source)
            or faults.is_untranslated(masked.request, output, self._languages)
        ):
            return None
        text = masked.restored(output.text, output.places[: len(request.terms)])
        if text is None or (_has_words(request.text) and not _has_words(text)):
            return None
        draft = self._finished(request, Draft.of(output), text)
        if not (draft and masked.pairs):
            return draft
        # A term may be far shorter than its source, and so may a script without spaces.
        skips = not (self._unspaced or request.terms) and shrinks(request.text, text)
        return None if skips or not holds_its_words(request, text, draft.places) else draft

    def _finished(self, request: Request, draft: Draft, text: str) -> Draft | None:
        """`draft` with its final text, if that has the terms, protected spans and numbers."""
        places = draft.places[: len(request.terms)]
        if text != draft.text and request.terms:
            free = {span.text for span in free_spans(request)}
            outside = blanked(text, (span for span in protected_spans(text) if span.text in free))
            places = locate(request.terms, outside, self._languages[1])
        if not (faults.keeps_spans(request, text) and (self._is_soft or all(places))):
            return None
        if faults.lost_numbers(request, text, self._languages):
            return None
        return replace(draft, text=text, places=places)

    def _projected(self, request: Request, masked: Masked) -> Steps[Drafts]:
        """Empty if the tags find no place."""
        spans, prefix = masked.spans, request.prefix
        tags = [spans[index] for pair in masked.pairs.items() for index in pair]
        if any(tag.text in prefix for tag in tags):
            return []
        edited = Edited(request.text, ((tag.start, tag.end, "") for tag in tags))
        plain = rewritten(request, edited)
        held = [edited.forward((spans[a].end, spans[b].start)) for a, b in masked.pairs.items()]
        alone = (next(p for p in cut_up(plain, [span]) if p.end > span[0]).request for span in held)
        drafts, *inner = yield from together(map(self._trimmed, [plain, *alone]))
        order: dict[int | None, int] = {a: n for n, a in enumerate(masked.pairs)}
        enclosing = enclosing_tags(spans)
        pairs = [
            Pair(spans[a].text, spans[b].text, span, best.text, order.get(enclosing[a]))
            for (a, b), span, (best, *_) in zip(masked.pairs.items(), held, inner, strict=True)
        ]
        marked = []
        for draft in drafts:
            anchors = anchors_of(plain, draft.text, draft.places)
            text = projected(plain.text, draft.text, pairs, anchors, len(prefix))
            marked.append(text and self._finished(request, draft, text))
        return [draft for draft in marked if draft]

    def _trimmed(self, request: Request) -> Steps[Drafts]:
        """A text that may have white space or protected spans at its ends."""
        text = request.text
        found = passages(text, [(0, len(text))], free_spans(request), self._languages[0])
        return (yield from self.translated(request, cut_up(request, found or [(0, len(text))])))

    def _divided(self, request: Request, masked: Masked, cut_off: bool) -> Steps[Drafts]:
        text = request.text
        tags = sorted(masked.spans[index][:2] for pair in masked.pairs.items() for index in pair)
        whole = [stand_in[:2] for stand_in in masked.stand_ins]
        for pieces in chain([around(text, tags)], halves(text, whole)):
            parts = cut_up(request, pieces)
            if parts and all(part.end - part.start < len(text) for part in parts):
                best, *_ = yield from self.translated(request, parts)
                return [best]
        return [replace(self._copied(request), cut_off=cut_off)]

    def _copied(self, request: Request) -> Draft:
        """As a name would be, but with its terms, and the target's way of writing numbers."""
        text, terms = request.text, request.terms
        numbers = faults.lost_numbers(request, "", self._languages)
        edits = [(n.start, n.end, as_written_in(n, self._languages, text)) for n in numbers]
        edits += ((*term.span, term.spellings[0]) for term in terms if term.span)
        text = Edited(text, edits).text
        missing = zip(terms, locate(terms, text, self._languages[1]), strict=True)
        text = " ".join([text, *(term.spellings[0] for term, place in missing if not place)])
        self._refuse_avoided(request, text)
        return Draft(text, locate(terms, text, self._languages[1]))

    def _patched(self, request: Request, masked: Masked, output: Output | None) -> Draft:
        """Halves are no way out, since nothing says how much of the source a prefix covers."""
        text = output and masked.patched(output.text, output.places).replace("\ufffd", "")
        if output and text and (draft := self._finished(request, Draft.of(output), text)):
            return draft
        raise LecaError(
            "no translation that begins with the prefix keeps the numbers, placeholders and tags"
        )

    def _refuse_avoided(self, request: Request, text: str) -> None:
        if found := avoided_in(text, request, self._languages[1], dodges=False):
            raise LecaError(f"the search found no translation without {found[0]!r}")
