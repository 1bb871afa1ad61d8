"""A text as its sentences: sharing out its prefix and untied terms, and joining their drafts."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from statistics import fmean

from leca.documents.paragraphs import Passage
from leca.documents.sentences import gap_between, passages, sentence_spans
from leca.engine.checks import changed_codes
from leca.engine.faults import Draft, Drafts
from leca.engine.plan import Settings
from leca.engine.segment import Segment
from leca.engine.steps import Steps
from leca.engine.tags import trigrams
from leca.errors import LecaError
from leca.terms.avoided import avoided_in
from leca.terms.presence import Place, locate
from leca.terms.protected import protected_spans
from leca.terms.term import Request
from leca.text.words import is_southeast_asian

#: Finding the sentences for terms without a source translates each this many times at most.
_TRIALS = 4


class Texts:
    """Its methods are generators that yield queries, as is `sentence`, which translates one.

    `gather` runs several of those.
    """

    def __init__(
        self,
        settings: Settings,
        sentence: Callable[[Request], Steps[Drafts]],
        gather: Callable[[Iterable[Steps[Drafts]]], Steps[list[Drafts]]],
    ) -> None:
        self._packer, self._sentence, self._gather = settings.packer, sentence, gather
        self._is_soft, self._bare = settings.enforce == "soft", settings.bare
        self._languages, target = settings.languages, settings.packer.pipeline.target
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
        found = iter((yield from self._gather(map(self._sentence, requests))))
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
            [fault for draft in drafts for fault in draft.faults],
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
            draft = Draft(text, places)
            if not has_terms or any(changed_codes(Segment(part.request, self._languages), draft)):
                lacking = "a placeholder or tag" if has_terms else "a term"
                raise LecaError(f"the prefix's {text!r} lacks {lacking} of {part.request.text!r}")
            if found := avoided_in(text, part.request, language):
                raise LecaError(f"the prefix has {found[0]!r}, which is to be avoided")
            settled[index] = [draft]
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
        tried = yield from self._gather(
            self._sentence(given(parts[h], [i]).request) for i, h in trials
        )
        losses = defaultdict(list)
        for (index, home), (best, *_) in zip(trials, tried, strict=True):
            losses[index].append((drafts[home][0].log_prob - best.log_prob, home))
        for index, choices in losses.items():
            homes[home := min(choices)[1]].append(index)
            settled.pop(home, None)
        return [given(part, homes[home]) for home, part in enumerate(parts)], settled
