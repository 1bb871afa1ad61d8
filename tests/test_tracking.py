"""Term tracking: each term's status, the bonus written out slowly, and the real commands."""

import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from leca import Translator
from leca.loading import load_model, load_pipeline
from leca.text.packed import Shown, mark_ties, pack
from leca.text.tracking import Status, Tracker
from leca.text.vocabulary import EOS, PAD
from tests import toy
from tests.commands import generate, refusal, run, train, train_command
from tests.models import T5, TRACKING, batch, log_probs, untrained


@pytest.fixture(scope="module")
def codec():
    return load_pipeline("bundled").target


def statuses(codec, terms, text, inflect=False, tied=False):
    """The terms' statuses after each symbol of `text`."""
    shown = [
        Shown(codec.encode_term(term), (2 * i, 2 * i + 1) if tied else None, inflect)
        for i, term in enumerate(terms)
    ]
    source, appended = mark_ties("a b c d", shown, codec)
    tracker = Tracker(codec)
    found = tracker.terms_in([PAD, *pack(source, appended, codec.vocabulary.sep)])
    progress, steps = tracker.start(found), []
    for symbol in codec.encode(text):
        progress = tracker.advanced(found, progress, symbol)
        steps.append([each.status for each in progress])
    return steps


@pytest.mark.parametrize("tied", [False, True])
def test_a_term_is_open_begun_spelled_and_written(codec, tied):
    seen = [
        status for (status,) in statuses(codec, ["Rohrdommel"], "Die Rohrdommel ruft.", tied=tied)
    ]
    assert list(dict.fromkeys(seen)) == list(Status)
    assert seen == sorted(seen)


@pytest.mark.parametrize(
    ("lemma", "text"),
    [
        ("Köter", "Ich gebe den Kötern Futter."),
        ("Haus", "Die Häuser sind alt."),
        ("anpassen", "Wir haben es angepasst."),
        ("anpassen", "Wir passen es an."),
        ("Konto", "Das Benutzerkonto ist neu."),
        ("defektes Auto", "Mit dem defekten Auto."),
    ],
)
def test_a_lemma_is_written_in_any_form_and_an_exact_term_only_in_its_own(codec, lemma, text):
    assert statuses(codec, [lemma], text, inflect=True, tied=True)[-1] == [Status.WRITTEN]
    assert statuses(codec, [lemma], text)[-1] == [Status.OPEN]
    assert statuses(codec, [lemma], "Es regnet.", inflect=True)[-1] == [Status.OPEN]


def test_a_term_that_comes_twice_or_inside_another_is_due_twice(codec):
    assert statuses(codec, ["Hund", "Hund"], "Ein Hund bellt.")[-1] == [Status.WRITTEN, Status.OPEN]
    terms = ["Windows", "Windows Server"]
    assert statuses(codec, terms, "Windows Server läuft.")[-1] == [Status.OPEN, Status.WRITTEN]
    assert set(statuses(codec, terms, "Windows Server, Windows.")[-1]) == {Status.WRITTEN}


WORDS = st.sampled_from(["Tor", "Tore", "Motor", "rot", "der", "(Tor)", "Tor-Linie", "寿司", "O"])


@given(st.lists(WORDS, min_size=1, max_size=2), st.lists(WORDS, max_size=8))
def test_an_exact_term_is_written_just_if_the_text_has_it(codec, term, words):
    term, text = " ".join(term), " ".join([*words, "Ende"])
    has_it = re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text, re.I)
    assert (statuses(codec, [term], text)[-1] == [Status.WRITTEN]) == bool(has_it)


@pytest.mark.parametrize("settings", [{}, T5])
def test_without_terms_tracking_changes_nothing_and_with_them_all_sums_to_one(data, settings):
    model = untrained(data, **TRACKING, **settings)
    inputs = batch(model)["net_input"]
    inputs["src_tokens"][1] = torch.tensor([13, 14, EOS] + [PAD] * 20)[
        : inputs["src_tokens"].size(1)
    ]
    tracked = log_probs(model, inputs)
    model.decoder.tracking = None
    for layer in model.decoder.layers:
        layer.encoder_attn.score_bias = None
    plain = log_probs(model, inputs)
    torch.testing.assert_close(tracked[1], plain[1])
    assert (tracked[0] - plain[0]).abs().max() > 1
    raw = untrained(data, **TRACKING, **settings)(**inputs)[0]  # Before any further softmax.
    torch.testing.assert_close(raw.exp().sum(2), torch.ones(3, 5))


def test_the_bonus_goes_to_the_next_symbol_and_the_pointer_leaves_written_terms(data):
    model = untrained(data, **TRACKING)
    codec, sep = model.codec, model.encoder.sep
    term = codec.encode_term("Xylophon")
    source = torch.tensor([pack(codec.encode("The dog"), [term], sep)])
    previous = torch.tensor([[EOS, *term, *codec.encode("sieht das")]])
    _, extra = model(source, None, previous)
    assert len(term) > 2
    assert extra["offer"].symbols[0, : len(term)].tolist() == [[EOS, symbol] for symbol in term]
    on_term = extra["copy"][0, :, -1 - len(term) : -1].sum(1)
    assert on_term[: len(term)].gt(0).all()
    assert on_term[-1] == 0


@pytest.fixture(scope="module")
def tracking_checkpoint(data, checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracking")
    train(
        *(data, folder, "--arch", "leca_transformer", "--warm-start", checkpoint, "--track-terms"),
        *("--dropout", 0, "--sampler", "paper", "--frequent-words", toy.FREQUENT_WORDS),
        *("--criterion", "leca_cross_entropy", "--lr", 0.001, "--checkpoint-activations"),
        updates=30,
    )
    return folder / "checkpoint_last.pt"


def test_our_search_scores_as_the_training_model_does(data, corpus, tracking_checkpoint):
    weights = torch.load(tracking_checkpoint, weights_only=True)["model"]
    assert weights["decoder.tracking.attention"].abs().max() > 0.005
    flags = ("--constraints-file", corpus / "test.terms")
    ours, stock = (
        generate(data, tracking_checkpoint, *flags, *more) for more in ([], ["--stock-generator"])
    )
    assert ours.field("D") == stock.field("D")
    for mine, theirs in zip(ours.field("P"), stock.field("P"), strict=True):
        assert list(map(float, mine.split())) == pytest.approx(
            list(map(float, theirs.split())), abs=2e-3
        )


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16", "int8"])
def test_a_packed_model_uses_each_term_once(tracking_checkpoint, tmp_path, precision):
    run("leca", "pack", tracking_checkpoint, "-o", tmp_path / "model")
    sources, _, terms = zip(*toy.pairs(30, seed=9), strict=True)
    translator = Translator.load(tmp_path / "model", precision=precision)
    for enforce, least in (("soft", 27), ("grid", 30)):
        results = translator.translate(sources, terms, enforce=enforce, bare=True)
        once = (
            all(r.text.count(t) == 1 for t in own) for r, own in zip(results, terms, strict=True)
        )
        assert sum(once) >= least


def test_tracking_trains_from_scratch_with_ties_and_has_no_export(data, tmp_path):
    flags = ("--arch", "leca_no_pointer_tiny", "--track-terms", "--criterion", "leca_cross_entropy")
    train(data, tmp_path, *flags)
    run("leca", "pack", tmp_path / "checkpoint_last.pt", "-o", tmp_path / "model")
    assert "tracking" in refusal(
        "leca", "export", "--model", tmp_path / "model", "-o", tmp_path / "ct2"
    )
    plain = train_command(
        data, tmp_path / "plain", "--arch", "plain_transformer_tiny", "--track-terms"
    )
    assert "--track-terms needs a model that reads constraints" in refusal(*plain)


def test_a_run_that_began_without_tracking_resumes_without(data, tmp_path):
    train(data, tmp_path, "--arch", "leca_transformer_tiny", updates=1)
    done = train(data, tmp_path, "--arch", "leca_transformer_tiny", "--track-terms", updates=2)
    assert "only --warm-start can add that" in done.log
    run("leca", "pack", tmp_path / "checkpoint_last.pt", "-o", tmp_path / "model")
    assert not load_model(tmp_path / "model")[0].settings.track_terms
