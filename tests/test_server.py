"""`leca serve` as clients meet it, on the loopback address."""

import asyncio
import json
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from unittest.mock import Mock
from urllib.error import HTTPError
from urllib.parse import urlencode

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from libretranslatepy import LibreTranslateAPI

from experiments.benchmark.server import running_server
from leca.search.options import SearchOptions
from leca.server.app import make_app
from leca.server.directions import Direction, Directions
from leca.server.guard import Guard
from leca.server.service import Service, Settings
from leca.terms.glossary import GlossaryOptions
from tests.commands import ROOT, refusal

DOG, CAR, DOCTOR = "The dog sleeps.", "My car is broken.", "I have to call the doctor."
GLOSSARY = ROOT / "examples/glossary.csv"
EN_DE = {"source": "en", "target": "de"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def headers_of(server, method, path, headers):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers


def call(server, path, body=None, headers=None):
    """The status and the JSON. A dict is sent as JSON."""
    if isinstance(body, dict):
        body, headers = json.dumps(body), {"Content-Type": "application/json", **(headers or {})}
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        return response.status, json.load(response)


def translate(server, q, status=200, **fields):
    got, answer = call(server, "/translate", {"q": q, **EN_DE, **fields})
    assert got == status, answer
    return answer


def text(server, q, **fields):
    return translate(server, q, **fields)["translatedText"]


@pytest.fixture(scope="module")
def plain(bundled):
    """What the Python API gives."""
    return lambda *texts: [result.text for result in bundled.translate(texts, glossary=GLOSSARY)]


def test_an_outside_client_works_unchanged(server, plain, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = LibreTranslateAPI(f"http://127.0.0.1:{server.port}")
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["de"]},
        {"code": "de", "name": "German", "targets": []},
    ]
    assert [client.translate(CAR, "en", "de")] == plain(CAR)
    assert "Wagen" in client.translate(CAR, "auto", "de")
    assert client.detect("Der Hund schläft draußen.")[0] == {"language": "de", "confidence": 100}
    assert client.detect(CAR)[0]["language"] == "en"
    with pytest.raises(HTTPError, match="400"):
        client.translate(CAR, "en", "es")


def test_every_way_of_sending_fields_gives_the_same(server):
    fields = {"q": "I like Müller's café.", **EN_DE, "constraints": '["Café Müller"]'}
    expected = translate(server, fields["q"], constraints=["Café Müller"], apiKey="", format=None)
    assert list(expected) == ["translatedText"] and "Café Müller" in expected["translatedText"]
    parts = "".join(
        f'--x\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
        for name, value in fields.items()
    )
    for path, body, headers in [
        ("", urlencode(fields), FORM),
        ("", "&".join(map("=".join, fields.items())), FORM),
        ("", json.dumps({**fields, "constraints": ["Café Müller"], "target": "de-DE"}), FORM),
        ("", f"{parts}--x--\r\n", {"Content-Type": "multipart/form-data; boundary=x"}),
        (f"?{urlencode(fields)}", "", {}),
    ]:
        assert call(server, f"/translate{path}", body.encode(), headers) == (200, expected)


def test_a_list_gets_lists(server, plain, bundled):
    answer = translate(server, [CAR, "", DOG], source="auto", alternatives=2)
    assert answer["translatedText"] == plain(CAR, "", DOG)
    assert [each["language"] for each in answer["detectedLanguage"]] == ["en"] * 3
    expected = bundled.translate([CAR, "", DOG], glossary=GLOSSARY, nbest=3)
    assert answer["alternatives"] == [[a.text for a in each.alternatives] for each in expected]
    assert any(answer["alternatives"])
    assert text(server, []) == []


def test_lines_keep_their_white_space(server, plain):
    layout = "  {}\r\n\r\n\t{} \n"
    assert text(server, layout.format(CAR, DOG)) == layout.format(*plain(CAR, DOG))


def test_html_keeps_its_markup(server):
    page = f'<p class="a">{CAR}</p><pre>{DOG}</pre><p>I see <a href="?a&amp;b">the doctor</a>.</p>'
    answer = translate(server, page, format="html", alternatives=1)
    assert answer["alternatives"] == [] and "warnings" not in answer
    first, code, last = lxml.html.fragments_fromstring(answer["translatedText"])
    assert (first.get("class"), code.text, last[0].get("href")) == ("a", DOG, "?a&b")
    assert "Wagen" in first.text and "Mediziner" in last.text_content()
    icu = "<p>{n, plural, one {a dog} other {dogs}}</p>"
    answer = translate(server, icu, format="html")
    assert answer["translatedText"] == icu and "ICU" in answer["warnings"][0]


def test_terms_bans_and_prefixes(server):
    source = "🐕 The dog sees a dog."
    term = {"source": "dog", "span": [17, 20], "target": "Köter"}
    answer = translate(server, source, constraints=[term], details=True)
    [result] = answer["details"]["constraints"]
    assert result["source_span"] == [17, 20]
    assert answer["translatedText"][slice(*result["target_span"])] == "Köter"
    first, second = text(server, [DOG, DOG], avoid=[["Hund"], []], prefix=["", "Unser Hu"])
    assert "Hund" not in first.split() and second.startswith("Unser Hu")


def test_a_requests_glossary_adds_to_the_servers_for_that_request_alone(server):
    translation = text(server, CAR, glossary={"car": "Fahrzeug"})
    assert "Fahrzeug" in translation and "defekt" in translation and "Wagen" not in translation
    assert "Wagen" in text(server, CAR)


def test_an_entrys_grammar_goes_to_the_client_and_back(server):
    entries = call(server, "/glossary", b"en,de\ntoken,Token (n)\n")[1]["entries"]
    assert entries[0]["grammar"] == {"Token": "neuter"}
    assert text(server, "The token is old.", glossary=entries).startswith("Das Token")


def test_a_wrapped_sentence_is_one_sentence(server):
    wrapped = "When the children are sleeping, we do not\nopen the door."
    _, answer = call(server, "/sentences", {"q": f"{wrapped}\nGood night."})
    assert [sentence["text"] for sentence in answer] == [wrapped, "Good night."]


def test_an_uploaded_glossary_comes_back_as_entries(server):
    content = "English;German;Status\ndog;Köter;\ndog;Hund;deprecated\ncat;;\n".encode("utf-16")
    _, answer = call(server, "/glossary?name=a.csv", content)
    assert answer["entries"] == [{"source": "dog", "target": ["Köter"], "avoid": ["Hund"]}]
    assert "line 4" in answer["notes"][-1]
    assert "Köter" in text(server, DOG, glossary=answer["entries"])
    # The name is no path on the server.
    status, answer = call(server, f"/glossary?{urlencode({'name': GLOSSARY})}", b"")
    assert status == 400 and "no entries" in answer["error"]


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"q": None}, 400, "q is missing"),
        ({"q": [DOG, 7]}, 400, "list of strings"),
        ({"q": "\ud800"}, 400, "UTF-8"),
        ({"source": "de", "target": "en"}, 400, "does en to de"),
        ({"target": "lb"}, 400, "'lb' is not supported"),
        ({"target": "gsw"}, 400, "'gsw' is not supported"),
        ({"format": "pdf"}, 400, "text or html"),
        ({"alternatives": "many"}, 400, "whole number"),
        ({"constraint": ["Köter"]}, 400, "did you mean 'constraints'"),
        ({"constraints": ["Hund"], "avoid": ["Hund"]}, 400, "to be avoided"),
        ({"constraints": [{"source": "dog", "target": "Hund", "span": 4}]}, 400, "span"),
        ({"q": [DOG, DOG], "constraints": [["Köter"]]}, 400, "each text"),
        ({"q": [DOG, DOG], "constraints": [[], [{"source": "cat", "target": "x"}]]}, 400, "text 2"),
        ({"format": "html", "prefix": "Der"}, 400, "with HTML"),
        ({"glossary": str(GLOSSARY)}, 400, "a glossary is"),
        ({"glossary": {"dog": ""}}, 400, "no translation"),
        ({"glossary": dict.fromkeys(map(str, range(20_001)), "x")}, 413, "--glossary"),
        ({"q": ["dog " * 20_000] * 2}, 413, "160,000 characters"),
        ({"q": ["dog"] * 1001}, 413, "1,001 texts"),
    ],
)
def test_bad_fields_are_refused_with_their_cause(server, fields, status, cause):
    assert cause in translate(server, **{"q": DOG, **fields}, status=status)["error"]


_NAMES = "q source target format alternatives api_key constraints avoid prefix glossary details"
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "dog", "\n"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["source", "target", "span", "avoid"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=120)
@given(st.sampled_from(_NAMES.split()), _VALUES)
def test_no_value_is_an_internal_error(server, name, value):
    assert call(server, "/translate", {"q": "dog", **EN_DE, name: value})[0] in (200, 400)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (b'{"q": ', "application/json"),
        (b"[]", "application/json"),
        (b"[" * 100_000, "application/json"),
        (b"q=caf%E9&source=en&target=de", FORM["Content-Type"]),
        (b"no form", "multipart/form-data; boundary=x"),
    ],
    ids=range(5),
)
def test_broken_bodies_are_refused(server, body, kind):
    assert call(server, "/translate", body, {"Content-Type": kind})[0] == 400


def test_a_large_body_is_refused_before_it_is_sent(server):
    assert call(server, "/translate", b"", {"Content-Length": 5 << 20})[0] == 413
    assert call(server, "/translate", iter([b" " * (4 << 20), b" "]))[0] == 413  # In chunks.


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "mt.example"}, 200),
        ({"Origin": "https://mt.example"}, 200),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(server, headers, status):
    assert call(server, "/translate", {"q": "", **EN_DE}, headers)[0] == status


def test_only_an_allowed_origin_gets_cors(server):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "a"}
    for method, path, more, expected in [
        ("OPTIONS", "/translate", asking, 200),
        ("POST", "/translate", {}, 400),
        ("GET", "/languages", {}, 200),
    ]:
        origin = "https://mt.example:8443"
        status, headers = headers_of(server, method, path, {"Origin": origin, **more})
        assert (status, headers["Access-Control-Allow-Origin"]) == (expected, origin)
        for origin in ("https://other.example", "https://mt.example.other", "https://mt-example"):
            status, headers = headers_of(server, method, path, {"Origin": origin, **more})
            assert status >= 400 and "Access-Control-Allow-Origin" not in headers


def test_several_directions(tmp_path):
    from tests.public_models import t5

    terms = tmp_path / "terms.csv"
    terms.write_text("en,de,fr\ndog,Köter,clébard\n", encoding="utf-8")
    flan = t5(tmp_path, flan=True).name
    models = ["--model", "bundled", "--model", flan, "-s", "en", "-t", "fr"]
    models += ["--model", flan, "-s", "fr", "-t", "de"]
    flags = ["--glossary", str(terms), "--glossary", str(GLOSSARY), "--beam", "2"]
    with running_server(*models, *flags) as server:
        listed = {each["code"]: each["targets"] for each in call(server, "/languages")[1]}
        assert listed == {"en": ["de", "fr"], "de": [], "fr": ["de"]}
        assert "Köter" in text(server, "dog", target="de-AT")
        assert "clébard" in text(server, "dog", target="fr").lower()
        [sentence] = call(server, "/sentences", {"q": "car, dog", "target": "fr"})[1]
        assert [entry["target"] for entry in sentence["glossary"]] == [["clébard"]]
        answer = translate(server, "une voiture", source="auto")
        assert answer["detectedLanguage"]["language"] == "fr"
        error = translate(server, DOG, 400, source="de", target="en")["error"]
        assert error.endswith("does en to de, en to fr, fr to de")
    terms.write_text("dog,Hund\n", encoding="utf-8")
    serve = ("leca", "serve", "--port", 0)
    assert "name its languages" in refusal(*serve, *models, "--glossary", terms)
    assert "two models" in refusal(*serve, "--model", "bundled", "--model", "bundled")


def test_concurrent_clients_get_their_own_answers_and_errors(server, plain):
    sources = [f"I have {n} {noun}." for n in range(2, 10) for noun in ("cars", "dogs", "books")]
    bad = {"q": DOG, **EN_DE, "constraints": [{"source": "cat", "target": "Katze"}]}
    bodies = [body for source in sources for body in ({"q": source, **EN_DE}, bad)]
    with ThreadPoolExecutor(16) as clients:
        answers = list(clients.map(lambda body: call(server, "/translate", body), bodies))
    assert answers[::2] == [(200, {"translatedText": each}) for each in plain(*sources)]
    assert {status for status, _ in answers[1::2]} == {400}


def test_only_a_short_request_is_worked_on_in_the_event_loop(bundled, monkeypatch):
    sources, threads = [f"I have {n} dogs. They sleep." for n in range(2, 40)], set()
    expected, steps = [each.text for each in bundled.translate(sources)], bundled._steps

    def watched(*arguments):
        threads.add(threading.current_thread())
        result = yield from steps(*arguments)
        threads.add(threading.current_thread())
        return result

    monkeypatch.setattr(bundled, "_steps", watched)
    settings = Settings("hard", SearchOptions(), GlossaryOptions(), 10_000, 4, (), None)
    service = Service(Directions([Direction(bundled, None)]), settings)
    for count in (2, len(sources)):
        threads.clear()
        answer = asyncio.run(service.translate({"q": sources[:count], **EN_DE}))
        assert answer["translatedText"] == expected[:count]
        assert {thread is threading.current_thread() for thread in threads} == {count == 2}


def test_it_listens_elsewhere_only_with_a_key_and_names_a_taken_port(server):
    assert "LECA_API_KEY" in refusal("leca", "serve", "--host", "0.0.0.0", "--port", 0)
    assert "in use" in refusal("leca", "serve", "--port", server.port)


@contextmanager
def under_way(server, fields):
    """A request that the server has begun to read. Yields a function that completes it."""
    body = json.dumps(fields).encode()
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        headers = {"Content-Length": len(body), "Expect": "100-continue"}
        connection.request("POST", "/translate", headers=headers)
        assert b" 100 " in connection.sock.recv(100)
        yield lambda: connection.send(body) or json.load(connection.getresponse())


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def test_a_key_stalled_requests_and_sigterm(tmp_path):
    env = {**os.environ, "LECA_API_KEY": "sésame", "TMPDIR": str(tmp_path)}
    with running_server("--model", "bundled", "--queue-limit", "1", env=env) as server:
        assert "needed" in translate(server, DOG, 403)["error"]
        assert "wrong" in translate(server, DOG, 403, api_key="open")["error"]
        for path in ("/glossary", "/sentences", "/detect"):
            assert call(server, path, {"q": DOG})[0] == 403
        fields = {"q": DOG, **EN_DE, "api_key": "sésame"}
        status, expected = call(server, f"/translate?{urlencode(fields)}", b"")
        assert status == 200
        with under_way(server, fields) as first, under_way(server, fields) as second:
            assert call(server, "/translate", fields)[0] == 200
            assert call(server, "/health") == (200, {"status": "ok"})
            server.process.send_signal(signal.SIGTERM)
            deadline = time.monotonic() + 30
            while is_listening(server):
                assert time.monotonic() < deadline
                time.sleep(0.05)
            assert first() == second() == expected
        assert server.process.wait(30) == 0
        assert server.process.stdout.read() == ""
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_full_queue_and_too_many_large_bodies_are_refused(monkeypatch):
    monkeypatch.setattr("leca.server.guard._MOST_BYTES_HELD", 150_000)

    async def scenario():
        arrived, gate = asyncio.Semaphore(0), asyncio.Event()

        async def wait(_):
            arrived.release()
            await gate.wait()

        async def post(size):
            messages, sent = asyncio.Queue(), asyncio.Queue()
            messages.put_nowait({"type": "http.request", "body": b"q=" + b"a" * size})
            scope = {"type": "http", "method": "POST", "path": "/translate", "query_string": b""}
            await app(scope | {"headers": [(b"host", b"localhost")]}, messages.get, sent.put)
            return (await sent.get())["status"]

        limits = Mock(hosts=(), api_key=None, queue_limit=2)
        app = make_app(Mock(translate=wait), limits)
        statuses, waiting = [], []
        for size in (100_000, 10):
            waiting.append(asyncio.create_task(post(size)))
            await arrived.acquire()
            statuses.append(await post(size))
        gate.set()
        return [*statuses, *await asyncio.gather(*waiting), await post(100_000)]

    assert asyncio.run(asyncio.wait_for(scenario(), 20)) == [429, 429, 200, 200, 200]


def test_an_internal_error_is_logged_without_the_text(capsys):
    async def app(*_):
        raise KeyError(DOG)

    async def send(message):
        sent.append(message)

    sent, scope = [], {"type": "http", "method": "POST", "headers": [(b"host", b"localhost")]}
    asyncio.run(Guard(app, ())(scope, None, send))
    log = capsys.readouterr().err
    assert sent[0]["status"] == 500 and "KeyError" in log and "dog" not in log + str(sent)
