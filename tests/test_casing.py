"""Taking case out of text and putting it back, in every way that we store it."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import case_nmt
from case_nmt.rules import CaseRules, detruecase
from case_nmt.scoring import restoration_scores
from leca.data.word_index import WordFinder
from leca.text.case_codecs import Casing
from leca.text.cleaning import cleaned
from leca.text.pipeline import Pipeline
from leca.text.words import word_spans
from tests.test_samplers import binarized
from tests.test_text import learned

HARD = [
    "I chose plan B", "WiFi", "这是Demo", "IĞDIR İLİ", "STRAẞE", "STRAßE", "ΟΔΟΣ", "ǅ", "iPhone",
    "McDonald's", "NATO-Gipfel", "İstanbul", "PKWs und CDs", "HTMLParser", "\u212aelvin Ⅷ Ⓐ",
    "<ca> <CA> <Ab> <\\ca> X<ab>", "A<ca>",
]  # fmt: skip
ANY_TEXT = st.lists(
    st.characters(exclude_categories=["Cs"])
    | st.characters(categories=["Lu", "Ll", "Lt"])
    | st.sampled_from(["<ca>", "<ab> ", "<", "ca>", "\\", " ", " ", "A", "B", "a", "Σ", "ß", "▁"])
).map("".join)
LOSSLESS = ["lct", "rct", "pre"]


@pytest.fixture(scope="module")
def plain(data):
    return Pipeline.load(data).target


def test_marks():
    assert case_nmt.mark("in Paris") == "in <ca> paris"
    assert case_nmt.mark("NATO-Gipfel, iPhone") == "<ab> nato-<ca> gipfel, i<ca> phone"
    assert case_nmt.restore("<ca> <ab> eu <ca> . <ca>") == "EU . "


@given(ANY_TEXT)
@example(" ".join(HARD))
def test_restore_undoes_mark(text):
    assert case_nmt.restore(case_nmt.mark(text)) == text


def test_every_character_round_trips_among_capitals_and_small_letters():
    cased = [c for c in map(chr, range(0x1F000)) if c.lower() != c or c.upper() != c]
    for frame in ("{}", "AB{}", "{}b", "a{}C"):
        text = " ".join(map(frame.format, cased))
        assert case_nmt.restore(case_nmt.mark(text)) == text


@pytest.mark.parametrize("method", LOSSLESS)
@given(ANY_TEXT)
@example(" ".join(HARD))
def test_sentencepiece_round_trips_any_text(plain, method, text):
    codec = Casing(method).target_codec(plain)
    assert codec.decode(codec.encode(text)) == text


@pytest.mark.parametrize("method", LOSSLESS)
def test_bpe_round_trips_the_hard_inputs(corpus, tmp_path, method):
    codec = learned(corpus, tmp_path, HARD, subwords="subword-nmt", case=method)
    texts = list(map(cleaned, HARD))  # BPE knows only the letters of its clean training text.
    assert [codec.decode(codec.encode(text)) for text in texts] == texts
    assert not any(piece.startswith("Hu") for piece in codec.vocabulary.pieces)


def test_markers_and_labels_sit_where_the_paper_puts_them(corpus, tmp_path):
    codec = learned(corpus, tmp_path, [], case="lct")
    word, size = codec.encode("hundkind"), len(codec.vocabulary)
    capital, capitals = codec.markers_before
    assert len(word) > 1
    assert codec.encode("Hundkind HUNDKIND") == [capital, *word, capitals, *word]
    assert Casing("rct").target_codec(codec).encode("Hundkind HUNDKIND") == [
        *word,
        capital,
        *word,
        capitals,
    ]
    labels = Casing("syn").target_codec(codec)
    assert labels.encode("Hundkind") == [word[0] + size, *word[1:]]
    assert [(s % size, s >= size) for s in labels.encode("HUNDKIND")] == [
        (id_, True) for id_ in word
    ]


@pytest.mark.parametrize("method", ["lct", "rct"])
def test_stray_markers_never_show(plain, method):
    codec = Casing(method).target_codec(plain)
    capital, capitals = codec.markers_before or codec.markers_after
    ids = [capitals, capital, *codec.encode("1"), capital, *codec.encode("."), capitals]
    assert codec.decode(ids) == "1 ."


@pytest.mark.parametrize("method", LOSSLESS)
def test_sampled_words_keep_their_case(plain, method):
    codec, text = Casing(method).target_codec(plain), 'Das iPhone, "NATO-Gipfel" McDonald PKW.'
    sentences = binarized(codec, [text])
    words = WordFinder(codec).index(sentences)
    found = [codec.decode(sentences[0][a:b]) for a, b in zip(words.start, words.end, strict=True)]
    assert found == [text[a:b] for a, b in word_spans(text)]


RULES = CaseRules.learn(
    ["Come and see Tom.", "We come to NATO with Tom's iPhone.", "The bill. Ask Bill."]
)


@pytest.mark.parametrize(
    ("text", "truecased"),
    [
        ("NATO meets today", "NATO meets today"),
        ("UNESCO meets today", "UNESCO meets today"),
        ('"Come here," she said.', '"come here," she said.'),
        ('" Come here , " she said . Tom came !', '" come here , " she said . Tom came !'),
        ("iPhone at 5 p.m. today. We come.", "iPhone at 5 p.m. today. we come."),
    ],
)
def test_truecasing_there_and_back(text, truecased):
    assert RULES.truecase(text) == truecased
    assert detruecase(truecased) == text


def test_nrc_restores_what_is_mostly_capitalised():
    assert (
        RULES.restore("we see tom, nato and an iphone. the bill")
        == "We see Tom, NATO and an iPhone. The bill"
    )


def test_restoration_scores_of_a_worked_example():
    pairs = [("The Nato met In paris", "The NATO met in Paris")]
    assert restoration_scores(pairs) == pytest.approx(
        dict.fromkeys(["precision", "recall", "f1"], 100 / 3)
    )
    assert restoration_scores(
        [("I saw Tom and ann", "I saw Tom and Ann")], skip_first=True
    ) == pytest.approx({"precision": 100, "recall": 50, "f1": 200 / 3})
