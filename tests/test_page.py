"""The page of `leca serve`, in headless Chromium."""

import os
import random
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from experiments.benchmark.server import running_server
from leca import Glossary
from tests.public_models import t5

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
        yield browser.new_page(
            permissions=["clipboard-read"], reduced_motion="reduce", has_touch=True
        )
        browser.close()


@pytest.fixture
def page(tab, server):
    home, errors, urls = f"http://127.0.0.1:{server.port}/", [], []
    listeners = {"pageerror": lambda e: errors.append(e), "request": lambda r: urls.append(r.url)}
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 900, "height": 600})
    tab.goto(f"{home}health")
    tab.evaluate("sessionStorage.clear()")
    tab.goto(home)
    expect(tab.locator("#direction")).to_have_text("English → German")
    yield tab
    tab.unroute_all(behavior="ignoreErrors")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not errors
    assert all(url.startswith("http://127.0.0.1:") for url in urls)


def drafts(page):
    expect(page.locator("#copy")).to_be_enabled()
    return page.locator(".target").all_text_contents()


def type_text(page, text):
    page.get_by_label("Text to translate").fill(text)
    return drafts(page)


def load_glossary(page, content):
    file = {"name": "terms.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("#glossary-file").set_input_files(file)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def row(page, index):
    return page.locator("#sentences > li").nth(index)


def revise(page, word, button, words=None):
    word.click()
    if words:
        page.locator("#editor textarea").fill(words)
    press(page.locator("#editor"), button)
    return drafts(page)


def test_pick_and_revise(page, tmp_path):
    text = "My car is broken.\n\n🐕 The dog sees a dog."
    first = type_text(page, text)
    expect(page.locator(".source mark")).to_have_text(["car", "broken"])
    expect(page.locator(".target mark")).to_have_text([re.compile("Wagen"), re.compile("defekt")])

    # The second of two equal words, after a character that JavaScript counts twice.
    second = revise(page, page.locator(".source .word", has_text="dog").last, "Require", "Köter")
    assert second[0] == first[0]
    expect(row(page, 1).locator("mark")).to_have_text(["dog", re.compile("^Köter")])
    expect(row(page, 1).locator(".source .word").nth(-2)).to_have_js_property("tagName", "MARK")

    term = page.locator(".target mark").first
    third = revise(page, term, "Require", "Betrieb")
    fourth = revise(page, term, "Require", "Konzern")
    assert "Betrieb" in third[0] and "Konzern" in fourth[0] and "Betrieb" not in fourth[0]
    assert type_text(page, f"Hello. {text}")[1:] == fourth
    expect(page.locator(".ends-paragraph")).to_contain_text(["Konzern"])
    row(page, 1).get_by_label("Undo").dblclick()
    assert drafts(page)[1:] == third

    with page.expect_download() as download:
        press(page, "Save terms")
    download.value.save_as(tmp_path / "terms.tbx")
    saved = Glossary.load(tmp_path / "terms.tbx", "en", "de").entries
    assert [entry[:2] for entry in saved] == [("car", ("Betrieb",)), ("dog", ("Köter",))]

    press(page, "Take back: car → Betrieb")
    assert "Wagen" in drafts(page)[1]
    hello, car, dog = revise(page, term, "Switch entry off")
    assert "Wagen" not in car and "defekt" in car and dog == second[1]
    press(page, "Copy translation")
    assert page.evaluate("navigator.clipboard.readText()") == f"{hello} {car}\n\n{dog}"


def test_random_revisions_edits_and_undos(page):
    """Against a plain model of it: a stack of texts for each sentence."""
    rng = random.Random(1)
    sources = ["My car is old.", "The dog sleeps.", "The dog sleeps.", "I call the doctor."]
    stacks = [[draft] for draft in type_text(page, " ".join(sources))]
    depths = [0] * len(sources)
    for step in range(32):
        i = rng.randrange(len(sources))
        action = rng.choice(["revise"] * 4 + ["Undo"] * 3 + ["Redo", "insert", "reload"])
        if action == "revise":
            button = rng.choice(["Replace", "Go on with it", "Forbid", "Require"])
            side = ".source" if button == "Require" else ".target"
            words = row(page, i).locator(f"{side} .word", has_text=re.compile(r"\w"))
            word, typed = words.nth(rng.randrange(words.count())), rng.choice(["Haus", "Ball"])
            draft = revise(page, word, button, typed)[i]
            assert button == "Forbid" or typed[:2] in draft
            depths[i] += 1
            stacks[i][depths[i] :] = [draft]
        elif action == "insert":
            sources.insert(i, f"I have {step + 2} books.")
            stacks.insert(i, [type_text(page, " ".join(sources))[i]])
            depths.insert(i, 0)
        elif action == "reload":
            page.reload()
        else:
            depth, button = (
                depths[i] + (1 if action == "Redo" else -1),
                row(page, i).get_by_label(action),
            )
            assert button.is_enabled() == (0 <= depth < len(stacks[i]))
            if button.is_enabled():
                button.click()
                depths[i] = depth
        assert drafts(page) == [stack[depth] for stack, depth in zip(stacks, depths, strict=True)]
    assert max(depths) > 1
    for i, stack in enumerate(stacks):
        for depth in reversed(range(depths[i])):
            press(row(page, i), "Undo")
            assert drafts(page)[i] == stack[depth]


def test_revisions_follow_their_sentence(page):
    twice = "The dog sleeps. The dog sleeps."
    type_text(page, twice)
    revise(page, row(page, 0).locator(".target .word").nth(1), "Replace", "Pudel")
    both = revise(page, row(page, 1).locator(".target .word").nth(1), "Replace", "Dackel")
    edited = type_text(page, "The dog sleeps here. The dog sleeps.")
    assert "Pudel" in edited[0] and edited[0] != both[0] and edited[1] == both[1]
    expect(page.locator("#removed")).to_be_hidden()
    assert type_text(page, twice) == both
    type_text(page, "It rains.")
    expect(page.locator("#removed li")).to_contain_text(["Pudel", "Dackel"])
    assert type_text(page, f"It rains. {twice}")[1:] == both


def test_nothing_is_lost_to_a_late_answer_a_reload_or_a_cut(page):
    [first] = type_text(page, "The dog sleeps.")
    page.locator(".target .word").first.click()
    field = page.locator("#editor textarea")
    field.fill("Unser")
    load_glossary(page, "en,de\ndog,Köter\n".encode())
    expect(page.locator("#glossary-name")).to_have_text("terms.csv, 1 entry")
    page.reload()
    expect(field).to_have_value("Unser")
    expect(page.locator(".target")).to_have_text(first)

    page.route("**/revise", lambda route: route.abort())
    field.press("Enter")
    expect(page.locator("#offline")).to_be_visible()
    page.reload()
    expect(page.locator(".pending")).to_contain_text("Unser")
    page.get_by_label("Text to translate").fill("The dog sleeps here.")
    page.unroute("**/revise")
    assert drafts(page)[0].startswith("Unser Köter")
    expect(page.locator("#offline")).to_be_hidden()


def test_an_answer_waits_for_an_open_editor(page):
    [first], held = type_text(page, "The dog sleeps."), []
    page.route("**/revise", lambda route: held.append(route), times=1)
    with page.expect_request("**/revise"):
        load_glossary(page, "en,de\ndog,Köter\n".encode())
    page.locator(".source .word").last.click()
    page.keyboard.type("Pu")
    with page.expect_request_finished(lambda request: request.url.endswith("revise")):
        held[0].continue_()
    page.keyboard.type("del")
    expect(page.locator("#editor textarea")).to_have_value("Pudel")
    expect(page.locator(".target")).to_have_text(first)
    page.keyboard.press("Escape")
    assert "Köter" in drafts(page)[0]


def test_by_keyboard_and_by_touch_on_a_narrow_screen(page):
    page.set_viewport_size({"width": 320, "height": 600})
    [plain] = type_text(page, "The man is very happy.")
    first, word = page.locator(".target .word").all_text_contents()[:2]

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    keys("Tab", "Tab", "Tab", "ArrowRight", "Enter")
    expect(page.get_by_label(f"Instead of “{word}”")).to_be_focused()
    suggestion = page.locator("#suggestions button").first
    assert suggestion.text_content().split()[0] != word
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    keys(*["Tab"] * 5, "Enter")  # Forbid.
    assert word not in drafts(page)[0].split()
    expect(page.locator(".target .word").nth(1)).to_be_focused()
    keys("Control+z")
    assert drafts(page) == [plain]

    keys("Home", "Enter", "Escape")
    expect(page.locator("#editor")).to_be_hidden()
    page.locator(".target .word").first.tap()
    page.get_by_label("Add the word after").tap()
    page.get_by_label(f"Instead of “{first} {word}”").fill("Dieser Her")
    keys("Shift+Enter")  # Go on with it.
    assert re.match(r"Dieser Her\b", drafts(page)[0])

    press(page, "Edit as text")
    page.get_by_label("The whole translation").fill("Er ist 2-mal froh!")
    keys("Enter")
    assert drafts(page) == ["Er ist 2-mal froh!"]
    press(page, "Start over")
    assert drafts(page) == [plain]


def test_a_glossary_is_loaded_mended_and_removed(page):
    [plain], notes = type_text(page, "The dog sleeps."), page.locator("#glossary-notes")
    for content, words in [
        (b"%PDF-1.7", "terms.csv: is a PDF"),
        (b"dog\ncat\n", "“Keep untranslated”"),
        ("a,b,c\ndog,Hund,Köter\ncat,Katze,Mieze\n".encode(), "terms.csv, line 1: has 3"),
    ]:
        load_glossary(page, content)
        expect(notes).to_contain_text(words)
        expect(notes).not_to_contain_text("--")
    page.get_by_label("Columns").fill("a,c")
    press(page, "Read again")
    expect(page.locator("#glossary-name")).to_have_text("terms.csv, 2 entries")
    expect(page.locator("mark")).to_have_text(["dog", re.compile("^Köter")])
    assert page.evaluate("localStorage.length + document.cookie") == "0"
    press(page, "Remove the glossary")
    expect(page.locator(".target")).to_have_text(plain)


def test_markup_stays_text_and_errors_and_warnings_stay_with_their_sentence(page):
    tag = "<img src=x onerror=alert(1)>"
    before = type_text(page, f"I see {tag} here.\nI have 25 dogs.")
    dogs = page.locator(".source .word", has_text="dogs")
    assert revise(page, dogs, "Require", tag * 100) == before
    expect(page.locator("#sentences .error")).to_have_text(
        ["", re.compile("was not applied: only")]
    )
    revise(page, page.locator(".target .word", has_text="25"), "Replace", tag)
    expect(row(page, 1).locator(".warnings")).to_contain_text("25")
    assert tag in drafts(page)[1] and page.locator("img").count() == 0


def test_each_direction_keeps_its_work_behind_a_key(page, tmp_path):
    models = "--model", "bundled", "--model", t5(tmp_path).name, "-t", "fr", "--beam", "2"
    with running_server(*models, env={**os.environ, "LECA_API_KEY": "sésame €"}) as server:
        page.goto(f"http://127.0.0.1:{server.port}/")
        page.get_by_label("Text to translate").fill("dog")
        page.get_by_label("API key").fill("sésame €")
        press(page, "Use key")
        drafts(page)
        german = revise(page, page.locator(".target .word").first, "Replace", "Pudel")
        page.get_by_label("Direction").select_option(label="English → French")
        assert drafts(page) != german
        expect(page.locator(".target")).to_have_attribute("lang", "fr")
        page.get_by_label("Direction").select_option(label="English → German")
        assert drafts(page) == german


def test_the_formality_is_sent_where_the_model_has_one(page):
    expect(page.get_by_label("Formality")).to_be_hidden()
    settings = page.evaluate("fetch('frontend/settings').then((answer) => answer.json())")
    settings["directions"][0]["formality"] = True
    page.route("**/frontend/settings", lambda route: route.fulfill(json=settings))
    page.reload()
    page.get_by_label("Formality").select_option("informal")
    page.get_by_label("Text to translate").fill("You sleep.")
    expect(page.locator("#sentences .error")).to_contain_text("has not learned the informal")
    expect(page.locator("#copy")).to_be_disabled()
    page.get_by_label("Formality").select_option("formal")
    assert all(drafts(page))
    expect(page.locator("#sentences .error")).to_be_empty()
