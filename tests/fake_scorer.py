"""A model that is a function from text to text, behind the search's own `Scorer` interface."""

import math
from copy import copy
from dataclasses import replace

from leca import Translator
from leca.engine.workers import Schedulers
from leca.search.scorer import Shortlists
from leca.text.packed import unpack
from leca.text.vocabulary import EOS, UNK

#: What a symbol costs that the script does not have next.
OFF_SCRIPT = -10.0
#: A translation that ends in this never ends, and starts over instead.
ENDLESS = "…"


class Scripted:
    """Offers only its script's next symbol. Any that the search names is put in before that.

    `script_of` gives a packed source's script, and what that costs.
    """

    def __init__(self, script_of, banned, space):
        self._script_of, self._banned, self._space = script_of, banned, space
        self._rows = []

    def admit(self, sources):
        self._rows += ((*self._script_of(source.symbols), 0) for source in sources)
        return range(len(self._rows) - len(sources), len(self._rows))

    def step(self, wanted):
        rows = zip(map(self._rows.__getitem__, wanted.parents), wanted.symbols, strict=True)
        self._rows = [
            (script, cost, place + (last == script[place % len(script)] != EOS))
            for (script, cost, place), last in rows
        ]
        due = [script[place % len(script)] for script, _, place in self._rows]
        costs = [cost / len(script) for script, cost, _ in self._rows]
        ends = [due[row] if wanted.ends_word[due[row]] else self._space for row in wanted.waiting]

        def of(rows, symbols):
            pairs = zip(rows, symbols, strict=True)
            return [costs[row] if symbol == due[row] else OFF_SCRIPT for row, symbol in pairs]

        best = [
            -math.inf if s in self._banned else cost for s, cost in zip(due, costs, strict=True)
        ]
        named = of(wanted.named_rows, wanted.named)
        return Shortlists(due, best, named, ends, of(wanted.waiting, ends), 1)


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

    def script_of(packed):
        text = write(source := read(packed))
        ids = pipeline.target.encode(text.removesuffix(ENDLESS))
        return ids + [EOS] * (not (ids and text.endswith(ENDLESS))), -1.0 * doubts(source)

    def scorer(*_):
        return Scripted(script_of, engine._banned | {UNK}, pipeline.target.encode("a a")[-1])

    def search(query, options):
        if not query.given:
            translator.queries.append(query)
            translator.asked.append(read(query.packed))
        return type(engine)._search(engine, query, options)

    engine._schedulers, engine._search = Schedulers(scorer, engine.device), search
    return translator
