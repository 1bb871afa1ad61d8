"""What the robust sampler teaches, read back from the symbols that the model would get."""

import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from leca.data.lessons import Lessons
from leca.data.lessons.alignment import align
from leca.data.lessons.text import with_stand_ins
from leca.languages import language_of
from leca.text.packed import Shown, mark_ties
from leca.text.pipeline import Pipeline

#: English singular and plural; then the German lemma, its accusative article and dative plural.
NOUNS = [
    ("dog", "dogs", "Hund", "den", "Hunden"),
    ("tree", "trees", "Baum", "den", "Bäumen"),
    ("cat", "cats", "Katze", "die", "Katzen"),
    ("city", "cities", "Stadt", "die", "Städten"),
    ("house", "houses", "Haus", "das", "Häusern"),
    ("book", "books", "Buch", "das", "Büchern"),
]
ACCUSATIVES = {"der": "den", "die": "die", "das": "das"}
TIE = re.compile(r"<tie>(.*?)(?: (der|die|das))?<(lemma|exact)> (.*?)</tie>")


def pairs(count):
    rng = random.Random(1)
    for _ in range(count):
        (one, _, lemma, article, _), (_, many, _, _, plural) = rng.sample(NOUNS, 2)
        name = rng.choice(["Tom", "Anna", "Paul"])
        source, target = rng.choice([("sees", "sieht"), ("finds", "findet"), ("buys", "kauft")])
        number = rng.choice(["12", "30", "45"])
        yield (
            f"{name} {source} the {one} with {number} {many}.",
            f"{name} {target} mit {number} {plural} {article} {lemma}.",
        )


@pytest.fixture(scope="module")
def pipeline(data):
    return Pipeline.load(data)


def spelled(ids, codec):
    symbols = codec.vocabulary.symbols
    return b"".join(codec.surfaces[i] or symbols[i].encode() for i in ids).decode().strip()


def taught(pipeline, ties):
    # The frequent words are "mit" and the articles, so none of them is made up anew.
    lessons, rng = Lessons(list(pairs(3000)), pipeline, 4, ties), random.Random(1)
    examples = (lessons.example(index % 3000, rng) for index in range(8000))
    return [
        (spelled(e.source[:-1], pipeline.source), spelled(e.target[:-1], pipeline.target), e.terms)
        for e in examples
    ]


@pytest.fixture(scope="module")
def examples(pipeline):
    return taught(pipeline, ties=True)


@pytest.fixture(scope="module")
def untied(pipeline):
    return taught(pipeline, ties=False)


def test_alignment_finds_words_in_any_order_and_both_halves_of_a_compound():
    rng, sources, targets = random.Random(1), [], []
    for _ in range(400):
        words = rng.sample(range(30), 5)
        sources.append(words)
        targets.append([100 + word for word in rng.sample(words, 5)])
    for source, target in zip(sources[:40], targets[:40], strict=True):
        source += [50, 51]
        target.append(150)
    for source, target, found in zip(sources, targets, align(sources, targets), strict=True):
        assert found.of_source == [target.index(100 + min(word, 50)) for word in source]


def test_a_tied_lemma_stands_in_the_target_in_the_source_words_number(examples):
    plurals = {lemma: plural for _, _, lemma, _, plural in NOUNS}
    seen = Counter()
    for source, target, _ in examples:
        for words, _, mark, term in TIE.findall(source):
            words = words.strip()
            if mark == "exact":
                assert term.lower() in target.lower()
            elif term in plurals and words.isalpha():
                form = plurals[term] if words.endswith("s") else term
                assert re.search(rf"\b{form}\b", target), (source, target)
                seen[words.endswith("s")] += 1
    assert min(seen[True], seen[False]) > 100


def test_only_the_term_can_tell_the_article(examples):
    """The source word is often another noun's, while the German stays right."""
    usual = {one: lemma for one, _, lemma, _, _ in NOUNS}
    surprises = 0
    for source, target, _ in examples:
        for words, article, _, term in TIE.findall(source):
            if article and (found := re.search(rf"\b(den|die|das) {re.escape(term)}\.", target)):
                assert found[1] == ACCUSATIVES[article], (source, target)
                surprises += usual.get(words.strip(), term) != term
    assert surprises > 50


@pytest.mark.parametrize(
    "kind",
    [r"%(\d\$|\(\w+\))?[sdufi]\b", r"\{\{?\w*\}", r"</?[bi]>", r"https://\S+\w", r" \d\d\b"],
)
def test_what_a_translation_must_keep_is_on_both_sides(untied, kind):
    found = [
        [sorted(match[0] for match in re.finditer(kind, text)) for text in (source, target)]
        for source, target, terms in untied
    ]
    both = [source == target for source, target in found if source]
    assert len(both) >= 5
    assert sum(both) >= 0.98 * len(both)  # A made-up word may look like one of them.


def test_tags_are_well_nested_around_words_that_translate_each_other(untied):
    translations = {many: plural for _, many, _, _, plural in NOUNS}
    translations |= {"sees": "sieht", "finds": "findet", "buys": "kauft"}
    checked = 0
    for source, target, terms in untied:
        if "</" in source and not terms:
            trees = [ElementTree.fromstring(f"<s>{text}</s>") for text in (source, target)]
            for tag in trees[0]:
                if tag.text in translations and len(tag) == 0:
                    assert translations[tag.text] in [t.text for t in trees[1].iter(tag.tag)]
                    checked += 1
    assert checked >= 5


def test_headings_lines_without_a_final_mark_and_new_names(examples):
    plain = [(source, target) for source, target, _ in examples if "<" not in source]
    assert ("Dog", "Hund") in plain
    unmarked = [pair for pair in plain if " with " in pair[0] and pair[0][-1].isalpha()]
    assert len(unmarked) > 100
    assert not any(target.endswith(".") for _, target in unmarked)
    names = {s.split()[0] for s, t in plain if " with " in s and s.split()[0] == t.split()[0]}
    assert len(names) > 100


def test_a_model_without_ties_never_sees_their_marks(pipeline):
    marks = set(pipeline.source.vocabulary.marks)
    lessons, rng = Lessons(list(pairs(300)), pipeline, 1, ties=False), random.Random(1)
    for example in (lessons.example(index, rng) for index in range(300)):
        assert marks.isdisjoint([*example.source, *(id_ for ids in example.terms for id_ in ids)])


def test_ties_leave_the_sentence_as_it_is(pipeline):
    text, encode = 'The "dog" sees the old house.', pipeline.target.encode_term
    terms = [
        Shown(encode("Haus"), (23, 28), replaces=True),
        Shown(encode("Köter"), (5, 8), inflect=True, article=encode("der")),
        Shown(encode("Boot")),
    ]
    source, appended = mark_ties(text, terms, pipeline.source)
    assert spelled(source, pipeline.source) == (
        'The "<tie>dog der<lemma> Köter</tie>" sees the old<tie><exact> Haus</tie>.'
    )
    assert appended == [encode("Boot")]


@pytest.mark.parametrize(
    ("term", "article"),
    [
        *[("Köter", "der"), ("Karre", "die"), ("Konto", "das"), ("Wagen", "der")],
        *[("Zwiebelhubwagen", "der"), ("Verblorbung", "die"), ("E-Mail", "die")],
        *[("defektes Auto", "das"), ("Einstellungen", None), ("Köters", None), ("Steuer", None)],
        *[("defekt", None), ("Bank von England", None), ("NATO", None), ("", None)],
    ],
)
def test_the_gender_of_a_noun(term, article):
    assert language_of("de-CH").article_of(term) == article
    assert language_of("fr").article_of(term) is None


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("Kannst du mir helfen?", "informal"),
        ("Wähle einen Namen.", "informal"),
        ("Bitte gib den Code ein.", "informal"),
        ("Der Server antwortet nicht. Versuche es später.", "informal"),
        ("Wählen Sie einen Namen.", "formal"),
        ("Sie haben Post.", "formal"),
        ("Wir danken Ihnen.", "formal"),
        ("Sie ist müde.", None),
        ("Speichert alle Änderungen.", None),
        ("Suche läuft.", None),
        ("Komme ich zu spät?", None),
        ("Datei öffnen", None),
    ],
)
def test_du_is_told_from_sie(text, address):
    assert language_of("de").address_of(text) == address


def test_the_informal_mark_comes_with_du_and_never_with_sie(pipeline):
    kinds = [
        ("You see it.", "Du siehst es."),
        ("You see it.", "Sie sehen es."),
        ("I do.", "Ich tue es."),
    ]
    lessons, rng = Lessons(kinds * 300, pipeline, 1, True, formality=True), random.Random(1)
    mark = pipeline.source.vocabulary.marks.informal
    marked = Counter(i % 3 for i in range(900) if lessons.example(i, rng).source[0] == mark)
    assert (marked[0], marked[1]) == (300, 0)
    assert 0 < marked[2] < 60


def test_placeholders_become_the_same_stand_ins_on_both_sides():
    rng = random.Random(1)
    made = [with_stand_ins("{a} gave %d to {b}", "{b} bekam %d von {a}", rng) for _ in range(50)]
    for source, target in made:
        a, _, count, _, b = source.split()
        assert target == f"{b} bekam {count} von {a}"
    assert 25 < sum("{" not in source for source, _ in made) < 50


def test_half_of_a_separable_verb_never_becomes_a_heading(pipeline):
    sentences = [
        (f"Add the {one}.", f"Fügen Sie {a} {noun} hinzu.") for one, _, noun, a, _ in NOUNS
    ]
    others = [(f"Find the {one}.", f"Suchen Sie {a} {noun}.") for one, _, noun, a, _ in NOUNS]
    lessons, rng = Lessons((sentences + others) * 20, pipeline, 0, False), random.Random(1)
    targets = {
        spelled(lessons.example(i % 240, rng).target[:-1], pipeline.target) for i in range(5000)
    }
    assert "Suchen" in targets
    assert "Fügen" not in targets
