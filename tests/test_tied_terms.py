"""Terms that know their source words and inflect: what the model is shown, and what is enforced."""

import json
from copy import copy
from dataclasses import replace

import pytest
import torch

from leca import Glossary, Term, Translator
from leca.engine.engine import Engine
from leca.engine.spelling import pattern_of, symbol_edges
from leca.inference.layers import Weights
from leca.inference.network import Network
from leca.loading import load_model
from leca.nn.stored_model import OUTPUT_BIAS
from leca.search.automaton import Alphabet
from leca.search.beam import Beam
from leca.search.grid import Grid, Pruning
from leca.search.matcher import Matcher
from leca.search.options import SearchOptions
from leca.search.scorer import Source
from leca.terms.presence import locate
from leca.terms.term import Request
from leca.text.vocabulary import EOS, UNK
from tests.commands import generate, interactive, run, train
from tests.fake_scorer import faked
from tests.toy import lines_of, write_lines

DOG = Term("Köter", "dog", inflect=True)
WINDOWS = Glossary.of({name: name for name in ("Windows", "Windows Server")})


def changed(translator, **settings):
    """The same weights, taken for another kind of model."""
    engine = copy(translator._engine)
    engine.packer = replace(engine.packer, **settings)
    return Translator(engine)


def spelled(symbols, codec):
    names = codec.vocabulary.symbols
    parts = (codec.surfaces[s] or f" {names[s]}".encode() for s in symbols if s != EOS)
    return b"".join(parts).decode().strip()


def steps(translator, request, answers, enforce="hard", bare=True):
    """The source of each search and whether it has a grid, if the searches give `answers`."""
    left, ties = iter(answers), translator._engine.packer.ties
    fake = faked(translator, lambda _: next(left), ties=ties)
    [result] = fake.translate_requests([request], enforce, bare=bare)
    assert result.text == answers[-1]
    return [(spelled(q.packed, fake.pipeline.target), bool(q.patterns)) for q in fake.queries]


@pytest.mark.parametrize(
    ("settings", "first", "replaced"),
    [
        (
            {"ties": True},
            "Two <tie> dogs der <lemma> Köter </tie>.",
            "Two <tie> der <lemma> Köter </tie>.",
        ),
        ({"ties": False}, "Two dogs.", "Two Köter. <sep> Köter"),
        ({"ties": False, "reads_constraints": False}, "Two dogs.", "Two Köter."),
    ],
)
def test_a_missed_term_first_replaces_its_word_and_then_is_forced(
    bundled, settings, first, replaced
):
    model, request = changed(bundled, **settings), Request.of("Two dogs.", [DOG])
    answers = ["Zwei Hunde.", "Zwei Hunde.", "Zwei Kötern."]
    assert steps(model, request, answers) == [(first, False), (replaced, False), (replaced, True)]
    assert steps(model, request, ["Zwei Straßenköter."]) == [(first, False)]
    appended = " <sep> Köter" if "<sep>" in replaced else ""
    assert steps(model, request, ["Zwei Köter."], "grid") == [(first + appended, True)]


def test_after_a_quote_a_tied_term_is_shown_without_its_space(bundled):
    [(source, _)] = steps(changed(bundled, ties=True), Request.of('A "dog"', [DOG]), ["„Köter“"])
    assert "<lemma>Köter" in source


def test_an_untied_term_goes_straight_to_the_grid(bundled):
    source = "Two dogs. <sep> Köter"
    seen = steps(bundled, Request.of("Two dogs.", ["Köter"]), ["Zwei Hunde.", "Zwei Köter."])
    assert seen == [(source, False), (source, True)]


def test_only_a_model_without_ties_is_shown_a_first_words_capital(bundled):
    request = Glossary.of({"broken": "defekt"}).applied(Request("Broken cars."), ("en", "de"))
    for ties, source in (
        (True, "<tie> Broken <lemma> defekt </tie> cars."),
        (False, "Broken cars. <sep> Defekt"),
    ):
        model = changed(bundled, ties=ties)
        assert steps(model, request, ["Defekte Autos."], "soft") == [(source, False)]


def test_with_a_model_that_reads_no_terms_a_term_takes_its_own_words_place(bundled):
    plain = changed(bundled, ties=False, reads_constraints=False)
    [result] = plain.translate(["I give the dog a bone."], [[DOG]])
    assert "Köter" in result.text
    assert "Hund" not in result.text


@pytest.mark.parametrize("enforce", ["hard", "grid"])
def test_a_form_that_the_model_chose_is_not_forced_again(bundled, enforce):
    plain = changed(bundled, ties=False, reads_constraints=False)
    [result] = plain.translate(["I like dogs."], glossary={"dog": "Hund"}, enforce=enforce)
    assert result.text == "Ich mag Hunde."
    assert [(c.source, c.text, c.found) for c in result.constraints] == [("dogs", "Hunde", True)]


@pytest.mark.parametrize("enforce", ["hard", "grid"])
def test_a_name_inside_a_longer_one_gets_a_place_of_its_own(bundled, enforce):
    source = "Is Windows better than Windows Server?"
    [result] = bundled.translate([source], glossary=WINDOWS, enforce=enforce)
    assert (result.text.count("Windows"), result.text.count("Windows Server")) == (2, 1)


@pytest.mark.parametrize("enforce", ["hard", "grid"])
def test_entries_that_share_a_target_each_get_a_place(bundled, enforce):
    glossary = {"king": "Karre", "win": "anlegen", "battle": ["Karre", "anlegen"]}
    [result] = bundled.translate(
        ["The king will win the battle."], glossary=glossary, enforce=enforce
    )
    assert [c.found for c in result.constraints] == [True] * 3


def test_each_of_many_matches_gets_one_place(bundled):
    plain = changed(bundled, ties=False, reads_constraints=False)
    [result] = plain.translate(["dog, " * 8 + "dog."], glossary={"dog": "Köter"}, beam=2)
    assert [c.found for c in result.constraints] == [True] * 9


def test_an_untranslated_name_keeps_the_texts_case(bundled):
    glossary = {"blue moon cafe": "blue moon cafe"}
    [result] = bundled.translate(["We met at the Blue Moon Cafe."], glossary=glossary)
    assert "Blue Moon Cafe" in result.text


@pytest.mark.parametrize(
    ("source", "avoid", "stem"),
    [
        ("I drink water.", "Wasser", "was"),
        ("Unfortunately, he is not here.", "leider", "leide"),
        ("Close the door.", "Tu\u0308r", "tür"),
    ],
)
def test_an_avoided_word_is_gone_in_every_case_and_spelling(bundled, source, avoid, stem):
    free, bound = bundled.translate([source] * 2, avoid=[[], [avoid]])
    assert stem in free.text.lower()
    assert stem not in bound.text.lower()


def test_what_is_required_may_hold_what_is_avoided(bundled):
    [result] = bundled.translate(["My car is old."], [["Kleinwagen"]], [["Wagen"]], enforce="grid")
    assert result.text.lower().count("wagen") == result.text.count("Kleinwagen") == 1


@pytest.mark.parametrize(
    ("language", "term", "text", "met"),
    [("ja", "犬", "私は犬が", True), ("th", "ก", "มกม", True), ("th", "ก", "มกิน", False)],
)
def test_the_grid_and_the_text_agree_in_unspaced_scripts(bundled, language, term, text, met):
    engine = bundled._engine
    codec = engine.pipeline.target
    codec = replace(codec, tokenizer=type(codec.tokenizer)(language))
    # Pieces of whole letters, as a model for that language has. This one spells them in bytes.
    letters = {letter: 300 + index for index, letter in enumerate(dict.fromkeys(text))}
    for letter, symbol in letters.items():
        codec.surfaces[symbol] = letter.encode()
    pattern = replace(pattern_of([term], codec, False), spellings=((letters[term],),), variants=())
    matcher = Matcher([pattern], Alphabet(symbol_edges(codec, len(codec.surfaces))))
    opening = [[letters[letter]] for letter in text]
    grid = Grid(SearchOptions(), len(opening), opening, matcher, Pruning(1), 9)
    [found] = engine.run([(Source([5, EOS]), grid)], SearchOptions())
    assert bool(found) == all(locate([Term(term)], text, language)) == met


def test_the_translator_never_prints_unk():
    stored, pipeline = load_model("bundled")
    bias = 50 * (torch.arange(len(pipeline.target.vocabulary)) == UNK).float()
    weights = Weights(stored.weights | {OUTPUT_BIAS: bias}, torch.float32, torch.device("cpu"))
    network = Network(replace(stored.settings, output_bias=True), weights, pipeline.target)
    engine = Engine([network], pipeline)
    [[unbanned, *_]] = engine.run(
        [(Source([5, EOS]), Beam(SearchOptions(), 3, (), 1))], SearchOptions()
    )
    assert UNK in unbanned.symbols
    assert "unk" not in Translator(engine).translate(["Hi."], beam=1, bare=True)[0].text


def test_json_takes_term_objects_and_echoes_the_id():
    constraints = [{"source": "dogs", "target": "Hund", "inflect": True}, "zwei"]
    line = json.dumps({"id": 0, "text": "I have two dogs.", "constraints": constraints})
    flags = ("--model", "bundled", "--input-format", "jsonl", "--json")
    record = json.loads(run("leca", "translate", *flags, stdin=line).out)
    assert (record["id"], record["cut_off"]) == (0, False)
    dog, two = record["constraints"]
    assert dog["text"] in record["translation"].rstrip(".").split()
    assert (dog["text"][:4], dog["found"], dog["source"]) == ("Hund", True, "dogs")
    assert two == {"text": "zwei", "found": True}


def test_leca_score_counts_forms_unless_told_to_be_exact(tmp_path):
    files = {"src": "Two cars.", "hyp": "Zwei Karren.", "glossary": "car\tKarre\ncars\tKarre"}
    flags = [x for k, v in files.items() for x in (f"--{k}", write_lines(tmp_path / k, [v]))]
    command = ("leca", "score", *flags, "--ref", tmp_path / "hyp", "-s", "en", "-t", "de", "--json")
    scores = [json.loads(run(*command, *exact).out) for exact in ([], ["--exact"])]
    assert [(s["term_use"], s["csr"]) for s in scores] == [(100, 100), (0, 0)]


def test_every_command_shows_a_model_with_ties_the_same_source(corpus, data, tmp_path):
    train(data, tmp_path, "--arch", "leca_transformer_tiny", "--sampler", "robust")
    checkpoint = tmp_path / "checkpoint_last.pt"
    flags = ("--glossary", write_lines(tmp_path / "g", ["dog\tRüde"]), "--max-len-b", 4)
    sources = lines_of(corpus / "test.en")
    ours = generate(data, checkpoint, *flags).field("P")
    for other in (
        generate(data, checkpoint, *flags, "--stock-generator"),
        interactive(data, checkpoint, sources, *flags, "--buffer-size", 40, "--batch-size", 40),
    ):
        for a, b in zip(ours, other.field("P"), strict=True):
            assert float(a.split()[0]) == pytest.approx(float(b.split()[0]), abs=2e-3)
    bare = generate(data, checkpoint, *flags[2:]).field("P")
    differs = [a.split()[0] != b.split()[0] for a, b in zip(ours, bare, strict=True)]
    assert differs == ["dog" in source for source in sources]
    run("leca", "pack", checkpoint, "-o", tmp_path / "model")
    seen = Translator.load(tmp_path / "model").inspect("The dog sees.", [DOG], enforce="grid")
    assert [label for label in seen.source if "<" in label] == [
        "<tie>",
        "<lemma>",
        "</tie>",
        "</s>",
    ]
    assert len(seen.cross_attention[0]) == len(seen.source)
