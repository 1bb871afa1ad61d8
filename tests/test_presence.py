"""When a text has a term: its forms, its place, and the terms to avoid. No model is needed."""

import unicodedata
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leca import LecaError, Term
from leca.engine.letters import with_listed_letters
from leca.languages import language_of
from leca.terms.avoided import avoided_in, dodges_in
from leca.terms.presence import Place, assigned, locate
from leca.terms.term import Request
from leca.terms.ties import with_spans


def form_in(text, lemma, language="de"):
    [place] = locate([Term(lemma, inflect=True)], text, language)
    return place and place.form


def cases(table):
    """Rows of ``language | lemma | text``."""
    return [[cell.strip() for cell in row.split("|")] for row in table.strip().splitlines()]


PRESENT = """
de | Kunde | Ich spreche mit dem [Kunden].
de | Karre | Ich habe zwei [Karren].
de | Haus | in den [Häusern]
de | Konto | alle [Konten]
de | Angestellter | mit dem [Angestellten]
de | Space | zwei [Spaces]
de | Kubelet | des [Kubelets]
de | API | beide [APIs]
de | Mandantenkonto | die [Mandantenkonten]
de | E-Mail | drei [E-Mails]
de | defekt | ein [defektes] Auto
de | defekt | [Defekte] Autos stehen hier.
de | defektes Auto | mit den [defekten Autos]
de | Speicher | die [Speicherressourcen]
de | Speicher | in den [Datenspeichern]
de | Speicher | Rechen- und [Speicher]-Ressourcen
de | Speicher | die [Datenspeicherverwaltung]
de | Sicherheit | eine [Sicherheitslücke]
de | Sicherheit | [Sicherheits]- und Netzfragen
de | Karre | der [Karrenfahrer]
de | Tür | die [Haustür]
de | Haus | die [Haustür]
de | Schule | das [Schulbuch]
de | teilen | Er [teilt] es.
de | teilen | der [geteilte] Ordner
de | teilen | Das [Teilen] ist leicht.
de | essen | Er hat [gegessen].
de | essen | Er [aß].
de | deployen | Es wurde [gedeployt].
de | anlegen | um ein Konto [anzulegen]
de | anlegen | das [angelegte] Konto
de | anlegen | Er [legt] ein Konto [an].
de | anlegen | [Legen] Sie ein Konto [an] und warten Sie.
de | herunterladen | Sie [lädt] die Datei [herunter], weil sie muss.
de | sich anmelden | Ich [melde] mich [an].
fr | ordinateur | l'[ordinateur]
fr | cheval | les [chevaux]
fr | carte verte | des [cartes vertes]
fr | partager | les dossiers [partagés]
fr | partager | Il [partage] tout.
fr | kubelet | les [kubelets]
de | Kugel | die [Erdkugel]
en | win | We [won].
en | mouse | two [mice]
en | Buyer | both [Buyers]
ja | 犬 | 私は[犬]が好きです。
th | หมา | ฉันรัก[หมา]มาก
hi | कम | बहुत [कम] है
"""
ABSENT = """
de | Hund | Hundert Jahre
de | Auto | der Automat
de | Auto | die Autoren
de | Hand | Wir handeln.
de | Wort | die Antworten
de | Tor | der Motor
de | Lage | die Anklage
de | Arbeit | der Arbeiter
de | Teil | ein Vorteil
de | Teil | Wir teilen.
de | Mann | die Mannschaft
de | Ende | das laufende Jahr
de | Ei | Ein Mann
de | Daten | das Datum
de | defekt | ein Defekt
de | leid | Das ist leider so.
de | teilen | Wir verteilen es.
de | anlegen | Er legt es an den Rand.
de | anlegen | Er legt es hin. Sie kommt an.
de | defektes Auto | defekt, Auto
de | C++ | C
en | new | the news
ko | Karre | Karren
th | ก | กิน
hi | कम | कमी है
hi | त | बहुत
"""


@pytest.mark.parametrize(("language", "lemma", "marked"), cases(PRESENT))
def test_a_form_is_present(language, lemma, marked):
    expected = " … ".join(part.partition("]")[0] for part in marked.split("[")[1:])
    assert form_in(marked.replace("[", "").replace("]", ""), lemma, language) == expected


@pytest.mark.parametrize(("language", "lemma", "text"), cases(ABSENT))
def test_another_word_is_not(language, lemma, text):
    assert form_in(text, lemma, language) is None


def test_a_term_that_does_not_inflect_is_exact():
    assert locate([Term("Kunde"), Term("Kunde", "customer")], "dem Kunden", "de") == [None, None]


@pytest.mark.parametrize(
    ("targets", "text", "found"),
    [
        (["Windows", "Windows Server"], "Windows Server", [False, True]),
        (["Windows", "Windows Server"], "Windows Server als Windows Server", [False, True]),
        (["Windows", "Windows Server"], "Windows Server als Windows", [True, True]),
        (["Hund", "Hund"], "Der Hund", [True, False]),
        (["Hund", "Hund"], "Der Hund und die Hunde", [True, True]),
        ([["Auto", "Wagen"], "Auto"], "Auto und Wagen", [True, True]),
        (["Speicher", "Ressource"], "Speicherressourcen", [True, True]),
    ],
)
def test_tied_terms_never_share_a_place(targets, text, found):
    terms = [Term(target, "source", inflect=True) for target in targets]
    assert list(map(bool, locate(terms, text, "de"))) == found


@given(st.lists(st.sets(st.integers(0, 4), max_size=3), max_size=5))
def test_as_many_terms_get_a_word_as_any_assignment_could_give(words):
    places = [p for p in assigned([[Place(w, w + 1, "") for w in row] for row in words]) if p]
    assert not any(a.overlaps(b) for a, b in combinations(places, 2))
    choices = product(*([None, *row] for row in words))
    assert len(places) == max(len(set(choice) - {None}) for choice in choices)


@pytest.mark.parametrize(
    ("language", "lemma", "wanted"),
    [
        ("de", "Karre", {"Karren"}),
        ("de", "Haus", {"Hauses", "Häuser", "Häusern"}),
        ("de", "Kubelet", {"Kubelets"}),
        ("de", "defekt", {"defekte", "defektes"}),
        ("de", "anlegen", {"anlegt", "angelegt", "anzulegen"}),
        ("de", "defektes Auto", {"defekten Autos", "defekte Auto"}),
        ("fr", "cheval", {"chevaux"}),
    ],
)
def test_the_grid_aims_at_a_few_forms_that_all_count(language, lemma, wanted):
    forms = language_of(language).likely_forms(lemma)
    assert wanted | {lemma} <= set(forms)
    assert len(forms) <= 20
    assert [form for form in forms if not form_in(f"Das {form}.", lemma, language)] == []


@pytest.mark.parametrize(
    ("avoid", "text", "found"),
    [
        ("Wasser", "Ich trinkewasser.", ["trinkewasser"]),
        (
            "Wasser",
            "Ich trinke Waser, WASSER, Mineralwasser.",
            ["WASSER", "Mineralwasser", "Waser"],
        ),
        ("Wasser", "Ich trinke Wein, was er weiß.", []),
        ("leider", "Leider nicht.", ["Leider"]),
        (unicodedata.normalize("NFD", "Tür"), "Die Türen", ["Türen"]),
        ("Tür", unicodedata.normalize("NFD", "Die Tür"), ["Tür"]),
        ("Ware", "Wir waren hier.", []),
        ("Hund", "Hundert", []),
        ("Rad", "Ein Laufrad, ein Fahrrad.", ["Fahrrad"]),
        ("Laufräder", "Zwei Laufräder.", ["Laufräder"]),
    ],
)
def test_what_counts_as_avoided(avoid, text, found):
    request = Request.of("", [{"target": "Laufrad", "inflect": True}], [avoid])
    dodges = dodges_in(text, "", request, "de")
    assert list(dict.fromkeys(avoided_in(text, request, "de") + dodges)) == found


def test_each_source_takes_its_next_place_in_any_form():
    sources = ["dog", "dog", "hot dog", "cat"]
    request = Request.of("Cats, a hot dog, a dog and dogs.", [Term("x", s) for s in sources])
    spans = [term.span for term in with_spans(request, "en").terms]
    assert spans == [(19, 22), (27, 31), (8, 15), (0, 4)]


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ([{"source": "cat", "target": "Katze"}], "'cat' is not in the sentence"),
        ([{"source": "do", "target": "tun"}], "'do' is not in the sentence"),
        ([{"source": "dog", "target": "Hund"}] * 2, "'dog' is taken by another term"),
        ([Term("Hund", "dog", span=(0, 3))], "'dog' is not in the sentence"),
        ([{"source": "dog"}], "needs its target"),
        ([{"target": "Hund", "inflected": True}], "no key 'inflected'"),
        ([{"target": "Hund", "inflect": "yes"}], "true or false"),
        ([{"target": "Hund", "source": " "}], "must be words"),
        ([{"target": 3}], "must be a list"),
    ],
)
def test_bad_terms_are_refused(terms, cause):
    with pytest.raises(LecaError, match=cause):
        with_spans(Request.of("A dog.", terms), "en")


@pytest.mark.parametrize(
    ("written", "source", "language", "right"),
    [
        ("Äffnen Sie es.", "Open it.", "de", "Öffnen Sie es."),
        ("<ffnen Sie <b>es</b>.", "Open <b>it</b>.", "de", "Öffnen Sie <b>es</b>."),
        ("\ufffdl und Önderungen", "Oil and changes", "de", "Öl und Änderungen"),
        ("Äkostromtarifrechner", "Green tariff calculator", "de", "Ökostromtarifrechner"),
        ("Ärger in Österreich", "Trouble in Austria", "de", "Ärger in Österreich"),
        ("Herr Äl zahlt {l} m².", "Mr Äl pays {l} m².", "de", "Herr Äl zahlt {l} m²."),
        ("<b>Haus</b> <und", "<b>house</b> <and", "de", "<b>Haus</b> <und"),
        ("le cÀur", "the heart", "fr", "le cœur"),
        ("Äffnen", "Open", "xx", "Äffnen"),
    ],
)
def test_the_word_list_tells_added_letters_apart(written, source, language, right):
    assert with_listed_letters(written, "<{}²ÀÄÅÖŒœ", source, language) == right
