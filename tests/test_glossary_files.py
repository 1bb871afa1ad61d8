"""Glossary files as people save them. Every file here is model-written."""

import csv
import gc
import io
import re
import unicodedata
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leca import Glossary, GlossaryOptions, InputError, LecaError
from leca.terms.glossary import reading

PAIRS = [
    ("bell", "Glocke"),
    ("brake pad", "Bremsbelag"),
    ("size", "Größe"),
    ("spanner", "Schraubenschlüssel"),
    ("oil, light", "Leichtöl"),
    ('26" wheel', "26-Zoll-Rad"),
]
CHINESE = [("bicycle", "自行车"), ("brake", "刹车"), ("chain", "链条")]


def table(rows, separator=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def edited(content, *replacements):
    """A workbook with its XML changed, for what other programs write and openpyxl does not."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        members = {name: old.read(name).decode() for name in old.namelist()}
        for pattern, _ in replacements:
            assert any(re.search(pattern, text) for text in members.values())
        for name, text in members.items():
            for pattern, replacement in replacements:
                text = re.sub(pattern, replacement, text)
            new.writestr(name, text)
    return result.getvalue()


def tbx(concepts, version=2, prolog=""):
    """Each concept is a list of (language, term, status)."""
    root, concept, language, term = {
        2: ('martif type="TBX"', "termEntry", "langSet", "tig"),
        3: ('tbx xmlns="urn:iso:std:iso:30042:ed-2"', "conceptEntry", "langSec", "termSec"),
    }[version]
    body = "\n".join(
        f"<{concept}>"
        + "".join(
            f'<{language} xml:lang="{code}"><{term}><term>{text}</term>'
            + "".join(f'<termNote type="administrativeStatus">{s}</termNote>' for s in status)
            + f"</{term}></{language}>"
            for code, text, *status in terms
        )
        + f"</{concept}>"
        for terms in concepts
    )
    return (
        f'<?xml version="1.0"?>{prolog}<{root}><text><body>{body}</body></text></{root.split()[0]}>'
    )


def tmx(pairs):
    units = "".join(
        f'<tu><tuv xml:lang="DE-de"><seg><ph>{{1}}</ph>{target}</seg></tuv>'
        f'<tuv xml:lang="EN-US"><seg><hi>{source}</hi></seg></tuv></tu>'
        for source, target in pairs
    )
    return f'<?xml version="1.0"?><!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><body>{units}</body></tmx>'


@pytest.fixture
def load(tmp_path):
    def load(content, source="en", target="de", name="terms", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Glossary.load(path, source, target, GlossaryOptions(**options))

    return load


def pairs_of(glossary):
    return [(entry.source, target) for entry in glossary.entries for target in entry.targets]


CONCEPTS = [[("en", source), ("de", target)] for source, target in PAIRS]
SWAPPED = [pair[::-1] for pair in PAIRS]
SAME_ENTRIES = {
    "csv": table(PAIRS),
    "tsv": table(PAIRS, "\t"),
    "tsv without quoting": "".join(f"{a}\t{b}\n" for a, b in PAIRS),
    "semicolons": table(PAIRS, ";"),
    "list": "# Workshop\n" + "".join(f"{a} = {b}\n" for a, b in PAIRS),
    "backslash quotes": table(PAIRS).replace('""', '\\"'),
    "unicode text": table([("English", "German"), *PAIRS], "\t", "\r\n").encode("utf-16"),
    "utf-16 unmarked": table(PAIRS, "\t").encode("utf-16-le"),
    "windows-1252": table(PAIRS, ";", "\r\n").encode("cp1252"),
    "bom": "\ufeff" + table([("en", "de"), *PAIRS]),
    "cr": table(PAIRS, end="\r"),
    "sep line": "sep=;\r\n" + table(PAIRS, ";", "\r\n"),
    "decomposed": unicodedata.normalize("NFD", table(PAIRS)),
    "title": table([("Workshop terms, draft",), ("Saved", "today"), (), ("EN", "DE"), *PAIRS], ";"),
    "title, no header": "Workshop terms\n" + table(PAIRS, "\t"),
    "empty rows": table([("", ""), *PAIRS[:2], (), ("", "", ""), *PAIRS[2:]]),
    "spaces": table([(f" {a}\xa0", f"{b}\u200b ") for a, b in PAIRS], "\t"),
    "swapped codes": table([("de_DE", "en-us"), *SWAPPED]),
    "swapped names": table([("DEUTSCH", "englisch"), *SWAPPED]),
    "swapped roles": table([("Target term", "Source term"), *SWAPPED]),
    "long headings": table([("Term [de]", "English (United States)"), *SWAPPED]),
    "extra columns": table(
        [("id", "Note [de]", "de", "fr", "en"), *((1, "x", b, "y", a) for a, b in PAIRS)]
    ),
    "language columns": table([("source", "target", "tgt_lng"), ("a", "b", "fr")])
    + table((*pair, "de") for pair in PAIRS),
    "notes without header": table((*pair, "noun") for pair in PAIRS),
    "codes without header": table((*pair, "EN", "DE") for pair in PAIRS),
    "xlsx": workbook(
        notes=[["Read me"]],
        terms=[["Terms"], [], [None, "de", "en"]] + [[None, *p] for p in SWAPPED],
    ),
    "strict xlsx": edited(
        workbook(terms=PAIRS),
        (
            r"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/",
            r"purl.oclc.org/ooxml/\1/",
        ),
    ),
    "exported xlsx": edited(
        workbook(terms=PAIRS),
        ("<fill><patternFill ?/></fill>", "<fill/>"),
        ("brake pad", "brake_x000D_\npad"),
        ('<c r="B1".*?</c>', '<c r="B1" t="str"><f>"Glo"&amp;"cke"</f><v>Glocke</v></c>'),
    ),
    "tbx 2": tbx(CONCEPTS, prolog='<!DOCTYPE martif SYSTEM "absent.dtd">'),
    "tbx 3": tbx(CONCEPTS, 3).encode("utf-16"),
    "tmx": tmx(PAIRS),
}


@pytest.mark.parametrize("form", SAME_ENTRIES)
def test_every_form_gives_the_same_entries(load, form):
    assert pairs_of(load(SAME_ENTRIES[form])) == PAIRS


@pytest.mark.parametrize("rows", [CHINESE, [pair[::-1] for pair in CHINESE]])
def test_gb18030_in_either_order(load, rows):
    assert pairs_of(load(table(rows).encode("gb18030"), "en", "zh")) == CHINESE


@pytest.mark.parametrize("unicode", [None, "utf-8", "utf-16-be"])
@pytest.mark.parametrize(
    ("target", "code_page", "pair"),
    [
        ("de", "cp1252", ("foot", "Fuß")),
        ("fr", "cp1252", ("coffee", "café")),
        ("ru", "cp1251", ("API token", "Токен API")),
        ("zh", "gb18030", ("Class", "类")),
    ],
)
def test_one_line_is_enough_to_tell_the_encoding(load, target, code_page, pair, unicode):
    glossary = load(table([pair], "\t", "\r\n").encode(unicode or code_page), "en", target)
    assert pairs_of(glossary) == [pair]
    assert any(code_page in note for note in glossary.notes) == (unicode is None)


def test_the_whole_file_decides_the_encoding(load):
    rows = [*((f"part {i}", f"Teil {i}") for i in range(12_000)), ("size", "Größe")]
    assert pairs_of(load(table(rows).encode("cp1252"))) == rows


@pytest.mark.parametrize("write", [table, lambda rows: workbook(terms=rows)])
def test_terms_stay_text(load, write):
    rows = [("NA", "null"), ("1.0", "007"), ("=SUM", "=SUMME"), ("true", "#1"), ("#N/A", "#NV")]
    assert pairs_of(load(write(rows))) == rows


def test_a_failed_formula_is_its_text(load):
    failed = '<c r="A2" t="e"><f>-ing</f><v>#NAME?</v></c>'
    content = edited(workbook(terms=[["en", "de"], ["x", "ung"]]), ('<c r="A2".*?</c>', failed))
    assert pairs_of(load(content)) == [("=-ing", "ung")]


def test_only_filled_cells_count_for_a_sheets_size(load):
    def with_last_cell(cell):
        row = f'<row r="900000"><c r="XFD900000"{cell}</row></sheetData>'
        return edited(workbook(terms=PAIRS), ("</sheetData>", row))

    assert pairs_of(load(with_last_cell(' s="0"/>'))) == PAIRS
    with pytest.raises(InputError, match="900,000 rows by 16,384 columns"):
        load(with_last_cell("><v>1</v></c>"))


def test_a_workbook_gives_numbers_as_shown(load):
    content = workbook(terms=[["en", "de"], [404, 1.5], [True, "wahr"]])
    assert pairs_of(load(content)) == [("404", "1.5"), ("TRUE", "wahr")]


@pytest.mark.parametrize("first", [("source", "Quelle"), ("English", "Englisch"), ("note", "Note")])
def test_an_entry_is_not_taken_for_a_header(load, first):
    assert pairs_of(load(table([first, *PAIRS]))) == [first, *PAIRS]


def test_skipped_rows_are_counted(load):
    glossary = load("Title\nen;de\nbell;Glocke\nhorn;\n;Lenker\nrim;Felge;oops\nhub;\n")
    assert pairs_of(glossary) == [("bell", "Glocke")]
    assert list(glossary.notes) == [
        "skipped 1 row with text above the header (line 1)",
        "skipped 2 rows with no translation (line 4, 7)",
        "skipped 1 row with no source term (line 5)",
        "skipped 1 row with more cells than the others (line 6)",
    ]


@pytest.mark.parametrize("version", [2, 3])
def test_tbx_prefers_and_deprecates(load, version):
    concept = [
        ("en", "bike", "deprecatedTerm-admn-sts"),
        ("en", "bicycle"),
        ("de", "Rad", "admittedTerm-admn-sts"),
        ("de", "Fahrrad", "preferredTerm-admn-sts"),
        ("de", "Drahtesel", "deprecatedTerm-admn-sts"),
    ]
    assert [entry[:3] for entry in load(tbx([concept], version)).entries] == [
        (source, ("Fahrrad",), ("Drahtesel",)) for source in ("bike", "bicycle")
    ]


def test_columns_for_status_and_for_keeping(load):
    text = "en,de,status,do not translate\nbike,Rad,,\nbike,Esel,Forbidden,\nAcme,,,yes\n"
    entries = [entry[:3] for entry in load(text).entries]
    assert entries == [("bike", ("Rad",), ("Esel",)), ("Acme", ("Acme",), ())]


DOUBTS = {
    "--columns 1,2": ("bell,Glocke,noun\nrim,Felge,part\n", {"columns": "1,2"}),
    "--columns 2,1": ("Glocke,bell\nFelge,rim\n", {"columns": "2,1", "name": "words-de-en.csv"}),
    "letters": ("Glocke,bell\nGröße,size\nÖl,oil\n", {"columns": "2,1"}),
    "--separator": ("bell;Glocke,Klingel\n", {"separator": ";", "synonyms": ","}),
    "--no-header": ("it\tes\nbell\tGlocke\n", {"no_header": True}),
    "--sheet": (workbook(a=[["bell", "Glocke"]], b=[["rim", "Felge"]]), {"sheet": "a"}),
    "with -t": ("en,de-DE,de-CH\nbell,Glocke,Glogge\n", {"target": "de-DE"}),
    "--encoding": ("bell,Glocke\nrim,Fülle\n".encode("cp850"), {"encoding": "cp850"}),
}


@pytest.mark.parametrize("flag", DOUBTS)
def test_a_doubt_names_the_flag_that_settles_it(load, flag):
    content, options = DOUBTS[flag]
    with pytest.raises(InputError, match=flag):
        load(content, name=options.get("name", "terms"))
    assert ("bell", "Glocke") in pairs_of(load(content, **options))


def test_a_plain_list_can_be_kept_untranslated(load):
    with pytest.raises(InputError, match="--keep-untranslated"):
        load("Acme\nBig Red Button\n")
    assert pairs_of(load("Acme\nNew York\n", keep_untranslated=True))[1] == ("New York", "New York")


BOMB = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(13))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tbx([[("en", "&a12;")]], prolog=f'<!DOCTYPE m [<!ENTITY a0 "x">{BOMB}]>'), "entities"),
        (tbx([[("en", "&e;")]], prolog='<!DOCTYPE m [<!ENTITY e SYSTEM "terms">]>'), "entities"),
        (tbx([[("en", "&e;")]], prolog='<!DOCTYPE m SYSTEM "terms">'), "entity &e;"),
        (tbx([[("en", "<hi>" * 300 + "</hi>" * 300)]]), "depth"),
        (tbx(CONCEPTS)[:-40], r"terms:6: is not whole XML"),
        (tbx([[("en", "bell"), ("fr", "cloche")]]), "no de terms; its languages are en, fr"),
        ('<?xml version="1.0"?><html/>', "neither TBX nor TMX"),
        (workbook(terms=PAIRS)[:-200], "not a whole Excel workbook"),
        (b"\xd0\xcf\x11\xe0old", "save it as .xlsx"),
        ('Term:English,Description:English\nbell,"It rings."\n', "terms:1: .* no translations"),
        ('bell,Glocke\n"rim,Felge\nhub,Nabe\n', "terms:2: has a stray or unclosed quote"),
        ("", "no entries"),
        ("bell,Glocke\nrim,Fel\0ge\n", "terms:2: holds a NUL"),
    ],
    ids=range(13),
)
def test_refusals(load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content)


def test_size_limits(load, tmp_path):
    with (tmp_path / "large").open("wb") as stream:
        stream.truncate((reading.MOST_MB << 20) + 1)
    with pytest.raises(InputError, match="larger than the 200 MB"):
        Glossary.load(tmp_path / "large", "en", "de")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("sheet.xml", "x")
        archive.infolist()[0].file_size = 1 << 30
    with pytest.raises(InputError, match="unpacks to over"):
        load(content.getvalue())


TERMS = (
    st.text("ab Üß,;\"=|'é-", min_size=1, max_size=8)
    .map(lambda t: " ".join(t.split()))
    .filter(lambda t: t.strip("-") and not re.search(r"; | \| ", t))  # No filler, no synonyms.
)


@given(
    st.dictionaries(TERMS, TERMS, min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_whatever_a_spreadsheet_writes_under_a_header_comes_back(
    load, entries, separator, end, encoding
):
    text = table([("de", "en"), *((b, a) for a, b in entries.items())], separator, end)
    assert pairs_of(load(text.encode(encoding))) == list(entries.items())


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(SAME_ENTRIES)),
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 9),
            st.binary(max_size=4)
            | st.sampled_from([b'"', b"\n", b",", b"\t", b"<", b"de", b";en;"]),
        ),
        max_size=4,
    ),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(load, form, edits):
    content = SAME_ENTRIES[form]
    content = bytearray(content if isinstance(content, bytes) else content.encode())
    for place, length, new in edits:
        start = int(place * len(content))
        content[start : start + length] = new
    try:
        glossary = load(bytes(content))
    except LecaError as error:
        assert "terms" in str(error)
        assert "\n" not in str(error)
    else:
        terms = [term for pair in pairs_of(glossary) for term in pair]
        assert all(term and term == " ".join(term.split()) for term in terms)
        glossary.matches("The bell, size 26.")


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("weblate-de.tbx", "de", 424),
        ("ltac-basic-v3-dca.tbx", "es", 55),
        ("ltac-min-v3-dca.tbx", "es", 55),
        ("tico19-facebook-en-de.csv", "de", 306),
        ("tico19-google-en-de.csv", "de", 327),
        ("tico19-google-en-zh.csv", "zh", 327),
        ("immersive-tech-en-zh.csv", "zh", 132),
        ("amazon-style-deriv-multilingual.csv", "fr", 247),
        ("deepl-boxysvg-en-de.txt", "de", 180),
        ("semicolon-de-en.csv", "de", 64),
        ("muse-en-de.txt", "de", 74655),
        ("crowdin-internet-en-bom.csv", "de", "no translations"),
    ],
)
def test_real_files(corpora, name, target, expected):
    path = corpora / "glossaries" / name
    if not path.exists():
        pytest.skip(f"LECA_DATA has no glossaries/{name}")
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            Glossary.load(path, "en", target)
    else:
        entries = Glossary.load(path, "en", target).entries
        assert len(entries) == expected
        assert sum(entry.source.isascii() for entry in entries) > 0.95 * expected


def test_a_windows_file_need_not_look_like_prose(load):
    assert pairs_of(load("de,en\n;,Ü\n;,ÜÜ\n".encode("cp1252"))) == [("Ü", ";"), ("ÜÜ", ";")]


@pytest.mark.parametrize("collecting", [True, False])
def test_the_garbage_collector_is_left_as_it_was(tmp_path, collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(InputError):
            Glossary.load(tmp_path / "missing.csv", "en", "de")
        assert Glossary.of(dict(PAIRS)).matches("a bell")
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
