"""Print a glossary's entries as they were read: source, a tab, and target.

It reads TSV, CSV, `source = target` lists, XLSX, TBX and TMX.
"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_output, load_glossary, opened
from leca.terms.glossary import GlossaryOptions


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("glossary", type=Path, metavar="FILE")
    add("-s", "--source-lang", required=True, metavar="LANG")
    add("-t", "--target-lang", required=True, metavar="LANG")
    add("--json", action="store_true", help="an object for each source, with all that was read")
    add_output(parser)
    GlossaryOptions.add_flags(parser)


def run(args: Namespace) -> None:
    glossary = load_glossary([args.glossary], args)
    with opened(args.output) as output:
        for entry in glossary.entries:
            if args.json:
                fields = {"source": entry.source, "targets": entry.targets, "avoid": entry.avoid}
                labels = {"grammar": dict(entry.grammar)} if entry.grammar else {}
                print(json.dumps(fields | labels, ensure_ascii=False), file=output)
            else:
                output.writelines(f"{entry.source}\t{target}\n" for target in entry.targets)
