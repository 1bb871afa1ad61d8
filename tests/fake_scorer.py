"""A model that is a function from text to text, behind the search's own `Scorer` interface."""

from copy import copy
from dataclasses import replace

import torch

from leca import Translator
from leca.search.scorer import Shortlist
from leca.text.packed import unpack
from leca.text.vocabulary import EOS, PAD

#: What a symbol costs that the script does not have next.
OFF_SCRIPT = -10.0
#: A translation that ends in this never ends, and starts over instead.
ENDLESS = "…"


class Scripted:
    """Offers only its script's next symbol. Any that the search names is put in before that."""

    def __init__(self, scripts, costs, space):
        self._scripts, self._costs, self._space = scripts, costs, space
        self._places = [[0] for _ in scripts]
        self._has_begun = False

    def _next(self, sentence, row):
        script = self._scripts[sentence]
        return script[self._places[sentence][row] % len(script)]

    def shortlist(self, last, live, wanted, penalties):
        symbols, log_probs = [], []
        for sentence, rows in enumerate(last.tolist()):
            for row, symbol in enumerate(rows):
                if self._has_begun and symbol == self._next(sentence, row) != EOS:
                    self._places[sentence][row] += 1
                due = self._next(sentence, row)
                cost = self._costs[sentence] / len(self._scripts[sentence])
                named = [] if wanted.named is None else wanted.named[sentence, row].tolist()
                if wanted.waiting is not None:
                    named.append(due if wanted.word_ends[due] == 0 else self._space)
                symbols.append([due, *[PAD] * (wanted.best - 1), *named])
                log_probs.append(
                    [cost + penalties[due].item(), *[-torch.inf] * (wanted.best - 1)]
                    + [cost if each == due else OFF_SCRIPT for each in named]
                )
        self._has_begun = True
        return Shortlist(*(torch.tensor(x).unflatten(0, last.shape) for x in (symbols, log_probs)))

    def select(self, sentences, parents):
        kept = range(len(self._scripts)) if sentences is None else sentences.tolist()
        rows = zip(kept, parents.tolist(), strict=True)
        self._places = [[self._places[i][parent] for parent in own] for i, own in rows]
        self._scripts, self._costs = ([x[i] for i in kept] for x in (self._scripts, self._costs))


def faked(real, write, doubts=lambda source: False, **settings):
    """`real` with `write` for its model. Its `asked` lists the source of each search.

    Where it `doubts` a source, its translation is less likely, as one that drops a word is.
    `settings` are fields of its `Packer`.
    """
    engine, pipeline = copy(real._engine), real.pipeline
    engine.packer = replace(engine.packer, **{"ties": True, **settings})
    translator = Translator(engine)
    translator.asked, translator.queries = [], []

    def read(packed):
        return pipeline.source.decode(unpack(packed, pipeline.sep)[0])

    def scorer(sources, *_, **__):
        scripts, costs = [], []
        for source in map(read, sources):
            text = write(source)
            ids = pipeline.target.encode(text.removesuffix(ENDLESS))
            scripts.append(ids + [EOS] * (not (ids and text.endswith(ENDLESS))))
            costs.append(-1.0 * doubts(source))
        return Scripted(scripts, costs, pipeline.target.encode("a a")[-1])

    def search(queries, options):
        translator.queries += (query for query in queries if not query.given)
        translator.asked += (read(query.packed) for query in queries if not query.given)
        return type(engine)._search(engine, queries, options)

    engine._scorer, engine._search = scorer, search
    return translator
