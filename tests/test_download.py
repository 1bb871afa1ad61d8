"""The download script, against a server on this machine that plays every publisher."""

import gzip
import hashlib
import io
import json
import struct
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from sacrebleu.dataset import DATASETS

from experiments.download import software
from experiments.download.__main__ import main
from tests.toy import lines_of


class Publishers(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = next((c for end, c in self.server.files.items() if self.path.endswith(end)), None)
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:-5] if self.path.endswith(self.server.cut) else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("LECA_DATA", str(tmp_path / "my data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publishers) as server:
        server.files, server.asked, server.cut, server.data = {}, [], (), tmp_path / "my data"
        server.get = lambda name: main([name, "--mirror", f"http://127.0.0.1:{server.server_port}"])
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def tarball(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    return content.getvalue()


def serve_test_set(server, monkeypatch, name, pair):
    dataset = DATASETS[name]
    segments = (f'<seg id="1">one {side}</seg>\n<seg id="2">two {side}</seg>\n' for side in "sr")
    head = '<doc docid="d" genre="news" origlang="en">\n'
    members = zip(dataset.langpairs[pair], segments, strict=True)
    content = tarball({path: (head + text).encode() for path, text in members})
    server.files[dataset.data[0].partition("://")[2]] = content
    monkeypatch.setattr(dataset, "md5", [hashlib.md5(content).hexdigest()])


CAPTIONS = gzip.compress(b"one\r\nt\rwo\n")


def test_a_corpus_is_fetched_once(server):
    server.files[".gz"] = CAPTIONS
    assert server.get("multi30k") == server.get("multi30k") == 0
    assert len(server.asked) == 9
    assert (server.data / "multi30k/valid.fr").read_bytes() == b"one\nt\rwo\n"
    assert [path.name for path in server.data.iterdir()] == ["multi30k"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CAPTIONS, "val.de.gz: the download was cut off"),
        (CAPTIONS[:-9], "val.de.gz is damaged"),
        (b"<html>Sign in</html>", "val.de.gz is damaged"),
        (None, "val.de.gz: Not Found"),
        (gzip.compress(b"one\n"), "valid.de has 1 lines, and valid.en has 2"),
    ],
    ids=["cut", "short", "foreign", "absent", "unequal"],
)
def test_a_bad_download_leaves_no_corpus_and_can_be_repeated(server, capsys, content, cause):
    server.files = {"val.de.gz": content, ".gz": CAPTIONS}
    server.cut = ("val.de.gz",) if content == CAPTIONS else ()
    assert server.get("multi30k") == 2
    assert cause in capsys.readouterr().err
    assert not (server.data / "multi30k").exists()
    server.files, server.cut = {".gz": CAPTIONS}, ()
    assert server.get("multi30k") == 0


def test_tatoeba_is_split_without_overlap(server):
    rows = [f"{case} {i}\t句{i % 3500}\tcredit\n" for i in range(3600) for case in ("Say", "say")]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("cmn.txt", "".join(rows))
    server.files["cmn-eng.zip"] = content.getvalue()
    assert server.get("tatoeba-en-zh") == 0
    for language in ("en", "zh"):
        train, valid, test = (
            [line.lower() for line in lines_of(server.data / f"tatoeba-en-zh/{split}.{language}")]
            for split in ("train", "valid", "test")
        )
        assert len(valid) == len(test) == 1000 < len(train)
        assert set(train).isdisjoint(valid + test)


def test_news_terms_pick_their_sentences(server, monkeypatch, capsys):
    server.files["terminology.tsv"] = "0\t2\tside\tSeite\tsolution\tLösung\n".encode()
    serve_test_set(server, monkeypatch, "wmt17", "en-de")
    server.cut = ("test.tgz",)
    assert server.get("news-terms") == 2
    assert "test.tgz" in capsys.readouterr().err
    server.cut = ()
    assert server.get("news-terms") == 0
    folder = server.data / "news-terms"
    assert lines_of(folder / "iate.de") == ["two r"]
    assert lines_of(folder / "iate.constraints.de") == ["Seite\tLösung"]
    assert json.loads(lines_of(folder / "iate.terms.jsonl")[0])["terms"][1]["en"] == "solution"


def test_news_trains_on_no_year_that_it_is_tested_on(server, monkeypatch):
    for year in ("08", "09", "10", "11", "12", "13", "14/full"):
        serve_test_set(server, monkeypatch, f"wmt{year}", "en-fr")
    assert server.get("wmt-news-en-fr") == 0
    train, test = (lines_of(server.data / f"wmt-news-en-fr/{s}.fr") for s in ("train", "test"))
    assert len(train) == 5 * len(test) > 0


def test_wmt_parts_are_joined_line_for_line(server, monkeypatch):
    for name in ("wmt13", "wmt14/full", "wmt15"):
        serve_test_set(server, monkeypatch, name, "en-fr")
    parts = {
        "europarl-v7.tgz": "training/europarl-v7.fr-en.{}",
        "commoncrawl.tgz": "commoncrawl.fr-en.{}",
        "nc-v9.tgz": "training/news-commentary-v9.fr-en.{}",
        "un.tgz": "un/undoc.2000.fr-en.{}",
        "giga-fren.tar": "giga-fren.release2.fixed.{}.gz",
    }
    for index, (archive, member) in enumerate(parts.items()):
        wrap = gzip.compress if member.endswith(".gz") else bytes
        texts = {member.format(c): wrap(f"{c}{index}".encode() + b"\xff") for c in ("en", "fr")}
        server.files[archive] = tarball(texts)
    assert server.get("wmt14-en-fr") == 0
    assert lines_of(server.data / "wmt14-en-fr/train.fr") == [f"fr{i}\ufffd" for i in range(5)]
    assert lines_of(server.data / "wmt14-en-fr/newstest2014.en") == ["one s", "two s"]


def test_sap_terms_leave_out_wmt25s_sentences_and_those_without_a_term(server):
    server.files = {
        "ende.jsonl": b'{"en": "Taken entry"}\n',
        ".src": b"Taken entry\nTwo Entries\nAll Orders\nOne order\n",
        ".pe": b"a\nb\nc\nd\n",
        ".terms": b"[('entry', 'x', 'y')]\n" * 2 + b"[('order', 'Ordre', 'Auftrag')]\n" * 2,
    }
    assert server.get("sap-terms") == server.get("wmt25-terms") == 0
    german, *french = (
        [json.loads(line) for line in lines_of(server.data / f"sap-terms/{name}.jsonl")]
        for name in ("valid.de", "valid.fr", "test.fr")
    )
    assert {row["de"]: row["proper"] for row in german} == {
        "c": {"Orders": "Auftrag"},
        "d": {"order": "Auftrag"},
    }
    assert sorted(row["fr"] for (row,) in french) == ["c", "d"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("~Open %PRODUCTNAME", "Open LibreOffice"),
        ("Pre_ferences", "Preferences"),
        ("Copy $1 to %2", "Copy {1} to {2}"),
        ("%1$S  has <b>%S</b>", "%1$s has %s"),
        ("$(ARG1) and $name$", "{ARG1} and {name}"),
    ],
)
def test_each_programs_placeholders_become_ordinary_ones(text, expected):
    assert software.ordinary(text) == expected


def test_only_prose_with_its_placeholders_is_a_translation():
    assert software.is_translation(("Delete {1}?", "{1} löschen?"))
    for pair in [
        ("Delete {1}?", "Löschen?"),
        ("OK", "OK"),
        ("a=b; c", "a=b; d"),
        ("12 pt", "14 pt"),
    ]:
        assert not software.is_translation(pair)


def test_fluent_and_pak_files_give_their_texts():
    source = (
        "tabs =\n    .title = { $n ->\n [one] One tab\n *[other] { $n } tabs\n } in { -brand-name }"
    )
    texts = dict(software.fluent_messages(source, "Fox"))
    assert [texts[f"tabs.title.{n}"] for n in ("one", "other")] == [
        "One tab in Fox",
        "{n} tabs in Fox",
    ]
    pak = struct.pack("<IIHH" + "HI" * 3 + "HH", 5, 1, 2, 1, 7, 34, 9, 36, 0, 40, 11, 0)
    assert software.pak_strings(pak + "JaTür".encode()) == {"7": "Ja", "9": "Tür", "11": "Ja"}
