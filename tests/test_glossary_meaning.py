"""A glossary means what its owner meant, or says where it is in doubt. All are model-written."""

import json

import pytest

from leca import Glossary, InputError
from tests.commands import run
from tests.test_glossary_files import load, pairs_of, table, workbook  # noqa: F401 (a fixture)

BELL = ("bell", ("Glocke",), ())
RIM = ("rim", ("Felge",), ())


@pytest.fixture
def read(load):  # noqa: F811
    def read(*args, **options):
        glossary = load(*args, **options)
        return [entry[:3] for entry in glossary.entries], "\n".join(glossary.notes)

    return read


def concept(source, *targets, attributes="", before=""):
    """A term is its text, or a tuple of that and its notes, as in ("Rad", "forbidden=true")."""

    def group(term):
        text, *notes = (term,) if isinstance(term, str) else term
        notes = ('<termNote type="{}">{}</termNote>'.format(*note.split("=")) for note in notes)
        return f"<tig><term>{text}</term>{''.join(notes)}</tig>"

    return (
        f'<termEntry {attributes}>{before}<langSet xml:lang="en">{group(source)}</langSet>'
        f'<langSet xml:lang="de">{"".join(map(group, targets))}</langSet></termEntry>'
    )


def termbase(*concepts):
    return "<martif><text><body>" + "\n".join(concepts) + "</body></text></martif>"


PHRASE = termbase(
    concept(
        ("bike", "forbidden=true"),
        ("Rad", "forbidden=false", "preferred=false", "status=New"),
        ("Fahrrad", "forbidden=false", "preferred=true", "status=Approved"),
        ("Esel", "forbidden=true", "preferred=true", "status=Approved"),
    )
)
SAME_STATUSES = {
    "Phrase's TBX": PHRASE,
    "Phrase's workbook": workbook(
        terms=[
            [
                "CID",
                *(h for code in ("en", "de", "de", "de") for h in (code, "forbidden", "preferred")),
            ],
            [
                7,
                "bike",
                True,
                False,
                "Rad",
                False,
                False,
                "Fahrrad",
                False,
                True,
                "Esel",
                True,
                True,
            ],
        ]
    ),
    "IATE": termbase(
        concept(
            "bike",
            ("Rad", "administrativeStatus=admittedTerm-admn-sts"),
            ("Fahrrad", "normativeAuthorization=preferredTerm"),
            ("Esel", "administrativeStatus=notRecommended"),
        )
    ),
    "MultiTerm": (
        '<mtf><conceptGrp><languageGrp><language type="English" lang="EN-GB"/>'
        "<termGrp><term>bike</term></termGrp></languageGrp>"
        '<languageGrp><language type="German" lang="DE"/><termGrp><term>Fahrrad</term></termGrp>'
        '<termGrp><term>Esel</term><descripGrp><descrip type="Status">not allowed</descrip>'
        "</descripGrp></termGrp></languageGrp></conceptGrp></mtf>"
    ).encode("utf-16"),
    "Weblate": termbase(
        concept("bike", "Esel", attributes='weblate-flags="terminology, forbidden"'),
        concept("bike", "Fahrrad", attributes='weblate-flags="max-length:9"'),
    ),
    "a status of the concept": termbase(
        concept("bike", "Fahrrad"),
        concept("bike", "Esel", before='<descrip type="status">obsolete</descrip>'),
    ),
    "a status after each term": "en,Status,de,Status\nbike,banned,Fahrrad,ok\nbike,ok,Esel,banned",
    "the target first": "de,Status,en,Status\nFahrrad,ok,bike,obsolete\nEsel,obsolete,bike,ok",
    "a third language": "en,de,Status,fr,Status\nbike,Fahrrad,,clou,banned\nbike,Esel,banned,vélo,",
    "named statuses": "en,de,Status [de],Status [en]\nbike,Fahrrad,,banned\nbike,Esel,banned,",
    "statuses by role": "source,target,Source status,Target status\n"
    "bike,Fahrrad,banned,\nbike,Esel,,banned",
    "any status": "en,de,Approval status\nbike,Fahrrad,approved\nbike,Esel,rejected",
    "usage": "en,de,usage\nbike,Fahrrad,in the shop\nbike,Esel,deprecated",
}


@pytest.mark.parametrize("form", SAME_STATUSES)
def test_forbidden_terms_are_avoided_and_preferred_ones_used(read, form):
    assert read(SAME_STATUSES[form]) == ([("bike", ("Fahrrad",), ("Esel",))], "")


def test_the_command_shows_what_is_avoided(tmp_path):
    (tmp_path / "terms.tbx").write_text(PHRASE)
    done = run("leca", "glossary", tmp_path / "terms.tbx", "-s", "en", "-t", "de", "--json")
    assert json.loads(done.out) == {"source": "bike", "targets": ["Fahrrad"], "avoid": ["Esel"]}


@pytest.mark.parametrize(
    "content",
    [
        termbase(concept("Acme", "", attributes='weblate-flags="read-only"')),
        termbase(concept("Acme", "Akme", attributes='translate="no"')),
        termbase(concept("Acme", "", before='<descrip type="Translation needed">No</descrip>')),
        termbase(concept(("Acme", "translatable=false"), "")),
        "en,de,status\nAcme,,Do not translate",
        "en,DNT,de\nAcme,x,",
    ],
    ids=range(6),
)
def test_what_needs_no_translation_is_kept(read, content):
    assert read(content) == ([("Acme", ("Acme",), ())], "")


STATUSES = {
    "used": ["", "Approved", "not deprecated", "non-deprecated", "nicht veraltet", "freigegeben"],
    "avoided": [
        "do not use",
        "DON'T USE!",
        "verboten",
        "veraltet",
        "not_recommended",
        "deprecated since 2020",
    ],
    "neither": ["draft", "not approved", "in review", "0", "approved?", "avoid: Esel", "#N/A"],
}


@pytest.mark.parametrize(("effect", "status"), [(k, s) for k, v in STATUSES.items() for s in v])
@pytest.mark.parametrize("form", ["table", "tbx"])
def test_status_words(read, form, effect, status):
    rows = [("en", "de", "status"), ("bell", "Glocke", ""), ("rim", "Felge", status)]
    concepts = concept("bell", "Glocke"), concept("rim", ("Felge", f"usageStatus={status}"))
    entries, notes = read(table(rows) if form == "table" else termbase(*concepts))
    expected = {"used": [RIM], "avoided": [("rim", (), ("Felge",))], "neither": []}
    assert entries == [BELL, *expected[effect]]
    assert (f"a status in doubt, such as {status!r}" in notes) == (effect == "neither")


LEFT_OUT = {
    "en,status,de\nbell,ok,Glocke\nrim,deprecated,Felge": "in doubt",
    "Status,de,Status,en\nok,Glocke,ok,bell\nok,Felge,banned,rim": "in doubt",
    "en,de,forbidden\nbell,Glocke,no\nrim,Felge,maybe": "in doubt",
    "bell\tGlocke\nrim\tFelge\tDo not use.": "in doubt",
    "source,target,sl,tl,status\nbell,Glocke,en,de,\nFelge,rim,de,en,deprecated": "in doubt",
    "en,de,status\nbell,Glocke,\nrim,Felge,banned\nrim,Felge,ok": "both wanted and forbidden",
    "bell,Glocke\nrim,#N/A": "spreadsheet's error",
    "bell;Glocke\nrim;#BEZUG!\n#NV;Nabe": "2 rows with a spreadsheet's error",
    workbook(
        a=[["bell", "Glocke"], ["rim", "#REF!"], ["hub", "=VLOOKUP(A3,B!A:B,2)"], ["x", "=B1"]]
    ): "3 rows with a spreadsheet's error",
    "bell,Glocke\nrim,-\nhub,TBD": "2 rows with no translation",
    "bell,Glocke\noil, light,Öl": "more cells",
}


@pytest.mark.parametrize("content", LEFT_OUT, ids=range(len(LEFT_OUT)))
def test_what_may_be_wrong_is_left_out_and_reported(read, content):
    entries, notes = read(content)
    assert entries == [BELL]
    assert LEFT_OUT[content] in notes


def test_one_sense_may_forbid_what_another_needs(read):
    content = termbase(concept("bank", "Bank"), concept("bank", "Ufer", ("Bank", "forbidden=true")))
    assert read(content) == ([("bank", ("Bank", "Ufer"), ())], "")


DEEPL = "bell,cloche,EN,FR\nbell,Glocke,EN,DE\nFelge,rim,DE,EN\nJante,Felge,FR,DE\n"
SAME_PAIRS = {
    "DeepL": DEEPL,
    "DeepL, like a header": "text,texte,EN,FR\ncomment,note,EN,FR\n" + DEEPL,
    "DeepL, reversed": "Glocke,bell,de,en\nFelge,rim,de,en\n",
    "DeepL, mixed from the start": "bell,Glocke,EN-GB,DE\nFelge,rim,DE,EN-US\n",
    "DeepL, with relevance": DEEPL.replace("\n", ",0.9\n"),
    "DeepL, with some codes": "bell,Glocke\n" * 2 + "rim,Felge,EN,DE\nrim,jante,EN,FR\n",
    "DeepL, under a strange header": "Eins,Zwei,Von,Nach\n" + DEEPL,
    "one code throughout": "bell,Glocke,en\nrim,Felge,en\n",
    "OmegaT": "bell\tGlocke\nrim\tFelge\tDo not use Kranz\n",
    "OmegaT's title": "# Glossary in tab-separated format -*- coding: utf-8 -*-\n"
    "bell\tGlocke\tloud\nrim\tFelge\tround\n",
    "a comment without a heading": workbook(
        a=[["en", "de"], ["bell", "Glocke", "pl"], ["rim", "Felge"]]
    ),
    "regions": "DE (Germany),EN (US)\nGlocke,bell\nFelge,rim\n",
    "regions in words": "Swiss German,US English\nGlocke,bell\nFelge,rim\n",
    "codes among words": "Benennung DE;Benennung EN\nGlocke;bell\nFelge;rim\n",
    "colons": "bell: Glocke\nrim: Felge\n",
    "spaced colons and quotes": '# Parts\nbell : Glocke\n"rim": "Felge"\n',
    "colons in notes": "en,de,note\nbell,Glocke,see: horn\nrim,Felge,see: hub\n",
    "Markdown": "| English | German |\n| --- | --- |\n| bell | Glocke |\n| rim | Felge |\n",
    "Markdown in a page": "So, ours:\n\n**de** | en\n:-|-:\n`Glocke` | bell\nFelge | rim",
    "notes": "bell,Glocke [am Lenker]\nrim,Felge (f.)\n",
    "other notes": termbase(concept("bell", "Glocke {f}"), concept("rim", "[Rad] Felge")),
}


@pytest.mark.parametrize("form", SAME_PAIRS)
def test_only_this_pairs_terms_are_read(read, form):
    assert read(SAME_PAIRS[form])[0] == [BELL, RIM]


@pytest.mark.parametrize("columns", ["1,2", "2,1"])
def test_chosen_columns_keep_their_languages(read, columns):
    assert read(DEEPL, columns=columns)[0] == [BELL, RIM]


@pytest.mark.parametrize("between", [" / ", "; ", " | "])
def test_synonyms_are_parted(read, between):
    entries, notes = read(table([("en", "de"), ("bell", f"Glocke [laut]{between}Klingel (f)")]))
    assert entries == [("bell", ("Glocke", "Klingel"), ())]
    assert notes == "dropped notes or parted synonyms in 1 row (line 2)"


def test_a_comma_parts_single_words(read):
    entries, _ = read(table([("en", "de"), ("fitter", "Monteur, Monteurin (auf dem Bau)")]))
    assert entries == [("fitter", ("Monteur", "Monteurin"), ())]


def test_a_terms_own_marks_stay(load):  # noqa: F811
    rows = [("on / off", "ein / aus"), ("[Enter] key", "Taste [Enter]"), ("size (cm)", "Maß (cm)")]
    rows += [("IO", "Ein- / Ausgabe"), ("kph", "km/h"), ("spare", "Rad, das fehlt")]
    glossary = load(table([("en", "de"), *rows]))
    assert pairs_of(glossary) == rows
    assert glossary.notes[0].startswith("took 3 rows as written")
    assert pairs_of(Glossary.of({"bell": "a / b [c]"})) == [("bell", "a / b [c]")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("bell,cloche,EN,FR\n", "no entries from en to de; skipped 1 row with other languages"),
        ("bell,Glocke,de\nbell,cloche,fr\n", "language codes in column 3"),
        ("en,Status,de,Status\n", "no entries"),
        ("Glocke,EN,DE\nFelge,EN,DE\n", "no header that names the languages"),
        ("bell,cloche,fr\n", "language codes in column 3"),
        ("FR (France),EN (US)\ncloche,bell\n", "no column of de terms"),
        ("bell: Glocke, Klingel\n", "could have , or : between"),
        ("Key|Lang|Name\n1|en|bell\n1|de|Glocke\n", "language codes in column 2"),
        ('# Parts\nmsgid ""\nmsgstr ""\n\nmsgid "bell"\nmsgstr "Glocke"\n', "PO file.*not read"),
        ('{"bell": "Glocke", "rim": "Felge"}', "JSON.*not read"),
        ('\ufeff[\n {\n  "en": "bell",\n  "de": "Glocke"\n }\n]', "JSON.*not read"),
        ('[["bell", "Glocke"]]', "JSON.*not read"),
        ("<xliff><source>bell</source>,<target>Glocke</target></xliff>", "neither TBX nor TMX"),
    ],
    ids=range(13),
)
def test_a_file_in_doubt_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
