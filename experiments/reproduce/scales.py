"""The scales: each one's corpora, text pipelines and flag files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from experiments import ROOT
from leca.data.prepare_settings import PrepareSettings
from leca.text.words import is_chinese

#: The stems of files, such as ``multi30k/train``, which are read one after another.
Stems = tuple[str, ...]

EXAMPLES = ROOT / "examples" / "captions.tsv"
LECA_PAIRS = ("en-de", "zh-en", "de-en", "en-zh")
CASE_PAIRS = ("zh-en", "en-de", "en-fr")
_T5_SMALL = "hf:google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4"


@dataclass(frozen=True)
class Corpus:
    name: str
    train: Stems
    valid: Stems
    test: Stems

    @classmethod
    def of_folder(cls, name: str, folder: str) -> Corpus:
        return cls(name, *((f"{folder}/{split}",) for split in ("train", "valid", "test")))


@dataclass(frozen=True)
class Column:
    """One paper's systems for one direction. They share a corpus and all training settings."""

    paper: str
    pair: str
    corpus: Corpus
    #: Under ``configs/scales/``. Later ones win.
    flag_files: tuple[str, ...]
    vocab_size: int = PrepareSettings.vocab_size
    subwords: str = "sentencepiece"
    frequent_words: int = 100
    #: A further test set: real terminology for LeCA, or a second text to restore for case.
    news: str | None = None
    #: A public model that every row starts from. It brings its own text pipeline.
    base: str | None = None
    #: Of the search. The small models' results were recorded in fp32.
    precision: str = "fp32"
    #: Of LeCA's rows. The default is the paper's.
    beam: int = 10
    #: Whether to add the test set that the LeCA authors' code draws.
    two_words: bool = False
    #: How many sentences the interactive sets and the table of cost have, if not all.
    first_sentences: int | None = None

    @property
    def name(self) -> str:
        return f"{self.paper}-{self.pair}"

    @property
    def languages(self) -> tuple[str, str]:
        source, target = self.pair.split("-")
        return source, target

    def prepare_settings(self, case: str = "none") -> PrepareSettings:
        source, target = ("jieba" if is_chinese(code) else "moses" for code in self.languages)
        return PrepareSettings(
            *self.languages,
            source,
            target,
            case=case,
            subwords=self.subwords,
            vocab_size=self.vocab_size,
        )


@dataclass(frozen=True)
class Scale:
    name: str
    columns: dict[str, Column]
    #: The pair of LeCA's speed table, and how often and on how many sentences speed is timed.
    speed_pair: str
    speed_runs: int
    speed_sentences: int | None
    #: If it does not have all tables.
    tables: tuple[str, ...] | None = None


def _by_name(columns: list[Column]) -> dict[str, Column]:
    return {column.name: column for column in columns}


_PAIRS = [("leca", pair) for pair in LECA_PAIRS] + [("case", pair) for pair in CASE_PAIRS]
_IATE = {("leca", "en-de"): "news-terms/iate"}


def _cpu() -> Scale:
    columns = []
    for paper, pair in _PAIRS:
        name, folder = ("Tatoeba", "tatoeba-en-zh") if "zh" in pair else ("Multi30k", "multi30k")
        news = "ntrex/test" if paper == "case" else _IATE.get((paper, pair))
        flags = ("cpu", "cpu-tatoeba" if "zh" in pair else f"cpu-multi30k-{paper}")
        # LeCA's paper has BPE, but that cannot spell the Chinese that a small corpus lacks.
        subwords = "subword-nmt" if paper == "leca" and "zh" not in pair else "sentencepiece"
        corpus = Corpus.of_folder(name, folder)
        columns.append(Column(paper, pair, corpus, flags, 7000, subwords, news=news))
    return Scale("cpu", _by_name(columns), "en-de", 5, 300)


def _smoke() -> Scale:
    corpus = Corpus.of_folder("made-up", "toy")
    columns = [
        Column(paper, pair, corpus, ("smoke",), 420, frequent_words=5, news="toy/news")
        for paper, pair in _PAIRS
    ]
    columns = [
        c if c.paper == "case" or c.pair == "en-de" else replace(c, news=None) for c in columns
    ]
    return Scale("smoke", _by_name(columns), "en-de", 1, 10)


def _pretrained() -> Scale:
    column = Column(
        "leca",
        "en-de",
        Corpus.of_folder("WMT news", "wmt-news-en-de"),
        ("pretrained",),
        news=_IATE["leca", "en-de"],
        base=_T5_SMALL,
        precision="auto",
        beam=4,  # T5's own.
        two_words=True,
        first_sentences=1000,
    )
    tables = ("leca-1", "leca-2", "leca-3", "leca-5", "leca-cost")
    return Scale("pretrained", _by_name([column]), "en-de", 5, 100, tables)


def _wmt(year: int, pair: str, valid: str, test: str) -> Corpus:
    folder = f"wmt{year}-{pair}"
    return Corpus(f"WMT{year}", (f"{folder}/train",), (f"{folder}/{valid}",), (f"{folder}/{test}",))


def _nist(folder: str, valid: int, tests: tuple[int, ...]) -> Corpus:
    years = tuple(f"{folder}/nist{year:02}" for year in tests)
    return Corpus("LDC and NIST", (f"{folder}/train",), (f"{folder}/nist{valid:02}",), years)


def _paper(nist: str | None) -> Scale:
    open_chinese = _wmt(17, "en-zh", "newsdev2017", "newstest2017")
    columns = []
    for paper, pair in _PAIRS:
        flags: tuple[str, ...] = ("paper", f"paper-{paper}")
        news = _IATE.get((paper, pair))
        if "zh" not in pair:
            folder = "en-fr" if "fr" in pair else "en-de"
            corpus = _wmt(16 if paper == "leca" else 14, folder, "newstest2013", "newstest2014")
            news = f"wmt14-{folder}/test2015" if paper == "case" else news
        elif paper == "leca":
            corpus = _nist(nist, 4, (2, 3, 5, 6, 8)) if nist else open_chinese
            flags += ("paper-leca-zh",)
        else:
            corpus = _nist(nist, 2, (3, 4, 5)) if nist else open_chinese
        if paper == "leca":
            columns.append(Column(paper, pair, corpus, flags, 32000, "subword-nmt", news=news))
        else:  # The paper's Chinese and English vocabularies are joined here.
            size = {"zh-en": 64000, "en-de": 37000, "en-fr": 30000}[pair]
            columns.append(Column(paper, pair, corpus, flags, size, news=news))
    return Scale("paper", _by_name(columns), "de-en", 5, None)


def make_scale(name: str, nist: str | None = None) -> Scale:
    """`nist` is the folder with the licensed Chinese-English text, for the paper scale."""
    others: dict[str, Callable[[], Scale]] = {
        "smoke": _smoke,
        "cpu": _cpu,
        "pretrained": _pretrained,
    }
    return _paper(nist) if name == "paper" else others[name]()


def on_toy_data(scale: Scale) -> Scale:
    """`scale`'s flags and models with the smoke scale's corpus, to try its configs."""
    toys = _smoke()
    columns = []
    for name, column in scale.columns.items():
        toy = toys.columns[name]
        text = {
            key: getattr(toy, key) for key in ("corpus", "news", "vocab_size", "frequent_words")
        }
        columns.append(replace(column, **text))
    return replace(scale, columns=_by_name(columns))
