"""A fake model, and searches written for clarity: a hypothesis at a time, and no automata."""

import math
import random
from collections import Counter, defaultdict
from functools import cache
from itertools import chain, compress, product

import torch

from leca.search.automaton import Edges
from leca.search.loop import step
from leca.search.scorer import Shortlists
from leca.terms.presence import locate
from leca.terms.term import Term
from leca.text.vocabulary import EOS
from leca.text.words import first_present

#: Ids 0, 1 and 3 are fairseq's special symbols, and never said.
PIECES = {4: " a", 5: " b", 6: " c", 7: "a", 8: "."}
SIZE = 9
EDGES = [
    Edges(text[0].isalnum(), text[-1].isalnum(), text[0] == " ")
    for text in (PIECES.get(id_, " ") for id_ in range(SIZE))
]


def text_of(symbols):
    return "".join(PIECES.get(symbol, "") for symbol in symbols)


@cache
def log_probs(seed, history):
    rng = random.Random(f"{seed} {history}")
    logits = torch.tensor([rng.gauss(0, 1.5) for _ in range(SIZE)])
    logits[EOS] += 0.6 * len(history) - 2
    return logits.log_softmax(0).tolist()


class FakeScorer:
    """Each source is a seed, and the whole history decides what comes next."""

    def __init__(self):
        self._rows = []

    def admit(self, sources):
        self._rows += ((source.symbols[0], None) for source in sources)
        return range(len(self._rows) - len(sources), len(self._rows))

    def step(self, wanted):
        pairs = zip(map(self._rows.__getitem__, wanted.parents), wanted.symbols, strict=True)
        self._rows = [(seed, () if past is None else (*past, last)) for (seed, past), last in pairs]
        scores = [log_probs(*row) for row in self._rows]
        ranked = [sorted([*PIECES, EOS], key=own.__getitem__, reverse=True) for own in scores]
        best = [own[: wanted.best] for own in ranked]
        ends = [next(s for s in ranked[row] if wanted.ends_word[s]) for row in wanted.waiting]

        def of(rows, symbols):
            return [scores[row][symbol] for row, symbol in zip(rows, symbols, strict=True)]

        values = [scores[row][symbol] for row, own in enumerate(best) for symbol in own]
        named = of(wanted.named_rows, wanted.named)
        return Shortlists(
            [*chain(*best)], values, named, ends, of(wanted.waiting, ends), len(best[0])
        )


def run_searches(scorer, sources, searches):
    """In one batch, which a search joins at every step. Gives each one's hypotheses."""
    batch, waiting = [], list(zip(sources, searches, strict=True))
    while batch or waiting:
        if waiting:
            source, search = waiting.pop()
            search.start(*scorer.admit([source]))
            batch.append(search)
        batch = list(compress(batch, step(scorer, batch)))
    return [search.hypotheses() for search in searches]


def exhaustive(seed, patterns, limit, lenpen):
    """The best of all outputs whose *text* meets the patterns, as (score, symbols)."""
    texts = [tuple(text_of(s).strip() for s in p.spellings) for p in patterns]
    terms = [
        Term(t) for t, p in zip(texts, patterns, strict=True) if not p.avoid for _ in range(p.times)
    ]
    avoid = [t[0] for t, p in zip(texts, patterns, strict=True) if p.avoid]
    best = None
    for length in range(1, limit + 1):
        for body in product(PIECES, repeat=length):
            # A term begins with its space. "a" at the start or after "." is another cut.
            text = text_of(body).replace(".a", ".xa")
            text = "x" + text if body[0] == 7 else text
            if all(locate(terms, text, "de")) and not first_present(avoid, text, False):
                symbols = (*body, EOS)
                total = sum(log_probs(seed, symbols[:i])[s] for i, s in enumerate(symbols))
                best = max(filter(None, [best, (total / len(symbols) ** lenpen, symbols)]))
    return best


def _status(pattern, symbols):
    """How often `symbols` meet `pattern`, and the open matches as (spelling, length)."""
    met = free_from = 0
    for end in range(1, len(symbols)):
        if met < pattern.times and not EDGES[symbols[end]].starts_word:
            own = symbols[free_from:end]
            if any(own[-len(spelling) :] == spelling for spelling in pattern.spellings):
                met, free_from = met + 1, end
    rest = symbols[free_from:] if met < pattern.times else ()
    return met, [
        (s, n) for s in pattern.spellings for n in range(1, len(s) + 1) if rest[-n:] == s[:n]
    ]


def _bank(patterns, symbols):
    covered, progress = 0, 0
    for pattern in patterns:
        met, matches = _status(pattern, symbols)
        if pattern.avoid and met:
            return None
        if not pattern.avoid:
            covered += met * pattern.length
            progress = max([progress, *(pattern.length - len(s) + n for s, n in matches)])
    return covered + progress


def _offers(patterns, symbols, ranked, beam):
    offers = set(ranked[: beam + 1 + sum(pattern.avoid for pattern in patterns)])
    for pattern in patterns:
        met, matches = _status(pattern, symbols)
        if not pattern.avoid and met < pattern.times:
            offers |= {s[0] for s in pattern.spellings} | {s[n] for s, n in matches if n < len(s)}
            if any(n == len(s) for s, n in matches):
                offers |= set([s for s in ranked if not EDGES[s].starts_word][:1])
    return offers & set(ranked)


def slow_grid(seed, patterns, beam, limit, lenpen, most_free, margin):
    """Every finished hypothesis as (score, symbols), best first."""
    last_bank = sum(pattern.size for pattern in patterns)
    alive, finished, steps_past_end = [(0.0, ())], [], 0
    for done in range(limit + 1):
        extensions = []
        for score, symbols in alive:
            scores = log_probs(seed, symbols)
            allowed = [EOS] if done == limit else [*PIECES, *[EOS] * (done > 0)]
            ranked = sorted(allowed, key=lambda symbol: -scores[symbol])
            extensions += (
                (score + scores[s], (*symbols, s)) for s in _offers(patterns, symbols, ranked, beam)
            )
        extensions.sort(reverse=True)
        steps_past_end += steps_past_end > 0 or extensions[0][1][-1] == EOS
        banks = defaultdict(list)
        lowest = min(last_bank, max(steps_past_end - beam - 2, done + 1 - most_free))
        for score, symbols in extensions:
            bank = _bank(patterns, symbols)
            if bank is not None and bank >= (last_bank if symbols[-1] == EOS else lowest):
                banks[bank].append((score, symbols))
        divisor = (done + 1) ** lenpen
        finished += ((s / divisor, own) for s, own in banks[last_bank][:beam] if own[-1] == EOS)
        alive, to_beat = [], -math.inf
        for _, own in sorted(banks.items(), reverse=True):
            to_beat = max([to_beat, *(score for score, _ in own)])
            alive += [h for h in own if h[1][-1] != EOS and h[0] >= to_beat - margin][:beam]
        if not alive:
            break
        if len(finished) >= beam and (
            max(finished)[0] >= max(alive)[0] / divisor or steps_past_end > last_bank
        ):
            break
    return sorted(finished, reverse=True)


def repeats(symbols, size):
    ngrams = Counter(tuple(symbols[i : i + size]) for i in range(len(symbols) - size + 1))
    return any(count > 1 for count in ngrams.values())
