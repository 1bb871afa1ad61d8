"""Draw test constraints from references, as the LeCA paper does.

dictionary: the entries of --dictionary with their source in --src and their target in --ref.
reference: 0 to 4 words of each reference, with neighbours joined into phrases.
interactive: the same, from the words that the model's own translation (--hyp) lacks.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_output, add_target_language, at_least, load_glossary, opened
from leca.errors import LecaError
from leca.terms.glossary import GlossaryOptions
from leca.terms.term import MAX_TERMS
from leca.text.files import read_lines, read_parallel
from leca.text.words import is_chinese, looks_chinese


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=["dictionary", "reference", "interactive"])
    add("--ref", type=Path, required=True, metavar="FILE")
    add("--src", type=Path, metavar="FILE", help="the sources, for the dictionary set")
    add("--dictionary", "--glossary", type=Path, metavar="FILE", help="any glossary file")
    add("-s", "--source-lang", metavar="LANG", help="in the dictionary")
    add("--hyp", type=Path, metavar="FILE", help="translations made without constraints")
    add("--train", type=Path, metavar="FILE", help="target text to count words in (default: --ref)")
    add(
        "--frequent-words",
        type=at_least(0),
        default=100,
        metavar="N",
        help="never drawn (default: 100)",
    )
    add("--words", type=int, choices=range(1, 5), help="draw this many for every sentence")
    add_target_language(parser)
    add("--seed", type=at_least(0), default=1, metavar="N")
    add_output(parser)
    GlossaryOptions.add_flags(parser)


def run(args: Namespace) -> None:
    if (args.kind == "interactive") != (args.hyp is not None):
        raise LecaError("--hyp goes with the interactive set, and that set needs it")
    if {bool(args.src), bool(args.dictionary)} != {args.kind == "dictionary"}:
        raise LecaError("--src and --dictionary go with the dictionary set, and it needs both")
    if args.words and args.dictionary:
        raise LecaError("--words does not go with the dictionary set; see --most-terms")
    constraints = _from_dictionary(args) if args.dictionary else _drawn(args)
    with opened(args.output) as output:
        for phrases in constraints:
            print("\t".join(phrases), file=output)


def _from_dictionary(args: Namespace) -> list[list[str]]:
    from leca.evaluation.constraint_sets import WordSplitter, dictionary_constraints

    entries = load_glossary([args.dictionary], args).entries
    source, target = (WordSplitter(is_chinese(c)) for c in (args.source_lang, args.target_lang))
    found = dictionary_constraints(
        ((row[0], row[1]) for row in read_parallel(args.src, args.ref)),
        ((entry.source, phrase) for entry in entries for phrase in entry.targets),
        (source, target),
        args.seed,
        args.most_terms or MAX_TERMS,
    )
    return [[phrase for _, phrase in entries] for entries in found]


def _drawn(args: Namespace) -> list[list[str]]:
    from leca.evaluation.constraint_sets import WordSplitter, draw_constraints

    rows = list(read_parallel(args.ref, *filter(None, [args.hyp])))
    references = [row[0] for row in rows]
    drafts = [row[1] for row in rows] if args.hyp else None
    splitter = WordSplitter(
        is_chinese(args.target_lang) if args.target_lang else looks_chinese(references)
    )
    counted = read_lines(args.train) if args.train else references
    frequent = splitter.most_frequent(counted, args.frequent_words)
    return draw_constraints(references, splitter, frequent, args.seed, drafts, args.words)
