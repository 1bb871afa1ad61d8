"""XLIFF as translators' tools mean it, and a second release of it."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from leca.documents.formats.xliff import Xliff, languages_of, read_xliff
from leca.errors import LecaError
from tests.documents import XLIFF, shouted, xliff_1, xliff_2
from tests.localising import leca

EN_DE = ("en", "de")
DRAFT = 'conf="Draft" origin="mt" origin-system="LeCA"'


def updated(content, old=None, translate=shouted, warnings=(), **options):
    """The new file, and the texts that were translated for it."""
    document = Xliff(content.encode(), EN_DE, "a.xlf", old and (old.encode(), "b.xlf"), **options)
    texts = [segment.text for segment in document.segments]
    return document.translated(list(map(translate, texts)), [warnings] * len(texts)).decode(), texts


def vendors(units):
    spaces = 'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns:mq="MQXliff" version='
    return "\ufeff" + xliff_1(units).replace('version="1.2"', f'{spaces}"1.2"')


def trados(*segments, has_target=True):
    """One unit, with a source, a target and a status for each segment."""
    sources, targets = (
        " ".join(f'<mrk mtype="seg" mid="{i}">{s[side]}</mrk>' for i, s in enumerate(segments))
        for side in (0, 1)
    )
    statuses = "".join(f'<sdl:seg id="{i}" {s[2]}/>' for i, s in enumerate(segments))
    return vendors(
        f"<trans-unit id='u'><source>All</source><seg-source>{sources}</seg-source>"
        + f"<target>{targets}</target>" * has_target
        + f"<sdl:seg-defs>{statuses.replace(' /', '/')}</sdl:seg-defs></trans-unit>"
    )


def memoq(*units):
    unit = '<trans-unit id="{}" {}><source>{}</source><target>{}</target></trans-unit>'
    return vendors("\n".join(unit.format(i, u[2], *u[:2]) for i, u in enumerate(units)))


TRADOS = [
    ("Stop it.", "Halt.", 'conf="Translated" origin="tm" percent="100"'),
    ("A slogan", "", 'locked="true"'),
    ("Old brand", "Old brand", 'conf="ApprovedSignOff" origin="source"'),
    ("Cut this.", "", 'conf="Translated"'),
    ("Take 7 out.", "Nimm 8 &quot;raus&quot;.", 'conf="Draft" origin="interactive"'),
    ("Not so.", "Nicht so.", 'conf="RejectedTranslation"'),
]


def test_trados_is_filled_segment_by_segment_and_nothing_else_changes():
    new, texts = updated(trados(*TRADOS, ("Empty.", "", ""), ("Copy.", "Copy.", 'origin="source"')))
    assert texts == ["Empty.", "Copy."]
    last = DRAFT.replace('conf="Draft" origin="mt"', 'origin="mt" conf="Draft"')
    assert new == trados(*TRADOS, ("Empty.", "EMPTY.", DRAFT), ("Copy.", "COPY.", last))
    assert updated(new) == (new, [])


def test_trados_gets_a_target_with_a_place_for_each_segment():
    new, _ = updated(trados(("One.", "", 'locked="true"'), ("Two.", "", ""), has_target=False))
    assert '<target><mrk mtype="seg" mid="0"/> <mrk mtype="seg" mid="1">TWO.</mrk></target>' in new


def test_trados_annotations_are_no_text_and_locked_words_get_their_own_unit():
    marks = '<mrk mtype="x-sdl-location" mid="a"/><mrk mtype="x-sdl-deleted">gone</mrk>'
    content = trados((f'Buy {marks}<x id="locked1" xid="lockTU_1"/> now', marks, "")).replace(
        "<trans-unit",
        '<trans-unit translate="no" id="lockTU_1"><source>Rex</source></trans-unit><trans-unit',
    )
    new, texts = updated(content)
    assert texts == ["Buy <x1/> now"]
    source, target = re.findall('xid="(.*?)"', new)
    assert source != target and f'id="{target}"><source>Rex</source>' in new
    assert updated(content, new) == (new, [])


MEMOQ = [
    ("Stop it.", "Halt.", 'mq:status="Reviewer1Confirmed"'),
    ("A slogan", "", 'mq:status="NotStarted" mq:locked="locked"'),
    ("Take 7 out.", "Nimm 8 raus.", 'mq:status="PartiallyEdited"'),
    ("Not so.", "Nicht so.", 'mq:status="PreTranslated"'),
]


def test_memoq_keeps_locks_and_marks_drafts():
    rows = [("Empty.", "", 'mq:status="NotStarted"'), ("Copy.", "Copy.", 'mq:status="NotStarted"')]
    done = [(source, source.upper(), 'mq:status="MachineTranslated"') for source, *_ in rows]
    assert updated(memoq(*MEMOQ, *rows))[0] == memoq(*MEMOQ, *done)


@pytest.mark.parametrize(
    "content",
    [trados(*TRADOS[:2], *TRADOS[3:], ("Empty.", "", "")), memoq(*MEMOQ, ("Empty.", "", ""))],
    ids=["trados", "memoq"],
)
def test_only_confirmed_segments_are_trained_on_and_each_is_checked(tmp_path, content):
    bitext = read_xliff(content.encode(), "a")
    assert [pair[1:3] for pair in bitext.pairs if not pair.is_draft] == [("Stop it.", "Halt.")]
    assert [gap.source for gap in bitext.gaps] == ["Empty."]
    (path := tmp_path / "a.sdlxliff").write_text(content, "utf-8")
    found = leca("check", path).out
    assert "the number 7 is missing" in found and "slogan" not in found


def test_version_2_translates_a_copy_and_keeps_a_span():
    sm, em = '<sm id="m" translate="no"/>', '<em startRef="m"/>'
    sources = [
        f"Say {sm}Good Day{em} now",
        f"Read {sm}The End.",
        "All of it.",
        f"Of Days{em} again",
    ]
    segments = [f"<segment><source>{source}</source></segment>" for source in sources]
    copies = (
        f"<segment{s}><source>dog</source><target>dog</target></segment>"
        for s in ("", ' state="final"')
    )
    new, texts = updated(xliff_2(f'<unit id="1">{"".join([*segments, *copies])}</unit>'))
    assert texts == ["Say <x1/> now", "Read", "again", "dog"]
    assert re.findall("<target>(.*?)</target>", new) == [
        *(f"SAY {sm}Good Day{em} NOW", f"READ {sm}The End.", f"Of Days{em} AGAIN", "DOG", "dog")
    ]


def test_a_plural_of_angular_gains_the_targets_forms():
    source = '{VAR_PLURAL, plural, one {<ph id="0"/> dog} other {<ph id="1"/> dogs}}'
    content = xliff_2(f'<unit id="1"><segment><source>{source}</source></segment></unit>')
    document = Xliff(content.replace('"de"', '"fr"').encode(), ("en", "fr"), "a.xlf")
    assert document.segments[0].text == '<g1 n="1"><x2/></g1> dog'
    new = document.translated([shouted(segment.text) for segment in document.segments])
    assert b'DOG} many {<ph id="1"/> DOGS} other {<ph id="1-2" copyOf="1"/> DOGS}}</target>' in new


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_rest_of_a_file_stays_byte_for_byte(encoding, end):
    content = f"""<?xml version='1.0' encoding='{encoding}'?>
<!DOCTYPE xliff SYSTEM "xliff.dtd">
<xliff version = '1.2'><?tool a > b?><file source-language='en' target-language='de'
  ><header><a:b xmlns:a="urn:a" c='>' /><![CDATA[<x>]]>&nbsp;&#233;</header><body>
  <trans-unit id='1' ><source>&quot;café&quot;</source>TARGET<!-- é --></trans-unit >
</body></file></xliff>

""".replace("\n", end)
    document = Xliff(content.replace("TARGET", "<target />").encode(encoding), EN_DE, "a.xlf")
    target = '<target state="needs-review-translation" state-qualifier="mt-suggestion">ü中</target>'
    right = content.replace("TARGET", target).encode(encoding, "xmlcharrefreplace")
    assert document.translated(["ü中"]) == right


def units_1(*rows):
    return xliff_1(
        "\n".join(f'<trans-unit id="{i}"><source>{s}</source>{t}</trans-unit>' for i, s, t in rows)
    )


def test_an_update_keeps_adds_and_drops():
    person = '<target state="final">{}</target><note from="translator">Sure</note>'.format
    old = [
        ("a", "dog", person("Köter")),
        ("b", "cat", person("Katze")),
        ("c", "cow", person("Kuh")),
    ]
    old += [
        ("d", "Open", person("Öffnen")),
        ("e", "Open", person("Offen")),
        ("f", "hen", person("Huhn")),
    ]
    rows = [
        ("a", "dog", ""),
        ("b", "cats", ""),
        ("e", "Open", ""),
        ("g", "hen", ""),
        ("h", "ox", ""),
    ]
    new, texts = updated(units_1(*rows), units_1(*old), warnings=["Look"])
    assert texts == ["cats", "ox"]
    assert re.findall(">([^<]*)</target>", new) == ["Köter", "CATS", "Offen", "Huhn", "OX"]
    assert new.count(person("Köter")) == 1 and "cow" not in new
    assert updated(units_1(*rows), new) == (new, [])
    assert len(updated(new, anew=True)[1]) == 5


def test_an_update_keeps_the_status_that_each_tool_gave():
    unit = '<unit id="1">{}<segment{}><source>dog</source>{}</segment></unit>'.format
    notes = "<notes><note>Mine</note></notes>"
    for fresh, old in [
        (trados(("dog", "", "")), trados(("dog", "Hund", 'conf="Translated" origin="tm"'))),
        (
            memoq(("dog", "", 'mq:status="NotStarted"')),
            memoq(("dog", "Hund", 'mq:status="Proofread"')),
        ),
        (
            xliff_2(unit("", "", "")),
            xliff_2(unit(notes, ' state="final"', "<target>Hund</target>")),
        ),
    ]:
        # The comment makes it another file than the old one.
        assert updated(fresh.replace("</file>", "<!--2--></file>"), old) == (
            old.replace("</file>", "<!--2--></file>"),
            [],
        )


def test_a_unit_that_a_tool_has_cut_otherwise_keeps_its_translation():
    marks = '<mrk mtype="seg" mid="0">{}</mrk> <mrk mtype="seg" mid="1">{}</mrk>'.format
    sources, targets = marks("One.", "Two."), marks("Eins.", "Zwei.")
    cut = f"<seg-source>{sources}</seg-source><target>{targets}</target>"
    halves = "<segment><source>One. </source></segment><segment><source>Two.</source></segment>"
    joined = '<segment state="final"><source>One. Two.</source><target>Beide.</target></segment>'
    for fresh, old in [
        (units_1(("a", "One. Two.", "")), units_1(("a", "One. Two.", cut))),
        (xliff_2(f'<unit id="1">{halves}</unit>'), xliff_2(f'<unit id="1">{joined}</unit>')),
    ]:
        more, right = (each.replace("</file>", "<!--2--></file>") for each in (fresh, old))
        assert updated(more, old) == (right, [])


def test_a_templates_copy_that_stays_is_translated_next_time():
    rows = [(text, text, f'<target state="final">{text}</target>') for text in ("dog", "cat")]
    template = units_1(*rows).replace('"de"', '"en"')
    assert languages_of(template.encode(), "a") == ("en", None)
    first, _ = updated(template, translate=lambda t: LecaError("no") if t == "cat" else "Hund")
    assert updated(template, first)[1] == ["cat"]


@pytest.mark.parametrize(
    ("old", "cause"),
    [
        ("<tmx/>", "b.xlf: is XML with the root"),
        (xliff_1("").replace('"de"', '"fr"'), "is fr, not de"),
    ],
)
def test_an_output_that_is_something_else_is_refused(old, cause):
    with pytest.raises(LecaError, match=cause):
        updated(units_1(("a", "dog", "")), old)


@settings(max_examples=30)
@given(content=XLIFF, data=st.data())
def test_an_update_never_alters_a_translation(content, data):
    def targets(text):
        found = etree.fromstring(text.encode()).iter("{*}target")
        return [etree.tostring(target, with_tail=False) for target in found]

    first, _ = updated(content)
    assert updated(content, first, str.lower) == (first, [])
    unit = data.draw(st.sampled_from(["<source>new</source>", "<source>new <x id='9'/></source>"]))
    added = f"<trans-unit id='n'>{unit}</trans-unit></body>"
    added2 = f"<unit id='n'><segment>{unit}</segment></unit></file>"
    more = (
        content.replace("</body>", added)
        if "<body>" in content
        else content.replace("</file>", added2)
    )
    second, texts = updated(more, first)
    assert (targets(second)[:-1], len(texts)) == (targets(first), 1)
