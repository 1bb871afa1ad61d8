"""Made-up documents, stand-ins for a translator, and what outside parsers see in a document."""

import io
import json
import re
import zipfile
from xml.etree import ElementTree

import docx
import html5lib
from babel.messages.pofile import read_po
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from leca.documents.formats.opening import File, format_of, open_document

TAG = re.compile(r'(</?g\d+(?: n="\d+")?>|<x\d+/>)')
W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def opened(path, content=None):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    file = File(path, "xml" if path.suffix == ".lines" else format_of(path))
    return file, open_document(file, ("en", "de"))


def translated(path, content, translate):
    """The new file's bytes, and the notes on it."""
    file, document = opened(path, content)
    new = document.translated([translate(segment.text) for segment in document.segments])
    return file.encoded(new) if isinstance(new, str) else new, document.notes


def each_stretch(change):
    """A translator that changes the words between the tags."""

    def translate(text):
        parts = enumerate(TAG.split(text))
        return "".join(p if i % 2 or not p.strip() else change(p) for i, p in parts)

    return translate


shouted = each_stretch(str.upper)


def mirrored(text):
    """A translator that moves every tag as far as it can."""
    parts = reversed(TAG.split(text))
    return "".join(re.sub(r"<(/?)g", lambda m: "<g" if m[1] else "</g", part) for part in parts)


def one_of(*choices):
    return st.sampled_from(choices)


def joined(parts, gap=" ", most=4):
    return st.lists(parts, min_size=1, max_size=most).map(gap.join)


def within(content, *frames):
    return st.builds(lambda frame, text: frame.replace("…", text), one_of(*frames), content)


def inline(words, *frames):
    return joined(st.recursive(words, lambda inner: within(joined(inner), *frames), max_leaves=4))


WORDS = ("dog", "The cat.", "Tür 中")
XML_WORDS = (*WORDS, "a &lt; b", "R&amp;D", "&lt;g1&gt;", "&#233;t&#xE9;")

HTML = joined(
    within(
        inline(
            one_of(
                *(*XML_WORDS, "two\n  lines", "<br>", "<img src=a.png alt='A dog'>", "<!-- c -->"),
                *("<code>f(<i>x</i>)</code>", "<span class=icon></span>", "a&nbsp;b"),
            ),
            *("<B>…</B>", '<span title="A &quot;tip&quot;" >…</span>', "<q translate=no>…</q>"),
        ),
        *("<p>…", "<ul><li>…<li>end</ul>", "<div>\r\n…\r\n</div><script>a<b&&c</script>"),
        *("<table><tr><td>…</table>", "<h1>…</h1><pre>a  b</pre>"),
    )
).map("<!DOCTYPE html><meta charset=utf-8><title>A page</title>".__add__)

MARKDOWN = joined(
    within(
        joined(
            one_of(
                *(
                    *WORDS,
                    r"\*not\*",
                    "R&amp;D",
                    "`a_b`",
                    "<https://example.org/a_b>",
                    "snake_case",
                ),
                *("*very* big", "**the _old_ dog**", "[a link](/u 'T')", "[ref]", "[ref][]"),
                *(
                    "![A dog](d.png)",
                    "<kbd>Esc</kbd>",
                    "<b>big</b> dog",
                    "~~no~~",
                    "[`f` call][ref]",
                ),
            )
        ),
        *("…", "# …", "Title …\n===", "- …\n- end", "1. …\n\n   more", "> …\n> end", "…  \nend"),
        *(
            "| … | b |\n|---|---|\n| c | d |",
            "…\n\n```sh\nls -l\n```",
            "<div>\nA block\n</div>\n\n…",
        ),
    ),
    "\n\n",
).map(lambda text: f"{text}\n\n[ref]: /to\n")

XML_LINES = joined(
    inline(one_of(*XML_WORDS, "<ph id='1' note='a>b'/>", ""), "<b>…</b>", '<xref to="a">…</xref>'),
    "\n",
)

MESSAGES = joined(one_of(*WORDS, '"quoted"', "back\\slash", "two\nlines", "\t", "a\u2028b", "<g1>"))
JSON = st.builds(
    json.dumps,
    st.recursive(
        MESSAGES | one_of(1.5, None, "17"),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(MESSAGES, inner, max_size=3),
        max_leaves=6,
    ),
    indent=one_of(None, 2, "\t"),
    ensure_ascii=st.booleans(),
)

PO_HEADER = """# A catalogue.
msgid ""
msgstr ""
"Project-Id-Version: kennel\\n"
"PO-Revision-Date: 2024-01-01 00:00+0000\\n"
"Last-Translator: A <a@example.org>\\n"
"Language-Team: German\\n"
"Language: de\\n"
"MIME-Version: 1.0\\n"
"Content-Type: text/plain; charset=UTF-8\\n"
"Content-Transfer-Encoding: 8bit\\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\\n"
"""
PO = st.lists(
    within(
        MESSAGES.map(lambda text: json.dumps(text, ensure_ascii=False)[1:-1]),
        '#: a.c:1\nmsgid "N …"\nmsgstr ""',
        '#. Note\n#, no-wrap\n#| msgid "old"\nmsgctxt ""\n"menu"\nmsgid ""\n"N …"\nmsgstr ""',
        'msgid "N …"\nmsgid_plural "Many …"\nmsgstr[0] ""\nmsgstr[1] ""',
        '# Mine\nmsgid "N …"\nmsgstr "Fertig"',
        'msgid "N …"\nmsgstr ""\n\n#, fuzzy\n#~| msgid "older"\n#~ msgid "N old"\n#~ msgstr "alt"',
    ),
    min_size=1,
    max_size=4,
).map(lambda ms: PO_HEADER + "".join(f"\n{m.replace('N ', f'{i} ')}\n" for i, m in enumerate(ms)))


def xliff_1(units):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!-- Made up. -->'
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"><file original="a" '
        f'datatype="html" source-language="en" target-language="de"><body>\n{units}'
        "</body></file></xliff>"
    )


def xliff_2(units):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en-US" '
        f'trgLang="de"><file id="f">\n{units}</file></xliff>'
    )


XLIFF = joined(
    within(
        inline(
            one_of(
                *XML_WORDS, '<x id="1"/>', '<ph id="2">&lt;br&gt;</ph>', '<x id="3" ctype="lb"/>'
            ),
            *('<g id="4">…</g>', '<bpt id="5">[</bpt>…<ept id="5">]</ept>'),
            '<mrk mtype="protected">…</mrk>',
        ),
        '<trans-unit id="a"><source>…</source><note>Note</note></trans-unit>',
        '<group><trans-unit id="b"><source>…</source><target/></trans-unit></group>',
    ),
    "\n",
).map(xliff_1) | joined(
    within(
        inline(
            one_of(*XML_WORDS, '<ph id="1"/>', '<cp hex="0001"/>'),
            *('<pc id="2">…</pc>', '<sc id="3"/>…<ec startRef="3"/>'),
        ),
        '<unit id="a"><segment><source>…</source></segment></unit>',
    ),
    "\n",
).map(xliff_2)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, shown):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{sign}"/></w:r>' for sign in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{shown}{end}"


def word_document(body):
    """The least that python-docx opens."""
    formats = "application/vnd.openxmlformats-"
    schemas = "http://schemas.openxmlformats.org/"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{schemas}package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{formats}package.relationships+xml"/>'
        '<Override PartName="/word/document.xml" '
        f'ContentType="{formats}officedocument.wordprocessingml.document.main+xml"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{schemas}package/2006/relationships"><Relationship '
        f'Id="r1" Type="{schemas}officeDocument/2006/relationships/officeDocument" '
        'Target="word/document.xml"/></Relationships>',
        "word/document.xml": f'<w:document xmlns:w="{W}"><w:body>{body}</w:body></w:document>',
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


DOCX = joined(
    within(
        inline(
            st.builds(run, one_of(*XML_WORDS), one_of("", "<w:b/>", '<w:i/><w:lang w:val="en"/>'))
            | one_of(
                *(run(" "), "<w:r><w:tab/></w:r>", field("PAGE", run("1")), "<w:proofErr/>"),
                '<w:bookmarkStart w:id="1" w:name="a"/>',
                f"<w:r><w:pict><w:txbxContent><w:p>{run('A box')}</w:p></w:txbxContent>"
                "</w:pict></w:r>",
            ),
            *('<w:hyperlink w:anchor="a">…</w:hyperlink>', field("HYPERLINK /a", "…")),
            "<w:sdt><w:sdtPr/><w:sdtContent>…</w:sdtContent></w:sdt>",
        ),
        '<w:p><w:pPr><w:jc w:val="center"/></w:pPr>…</w:p>',
        "<w:tbl><w:tr><w:tc><w:p>…</w:p></w:tc></w:tr></w:tbl>",
    ),
    "",
).map(word_document)


def _seen_in_tree(root, worded=()):
    """The elements with their depths, and all text. `worded` attributes count as text."""
    structure, texts = [], []

    def visit(element, depth):
        attributes = dict(element.attrib)
        texts.extend([*(attributes.pop(name, "") for name in worded), element.text or ""])
        structure.append((depth, str(element.tag), sorted(attributes.items())))
        for child in element:
            visit(child, depth + 1)
            texts.append(child.tail or "")

    visit(root, 0)
    return structure, "".join(texts)


def see_html(content):
    return _seen_in_tree(html5lib.parse(content), ("alt", "title"))


def see_markdown(content):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(content.decode())
    return see_html(re.sub("<(/?)s>", r"<\1del>", page))


def see_lines(content):
    lines = (b"<line>%s</line>" % line for line in content.split(b"\n"))
    return _seen_in_tree(ElementTree.fromstring(b"<all>%s</all>" % b"".join(lines)))


def see_json(content):
    texts = []

    def shape(value):
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            return [(key, shape(item)) for key, item in items]
        return texts.append(value) if isinstance(value, str) else value

    return [shape(json.loads(content))], "".join(texts)


def see_po(content):
    """A message without a translation shows its source."""
    messages = list(read_po(io.BytesIO(re.sub(rb"#~?\|.*", b"", content)), abort_invalid=True))[1:]
    structure = [
        (m.id, m.context, m.user_comments, m.auto_comments, m.locations, m.flags - {"fuzzy"})
        for m in messages
    ]
    return structure, "".join("".join(m.string) or "".join(m.id) for m in messages)


def see_xliff(content):
    """A unit without a translation shows its source."""
    shown = ElementTree.Element("all")
    for unit in ElementTree.fromstring(content).iterfind(".//{*}source/.."):
        target = unit.find("{*}target")
        side = target if target is not None and (target.text or len(target)) else unit[0]
        side.tag, side.attrib, side.tail = "unit", {}, None
        shown.append(side)
    return _seen_in_tree(shown)


def see_docx(content):
    """Runs may be cut anew, so they do not count, but which kinds of formatting there are does."""
    body = docx.Document(io.BytesIO(content)).element.body
    structure, looks = [], set()
    for element in body.iter():
        name = str(element.tag).rpartition("}")[2]
        if name in ("b", "i"):
            looks.add(name)
        elif name not in ("r", "t", "rPr", "lang", "proofErr", "lastRenderedPageBreak"):
            structure.append((len(list(element.iterancestors())), name, sorted(element.items())))
    return [*structure, sorted(looks)], "".join(t.text or "" for t in body.iter(f"{{{W}}}t"))


#: By extension: made-up documents, and what an outside parser sees in one.
FORMATS = {
    "po": (PO, see_po),
    "xlf": (XLIFF, see_xliff),
    "json": (JSON, see_json),
    "html": (HTML, see_html),
    "md": (MARKDOWN, see_markdown),
    "docx": (DOCX, see_docx),
    "lines": (XML_LINES, see_lines),
}
