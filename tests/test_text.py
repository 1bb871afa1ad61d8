"""Files, subwords and terms."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leca import InputError, LecaError
from leca.data.prepare import prepare
from leca.data.prepare_settings import PrepareSettings
from leca.terms.presence import locate
from leca.terms.term import Request, Term
from leca.text.files import atomic_file, atomic_folder, read_lines
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import RESERVED_SYMBOLS, UNK
from tests.toy import lines_of, write_lines

ODD_TERMS = ["AcmeCloud", "<1>", "COVID-19", "寿司", "50 %", "C++", "m²", "🙂", "ﬁn", "a\u00a0b"]
TYPED_SYMBOLS = ["<sep>", "</s>", "<ca>", "<unk>", "<pad>", "@@", "x@@ y", "▁", "a▁b", "<0x41>"]


@pytest.fixture(scope="module")
def codec(data):
    return Pipeline.load(data).target


def learned(corpus, folder, extra_lines, **settings):
    files = tuple(
        write_lines(folder / side, lines_of(corpus / f"train.{side}")[:200] + extra_lines * 20)
        for side in ("en", "de")
    )
    prepare({"train": files}, folder / "data", PrepareSettings("en", "de", **settings))
    return Pipeline.load(folder / "data").target


@pytest.mark.parametrize("text", ODD_TERMS + TYPED_SYMBOLS)
def test_default_pipeline_keeps_odd_text(codec, text):
    for ids, expected in (
        (codec.encode_term(text), text),
        (codec.encode(f"a {text}."), f"a {text}."),
    ):
        assert codec.decode(ids) == expected
        assert all(codec.vocabulary.is_text(id_) and id_ != UNK for id_ in ids)


@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(" ▁<>@\t")))
def test_default_pipeline_round_trips_any_text(codec, text):
    ids = codec.encode(text)
    assert codec.decode(ids) == text
    assert all(len(piece.split()) == 1 for piece in codec.vocabulary.spell(ids))


def test_a_term_is_cut_as_inside_a_sentence(codec):
    assert codec.encode("Das Mediziner sieht") == [
        id_ for word in ("Das", "Mediziner", "sieht") for id_ in codec.encode_term(word)
    ]


def test_reserved_symbols_come_last_in_a_fixed_order(codec):
    assert codec.vocabulary.symbols[-8:] == list(RESERVED_SYMBOLS)
    assert RESERVED_SYMBOLS[:3] == ("<sep>", "<ca>", "<ab>")


@pytest.mark.parametrize("subwords", ["sentencepiece", "subword-nmt"])
def test_typed_symbols_stay_text_even_when_the_corpus_is_full_of_them(corpus, tmp_path, subwords):
    codec = learned(corpus, tmp_path, [" ".join(TYPED_SYMBOLS)], subwords=subwords)
    for text in TYPED_SYMBOLS:
        ids = codec.encode(f"Das {text} sieht")
        assert codec.decode(ids) == f"Das {text} sieht"
        assert all(codec.vocabulary.is_text(id_) and id_ != UNK for id_ in ids)


def test_bpe_spells_new_words_from_letters_and_refuses_unknown_letters(corpus, tmp_path):
    codec = learned(corpus, tmp_path, [], subwords="subword-nmt")
    assert codec.decode(codec.encode_term("Hundehaus")) == "Hundehaus"
    with pytest.raises(LecaError, match="cannot spell the term 'Hund寿': it has no '寿'"):
        codec.encode_term("Hund寿")


def test_moses_detokenizing_leaves_terms_as_given(corpus, tmp_path):
    codec = learned(corpus, tmp_path, [], source_tokenizer="moses", target_tokenizer="moses")
    ids = codec.encode("Das Kind liebt C++, <1> und 50 %.")
    assert "C++" not in codec.decode(ids)
    assert codec.decode(ids, ["C++", "<1>", "50 %"]) == "Das Kind liebt C++, <1> und 50 %."


def test_a_lone_surrogate_is_refused(codec):
    with pytest.raises(LecaError, match="surrogate"):
        codec.encode("a\ud800")


@pytest.mark.parametrize(
    ("terms", "text", "found"),
    [
        (["Hund"], "Der Hund.", [True]),
        (["Hund"], "Hunde, Schoßhund, hund, Hund2", [False]),
        (["Hund"], "„Hund“", [True]),
        (["sehr sehr gut"], "sehr sehr sehr gut", [True]),
        (["Hund", "Hund"], "Hund und Katze", [True, False]),
        (["a a", "a a"], "a a a", [True, False]),
        (["Hund", "der Hund"], "der Hund", [True, True]),
        ([["New York City Hall", "York City Council"]], "New York City Council", [True]),
        (["C++"], "C++x", [False]),
    ],
)
def test_presence(terms, text, found):
    places = locate(Request.of("", terms).terms, text, "de")
    assert [place is not None for place in places] == found


def test_in_chinese_any_substring_is_present():
    assert locate([Term("狗"), Term("Demo")], "小狗的Demo", "zh") == [(1, 2, "狗"), (3, 7, "Demo")]


@pytest.mark.parametrize(
    "content",
    [
        "ä\n\nb\u2028c\n".encode(),
        "ä\n\nb\u2028c".encode(),
        "ä\r\n\r\nb\u2028c\r\n".encode("utf-8-sig"),
        "ä\r\rb\u2028c\r".encode(),
        "ä\r\rb\u2028c\n".encode(),
        "ä\r\rb\u2028c\r\n".encode(),
        "ä\r\n\r\nb\u2028c\r\n".encode("utf-16"),
    ],
)
def test_lines_are_the_same_however_the_file_was_saved(tmp_path, content):
    (tmp_path / "text").write_bytes(content)
    assert list(read_lines(tmp_path / "text")) == ["ä", "", "b\u2028c"]


def test_a_stray_carriage_return_shifts_no_line(tmp_path):
    (tmp_path / "text").write_bytes(b"a\rb\nc\n")
    assert list(read_lines(tmp_path / "text")) == ["a\rb", "c"]


def test_bad_bytes_are_refused_with_their_line(tmp_path):
    (tmp_path / "text").write_bytes(b"fine\n" * 5000 + "Käse\n".encode("latin-1"))
    with pytest.raises(InputError, match=r"text:5001: byte 0xE4 is not valid UTF-8"):
        list(read_lines(tmp_path / "text"))


def test_failed_writing_leaves_the_old_state(tmp_path):
    old = write_lines(tmp_path / "out", ["old"])
    with pytest.raises(KeyboardInterrupt), atomic_file(old) as stream:
        stream.write("half")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "folder") as folder:
        write_lines(folder / "half", ["half"])
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [old]
    assert lines_of(old) == ["old"]


def test_a_term_closes_up_to_an_opening_quote(codec):
    ids = codec.encode('Das " Hund" und ( Auto) " Kind, "ja" Hund, a ( Auto')
    expected = 'Das "Hund" und (Auto) " Kind, "ja" Hund, a ( Auto'
    assert codec.decode(ids, ["Hund", "Auto", "a ( Auto"]) == expected
