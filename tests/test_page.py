"""The page of `leca serve`, in headless Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def tab():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        pytest.skip("chromium is not on the PATH")
    # Neither the page nor the browser's own services can reach another host.
    flags = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser.new_page(permissions=["clipboard-read"], reduced_motion="reduce")
        browser.close()


@pytest.fixture
def page(tab, server):
    home, errors, urls = f"http://127.0.0.1:{server.port}/", [], []
    listeners = {"pageerror": lambda e: errors.append(e), "request": lambda r: urls.append(r.url)}
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 900, "height": 600})
    tab.goto(home)
    expect(tab.locator("#direction")).to_have_text("English → German")
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not errors
    assert all(url.startswith(home) for url in urls)


def drafts(page):
    expect(page.locator("#copy")).to_be_enabled()
    return page.locator(".target").all_text_contents()


def type_text(page, text):
    page.get_by_label("Text to translate").fill(text)
    return drafts(page)


def load_glossary(page, content):
    file = {"name": "terms.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("#glossary-file").set_input_files(file)


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_pick_and_revise(page):
    text = "My car is broken.\n\n🐕 The dog sees a dog."
    first = type_text(page, text)
    expect(page.locator(".source mark")).to_have_text(["car", "broken"])
    expect(page.locator(".target mark")).to_have_text([re.compile("Wagen"), re.compile("defekt")])

    # The second of two equal words, after a character that JavaScript counts twice.
    page.locator(".source .word", has_text="dog").last.click()
    page.get_by_label("Translate “dog” as").fill("Köter")
    press(page, "Require")
    revised = drafts(page)
    assert revised[0] == first[0]
    row = page.locator("#sentences > li").last
    expect(row.locator("mark")).to_have_text(["dog", re.compile("^Köter")])
    expect(row.locator(".source .word").last).to_have_js_property("tagName", "MARK")

    # A term of the glossary gives way to the translator's.
    page.locator(".target mark").first.click()
    page.get_by_label("Instead of").fill("Fahrzeug")
    press(page, "Require")
    revised = drafts(page)
    assert "Fahrzeug" in revised[0] and "Wagen" not in revised[0]

    assert type_text(page, f"Hello. {text}")[1:] == revised
    press(page, "Undo: car → Fahrzeug")
    hello, *rest = drafts(page)
    assert rest == [first[0], revised[1]]
    press(page, "Copy translation")
    assert page.evaluate("navigator.clipboard.readText()") == f"{hello} {rest[0]}\n\n{rest[1]}"


def test_by_keyboard_on_a_narrow_screen(page):
    page.set_viewport_size({"width": 320, "height": 600})
    type_text(page, "The man is very happy.")
    first, word = page.locator(".target .word").all_text_contents()[:2]

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    keys("Tab", "Tab", "Tab", "ArrowRight", "Enter")
    expect(page.get_by_label(f"Instead of “{word}”")).to_be_focused()
    suggestion = page.locator("#suggestions button").first
    assert suggestion.text_content().split()[0] != word
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    keys("Tab", "Tab", "Tab", "Enter")  # Forbid.
    assert word not in drafts(page)[0].split()
    expect(page.locator(".target .word").nth(1)).to_be_focused()

    keys("Home", "Enter", "Shift+Tab")
    expect(page.locator(".revisions button")).to_be_focused()
    keys("Enter")  # Undo.
    assert drafts(page)[0].split()[:2] == [first, word]

    keys("Enter", "Escape")
    expect(page.locator("#editor")).to_be_hidden()
    keys("Enter", "Shift+Tab", "ArrowRight", "Shift+Enter")
    page.get_by_label(f"Instead of “{first} {word}”").fill("Dieser Her")
    keys("Tab", "Tab", "Enter")  # Go on with it.
    assert drafts(page)[0].startswith("Dieser Her")


def test_a_glossary_is_loaded_mended_and_removed(page):
    [plain] = type_text(page, "The dog sleeps.")
    load_glossary(page, b"%PDF-1.7")
    expect(page.locator("#glossary-notes")).to_contain_text("terms.csv: is a PDF")
    load_glossary(page, "a,b,c\ndog,Hund,Köter\ncat,Katze,Mieze\n".encode())
    page.get_by_label("--columns").fill("a,c")
    press(page, "Read again")
    expect(page.locator("#glossary-name")).to_have_text("terms.csv, 2 entries")
    expect(page.locator("mark")).to_have_text(["dog", re.compile("^Köter")])
    assert page.evaluate("localStorage.length + sessionStorage.length + document.cookie") == "0"
    press(page, "Remove the glossary")
    expect(page.locator(".target")).to_have_text(plain)


def test_markup_stays_text_and_an_error_stays_with_its_sentence(page):
    tag = "<img src=x onerror=alert(1)>"
    type_text(page, f"I see {tag} here.\nThe dog sleeps.")
    page.locator(".source .word", has_text="dog").click()
    page.get_by_label("Translate “dog” as").fill(tag * 100)
    press(page, "Require")
    expect(page.locator("#sentences .error")).to_have_text(["", re.compile("but the most is")])
    expect(page.locator("#copy")).to_be_disabled()
    expect(page.locator(".source").first).to_contain_text(tag)
    assert page.locator("img").count() == 0
    press(page, "Undo")
    assert all(drafts(page))
