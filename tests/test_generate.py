"""Decoding through `fairseq-generate` and `fairseq-interactive`."""

import pytest

from leca.terms.presence import locate
from leca.terms.term import Term
from tests.commands import STOCK, decoding, generate, interactive, refusal, run, train
from tests.conftest import STOCK_TINY, preprocess
from tests.toy import lines_of, write_lines


def assert_same_output(ours, stock):
    assert ours.field("H") == stock.field("H") != []
    for mine, theirs in zip(ours.rows("H"), stock.rows("H"), strict=True):
        assert float(mine[0]) == pytest.approx(float(theirs[0]), abs=1e-3)
    for mine, theirs in zip(ours.field("P"), stock.field("P"), strict=True):
        assert list(map(float, mine.split())) == pytest.approx(
            list(map(float, theirs.split())), abs=2e-3
        )


def all_present(outputs, term_lines):
    pairs = zip(outputs, term_lines, strict=True)
    return all(
        all(locate([Term(t) for t in line.split("\t") if t], text, "de")) for text, line in pairs
    )


@pytest.mark.parametrize(
    "flags",
    [
        ["--beam", 1],
        ["--beam", 6, "--nbest", 6, "--lenpen", 0.4],
        ["--unnormalized", "--min-len", 9, "--unkpen", -7, "--nbest", 2],
        ["--max-len-a", 0.5, "--max-len-b", 1, "--batch-size", 1, "--temperature", 2],
        ["--prefix-size", 2, "--print-alignment"],
    ],
)
def test_our_search_gives_fairseqs_output_for_fairseqs_model(stock_data, stock_checkpoint, flags):
    flags = [*flags, "--required-batch-size-multiple", 1]  # Or fairseq may drop its last batch.
    ours = generate(stock_data, stock_checkpoint, *flags)
    stock = generate(stock_data, stock_checkpoint, *flags, plugin=STOCK)
    assert_same_output(ours, stock)
    assert ours.field("A") == stock.field("A")


def test_our_search_gives_fairseqs_output_for_a_pointer_ensemble(
    corpus, data, checkpoint, tmp_path
):
    train(data, tmp_path, "--arch", "leca_no_pointer_tiny", "--sampler", "paper", updates=10)
    flags = ("--constraints-file", corpus / "test.terms", "--nbest", 2)
    results = []
    for path in (checkpoint, f"{checkpoint}:{tmp_path / 'checkpoint_last.pt'}"):
        results.append(generate(data, path, *flags))
        assert_same_output(results[-1], generate(data, path, *flags, "--stock-generator"))
    assert results[0].field("P") != results[1].field("P")


def test_flags_that_we_lack_go_to_fairseq_or_are_refused(corpus, data, checkpoint):
    sampling = ("--sampling", "--beam", 1, "--temperature", 3)
    assert (
        len({tuple(generate(data, checkpoint, *sampling, "--seed", n).field("H")) for n in (1, 2)})
        == 2
    )
    scored = generate(
        data, checkpoint, "--score-reference", "--constraints-file", corpus / "test.terms"
    )
    assert scored.field("H") == lines_of(corpus / "test.de")
    message = refusal(*decoding("generate", data, checkpoint, *sampling, "--enforce", "hard"))
    assert "--sampling needs fairseq's own search" in message


def test_ngram_blocking_reaches_our_search(stock_data, stock_checkpoint):
    done = generate(stock_data, stock_checkpoint, "--min-len", 12, "--no-repeat-ngram-size", 1)
    assert all(len(set(text.split())) == len(text.split()) for text in done.field("H"))
    # fairseq prints no <s>, so we count the scores. The end token has one too.
    assert min(len(scores.split()) for scores in done.field("P")) >= 12 + 1


@pytest.mark.parametrize("enforce", [[], ["--enforce", "hard"]])
def test_a_stock_checkpoint_gets_its_terms(
    corpus, stock_corpus, stock_data, stock_checkpoint, enforce
):
    flags = ("--constraints-file", corpus / "test.terms", "--remove-bpe", *enforce)
    outputs = generate(stock_data, stock_checkpoint, *flags).field("D")
    assert all_present(outputs, lines_of(corpus / "test.terms"))
    references = [text.replace("@@ ", "") for text in lines_of(stock_corpus / "test.de")]
    assert sum(a == b for a, b in zip(outputs, references, strict=True)) >= 34


def test_grid_search_takes_separate_dictionaries(corpus, stock_corpus, tmp_path):
    data = preprocess(stock_corpus, tmp_path / "data")
    train(data, tmp_path, *STOCK_TINY, plugin=(), updates=10)
    flags = ("--constraints-file", corpus / "test.terms", "--remove-bpe", "--max-len-b", 5)
    outputs = generate(data, tmp_path / "checkpoint_last.pt", *flags).field("D")
    assert all_present(outputs, lines_of(corpus / "test.terms"))


@pytest.mark.parametrize("flags", [["--enforce", "soft"], ["--stock-generator"]])
def test_constraints_are_never_silently_ignored(corpus, stock_data, stock_checkpoint, flags):
    command = decoding(
        "generate", stock_data, stock_checkpoint, "--constraints-file", corpus / "test.terms"
    )
    assert "read constraints" in refusal(*command, *flags)


@pytest.mark.parametrize("enforce", ["hard", "grid"])
def test_enforced_terms_are_in_every_printed_hypothesis(data, checkpoint, tmp_path, enforce):
    terms = ["Zebra\tC++", "", "<sep>", "Hund\t\tHund"] * 10
    flags = ("--constraints-file", write_lines(tmp_path / "terms", terms), "--nbest", 2)
    done = generate(data, checkpoint, *flags, "--enforce", enforce, "--remove-bpe", "sentencepiece")
    assert all_present(done.field("D"), [line for line in terms for _ in range(2)])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Hund"] * 39, "terms:40: has 39 lines for 40 sentences"),
        (["", "\t".join(["a"] * 51), *[""] * 38], "terms:2: 51 constraints"),
        (["", "", "x " * 1000, *[""] * 37], "terms:3: the sentence and its terms have"),
    ],
)
def test_a_bad_constraints_file_is_refused(data, checkpoint, tmp_path, lines, message):
    path = write_lines(tmp_path / "terms", lines)
    assert message in refusal(*decoding("generate", data, checkpoint, "--constraints-file", path))


def test_fairseqs_constraints_flag_points_to_ours(data, checkpoint):
    assert "--constraints-file" in refusal(*decoding("generate", data, checkpoint, "--constraints"))


@pytest.mark.parametrize("flags", [[], ["--constraints"], ["--stock-generator"]])
def test_interactive_takes_raw_text_with_tabs(data, checkpoint, flags):
    lines = ["The dog sees the old car.\tPKW\tRüde", "The child needs the boat.\tKahn\t\tBalg"]
    done = interactive(data, checkpoint, lines, "--buffer-size", 2, "--batch-size", 2, *flags)
    assert done.field("D") == ["Das Rüde sieht das alte PKW.", "Das Balg braucht das Kahn."]


def test_interactive_keeps_empty_lines_and_names_a_bad_one(data, checkpoint):
    assert interactive(data, checkpoint, ["", "The dog."]).field("D")[0] == ""
    stdin = "The dog.\nThe dog." + "\ta" * 51 + "\n"
    assert "<input>:2: 51 constraints" in refusal(
        *decoding("interactive", data, checkpoint), stdin=stdin
    )


def test_interactive_grid_on_a_stock_checkpoint(stock_data, stock_checkpoint):
    done = interactive(
        stock_data, stock_checkpoint, ["The doctor sees the house .\tGebäude\tMediziner"]
    )
    assert done.field("H") == ["Das Medi@@ zin@@ er sieht das Ge@@ bäude ."]
    stdin = "The dog .\tZebra\n"
    assert "cannot spell" in refusal(
        *decoding("interactive", stock_data, stock_checkpoint), stdin=stdin
    )


def test_terms_survive_moses_in_fairseqs_commands(corpus, tmp_path):
    splits = ("--train", corpus / "train", "--valid", corpus / "valid")
    run(
        "leca",
        "prepare",
        "-s",
        "en",
        "-t",
        "de",
        *splits,
        "--tokenizer",
        "moses",
        "-o",
        tmp_path / "data",
    )
    train(tmp_path / "data", tmp_path, "--arch", "plain_transformer_tiny", updates=5)
    done = interactive(
        tmp_path / "data",
        tmp_path / "checkpoint_last.pt",
        ["The dog.\tC++\t50 %"],
        "--max-len-b",
        2,
    )
    assert all_present(done.field("D"), ["C++\t50 %"])


def test_no_line_is_lost_from_an_odd_last_batch(data, checkpoint):
    assert len(generate(data, checkpoint, "--gen-subset", "valid").field("D")) == 20
