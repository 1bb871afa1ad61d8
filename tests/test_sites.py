"""The Markdown of documentation sites, and pages that have to work after translation."""

import io
import subprocess
import sys

import docx
import html5lib
import pytest
from hypothesis import given, settings

from leca.errors import LecaError
from tests.documents import joined, one_of, opened, run, shouted, translated, word_document

#: Each page follows its name. What is between ⟦ and ⟧ is prose, and all else stays.
SITE = r"""
@@ hugo-link.md
⟦Start with ⟧[⟦the list⟧]({{< ref "a b/index.md" >}})⟦ today.⟧
@@ hugo-code.md
⟦See.⟧

{{< highlight py >}}
for a in b:

    go
end it
{{< /highlight >}}
⟦More⟧
@@ hugo-prose.md
{{% any x=1 %}}
- ⟦One⟧
- ⟦Two⟧
{{% /any %}}

{{< note >}}
⟦Mind it.⟧
{{< /note >}}
@@ hugo-inline.md
⟦A ⟧{{< tip >}}⟦big⟧{{< /tip >}}⟦ dog ⟧{{< figure
  alt="a *b*" >}}⟦ here⟧
{.wide}
@@ hugo-tab.md
{{< tabs >}}
{{< tab lang="sh" >}}
make it
{{< /tab >}}
{{< /tabs >}}
@@ hugo-quoted.md
⟦Type ⟧`{{< a >}}`⟦ or so.⟧

```
{{< a >}}
```

⟦Between⟧

```
{{< /a >}}
```
@@ jekyll.md
{% highlight sh %}
make it
{% endhighlight %}

⟦See ⟧[⟦it⟧]({% link a.md %}) {{ a | b }}
@@ imports.md
import Chart from '@site/Chart';
import {
  a,
} from 'b';

# ⟦Rain⟧

<Chart />
@@ no-import.md
⟦import taxes are high⟧

⟦export default settings first⟧

```js
import a from 'a'
```

    some code
@@ export.mdx
export const a = {
  b: 'one two',

  c: 1,
};

⟦It is ⟧{a.map((b) => {return b})}⟦ now.⟧
@@ nested.mdx
<Tabs items={[{a: "b > c"}]}>
  <Tab
    value="one two">
    ⟦Some ⟧**⟦bold⟧**

    - ⟦item⟧

    ```sh
    make it
    ```
  </Tab>
</Tabs>

{/* a note */}
@@ inline.mdx
⟦Go ⟧<Link to="/a">⟦home⟧</Link>⟦ by ⟧<kbd>Enter</kbd> <Highlight>⟦now⟧</Highlight>

<img alt="⟦A dog⟧" />

<CodeBlock>
make it
</CodeBlock>

## ⟦Top⟧ {#top}
@@ docusaurus.md
:::tip[⟦Good to know⟧]
⟦Rinse it.⟧
:::

::: warning ⟦Hot⟧
⟦Wait.⟧
:::
@@ admonition.md
!!! warning

    ⟦Unplug it.⟧

        some code

    ??? note "⟦Why⟧"
        ⟦It is hot.⟧

    ⟦Then clean it.⟧

⟦Done⟧

    more code
@@ tabs.md
1. ⟦Pick⟧

    === "⟦Glass⟧"

        ⟦Rinse it.⟧

    === "⟦Steel⟧"
        - ⟦Dry it.⟧
@@ shown.md
⟦Write⟧

    !!! note "A title"
        some text

```
=== "Tab one"
```
@@ blocks.md
::: pkg.module
    options:
      show: true

--8<-- "a b.md"

/// note | ⟦Mind⟧
⟦It⟧
///
@@ elsewhere.md
⟦See ⟧[⟦the other page⟧][other]⟦ on ⟧[feed][pkg.feed]⟦ and ⟧++ctrl+"My Key"++
@@ fence.md
!!! note "⟦Use ⟧`make all`"
    ⟦Like so:⟧
        ```
        make it

        so
        ```
@@ cards.md
<div class="grid" markdown>
- ⟦One⟧
- ⟦Two⟧
</div>
@@ citations.md
⟦Bees like it ⟧[see @lind2019, p. 4; @oko]⟦, as ⟧@fig-visits⟦ shows: ⟧![[hive plan.png]]
@@ definitions.md
⟦Hive⟧
:   ⟦A home.⟧

    ⟦Of bees.⟧

*[UV]: ⟦Ultraviolet light⟧
@@ signs.md
⟦Press ⟧++ctrl+c++⟦ for ⟧==⟦hot⟧== H~2~o⟦ if ⟧\(a_b < c\)⟦ or a == b⟧[^note]
"""
PAGES = dict(page.rstrip().split("\n", 1) for page in SITE.split("\n@@ ")[1:])


def clean(page):
    return page.replace("⟦", "").replace("⟧", "")


def loud(page):
    parts = page.replace("⟧", "⟦").split("⟦")
    return "".join(part.upper() if index % 2 else part for index, part in enumerate(parts))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sites")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", PAGES)
def test_syntax_and_code_stay_and_prose_is_translated(folder, name, end):
    page = f"⟦Tür⟧\n\n{PAGES[name]}\n".replace("\n", end)
    assert translated(folder / name, clean(page), shouted) == (loud(page).encode(), [])


@pytest.mark.parametrize("name", ["imports.md", "export.mdx", "admonition.md", "hugo-code.md"])
def test_spaces_at_the_ends_of_lines_change_nothing(folder, name):
    page = f"---\ntitle: A dog\n---\n{PAGES[name]}\n".replace("\n", " \n")
    assert translated(folder / name, clean(page), shouted) == (loud(page).encode(), [])


@settings(max_examples=40)
@given(page=joined(one_of(*PAGES.values()), "\n\n"), name=one_of("a.md", "a.mdx"))
def test_any_mixture_comes_back_the_same(folder, page, name):
    assert translated(folder / name, clean(page), str)[0].decode() == clean(page)
    assert (
        translated(folder / name, clean(page), shouted)[0].decode().lower() == clean(page).lower()
    )


def test_the_body_of_an_unknown_shortcode_stays_and_is_reported(folder):
    page = "\n{{< diagram >}}\nA goes to B\n{{< /diagram >}}\n"
    new, [note] = translated(folder / "a.md", page, shouted)
    assert (new.decode(), note.line) == (page, 2)
    assert "shortcode diagram" in note.cause


def test_a_shortcode_on_a_line_of_its_own_may_be_a_word(folder):
    _, document = opened(folder / "a.md", 'Restart the\n{{< term id="pod" >}}\nat once.')
    assert [segment.text for segment in document.segments] == ["Restart the <x1/> at once."]


MKDOCS = """site_name: Kennel
markdown_extensions: [abbr, admonition, attr_list, def_list, footnotes, md_in_html,
  pymdownx.details,
  pymdownx.keys, pymdownx.mark, pymdownx.superfences, pymdownx.tabbed]
validation: {anchors: warn}
theme: {name: null, custom_dir: theme}
"""


def test_a_site_of_mkdocs_builds_with_the_same_links_and_code(tmp_path):
    names = ("admonition.md", "tabs.md", "cards.md", "definitions.md")
    page = "\n\n".join(
        [
            "# Dogs\n\nSee [how](#feed-the-dog), [more](b.md#top) and [home] with `a b`.[^1]",
            "## Feed the `dog`\n\n```sh\nfeed --all\n```\n\nPress ++ctrl+c++ when ==hot==.",
            *(f"{clean(PAGES[name])}\n\nNext" for name in names),
            "[home]: https://example.org\n\n[^1]: A note.\n",
        ]
    )
    seen = []
    for language, translate in (("en", str), ("de", lambda t: shouted(t).replace("FEED", "GIB"))):
        for name in ("docs", "theme"):
            (tmp_path / language / name).mkdir(parents=True)
        site = tmp_path / language
        (site / "mkdocs.yml").write_text(MKDOCS)
        (site / "theme/main.html").write_text("{{ page.content }}")
        for name, content in {"index.md": page, "b.md": "# More {#top}"}.items():
            (site / "docs" / name).write_bytes(translated(tmp_path / name, content, translate)[0])
        subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q", "-s"], cwd=site, check=True)
        tree = html5lib.parse((site / "site/index.html").read_text(), namespaceHTMLElements=False)
        elements = [e for e in tree.iter() if e.tag != "a" or e.get("href")]
        code = ["".join(e.itertext()) for e in elements if e.tag in ("code", "kbd")]
        seen.append(([(e.tag, e.get("class"), e.get("href")) for e in elements], code))
    assert seen[0] == seen[1]
    assert tree.find(".//*[@id='feed-the-dog']") is not None
    prose = {e.text for e in tree.iter() if e.tag in ("p", "li", "dd", "label", "summary")}
    assert {text for text in prose if text and text != text.upper()} == {"Warning"}


@pytest.mark.parametrize(
    ("page", "seen", "translation", "right"),
    [
        ("The 22<sup>nd</sup> of May", "The 22nd of May", "Der 22. Mai", "Der 22. Mai"),
        ("The 3<sup>rd</sup> floor", "The 3rd floor", "Le 3e étage", "Le 3<sup>e</sup> étage"),
        ("<b>W</b>ater it", "Water it", "Gieß es", "<b>G</b>ieß es"),
        ("It is <b>un</b>locked", "It is <g1>unlocked</g1>", "<g1>Auf</g1> da", "<b>Auf</b> da"),
        ("An agree<i>ment</i>.", "An <g1>agreement</g1>.", "<g1>Pakt</g1>.", "<i>Pakt</i>."),
        ("Two <a href=a>dog</a>s", "Two <g1>dogs</g1>", "<g1>Hunde</g1>", "<a href=a>Hunde</a>"),
        ("A hand<wbr>book here", "A handbook<x1/> here", "Buch<x1/> da", "Buch<wbr> da"),
        ("Set V<sub>max</sub>", "Set V<g1>max</g1>", "V<g1>max</g1>", "V<sub>max</sub>"),
        (
            "<a>by</a><a>me</a>",
            "<g1>by</g1><g2>me</g2>",
            "<g1>a</g1><g2>b</g2>",
            "<a>a</a><a>b</a>",
        ),
        (
            "It has 1.5&nbsp;lbs.",
            "It has 1.5\xa0lbs.",
            "Es hat 1,5 Pfund.",
            "Es hat 1,5&nbsp;Pfund.",
        ),
        (
            "Fig.&nbsp;3, Acme&nbsp;Inc.",
            None,
            "Abb. 3 von Acme Inc.",
            "Abb.&nbsp;3 von Acme&nbsp;Inc.",
        ),
    ],
)
def test_a_translator_sees_whole_words_and_fixed_spaces_come_back(
    folder, page, seen, translation, right
):
    _, document = opened(folder / "a.html", page)
    assert seen in (None, document.segments[0].text)
    assert document.translated([translation]) == right
    assert translated(folder / "a.html", page, str)[0] == page.encode()


@pytest.mark.parametrize(
    "page",
    [
        '<button><span class="a material-icons-round">print</span></button>',
        "<mat-icon>home</mat-icon>",
        '<p><i class="material-symbols-outlined">phone</i> ⟦Call us⟧',
        "<p>⟦Name:⟧&nbsp;&nbsp;&nbsp;⟦see the back⟧",
        "<div translate=no>Acme <p translate=yes>⟦Hi ⟧<b translate=no>Rex</b></p> Inc</div>⟦So⟧",
        "<pre>run <span translate>⟦your name⟧</span> now</pre><code translate=yes>⟦a note⟧</code>",
        '<select><optgroup label="⟦Sizes⟧"><option value=s>⟦Small⟧<option>12</select>',
    ],
)
def test_a_page_works_as_before(folder, page):
    assert translated(folder / "a.html", clean(page), shouted) == (loud(page).encode(), [])


@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_a_form_submits_what_it_did(folder, name):
    page = '<form><select><option selected>\n Small  &amp; "flat"</option><option>Large</form>'
    assert translated(folder / name, page, str)[0].decode() == page
    tree = html5lib.parse(translated(folder / name, page, shouted)[0], namespaceHTMLElements=False)
    assert [(option.get("value"), option.text.strip()) for option in tree.iter("option")] == [
        *(('Small & "flat"', 'SMALL & "FLAT"'), ("Large", "LARGE"))
    ]


BOLD, ITALIC, RAISED = "<w:b/>", "<w:i/>", '<w:vertAlign w:val="superscript"/>'
MARK = '<w:bookmarkStart w:id="1" w:name="_GoBack"/>'


@pytest.mark.parametrize(
    ("runs", "seen", "bold"),
    [
        ([run("On the 22"), run("nd", RAISED), run(" of March")], "On the 22nd of March", []),
        ([run("W", BOLD), run("ater the roses")], "Water the roses", ["W"]),
        (
            [run("It is "), run("un", BOLD), run("locked now")],
            "It is <g1>unlocked</g1> now",
            ["UNLOCKED"],
        ),
        (
            [run("Now sign the "), run("agree", BOLD), run("ment", ITALIC), run(" here")],
            *("Now sign the <g1>agreement</g1> here", ["AGREEMENT"]),
        ),
        ([run("The agree"), MARK, run("ment ends")], "The agreement<x1/> ends", []),
    ],
)
def test_word_has_whole_words(folder, runs, seen, bold):
    _, document = opened(folder / "a.docx", word_document(f"<w:p>{''.join(runs)}</w:p>"))
    assert [segment.text for segment in document.segments] == [seen]
    [paragraph] = docx.Document(io.BytesIO(document.translated([shouted(seen)]))).paragraphs
    assert [each.text for each in paragraph.runs if each.bold] == bold


@pytest.mark.parametrize(
    ("body", "times", "what"),
    [("<w:p/>", 2_000_000, "250,000 paragraphs"), ("<a/>", 5_000_000, "5,000,000 XML tags")],
)
def test_an_endless_document_is_refused_before_it_is_parsed(folder, body, times, what):
    with pytest.raises(LecaError, match=f"a.docx/word/document.xml: has more than {what}"):
        opened(folder / "a.docx", word_document(body * times + "<broken"))
