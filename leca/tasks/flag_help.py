"""LeCA's part of ``--help``. fairseq prints its own before it asks a plugin for flags."""

from __future__ import annotations

import sys
from argparse import SUPPRESS, ArgumentParser

from fairseq.dataclass.utils import gen_parser_from_dataclass

from leca.nn.model import LecaTransformer
from leca.tasks.case_criterion import CaseCrossEntropyConfig
from leca.tasks.reporting import fairseq_command
from leca.tasks.translation import LecaTranslationTask


def print_if_asked() -> None:
    command = fairseq_command()
    if not command or {"-h", "--help"}.isdisjoint(sys.argv):
        return
    parser = ArgumentParser(usage=SUPPRESS, add_help=False)
    group = parser.add_argument_group
    LecaTranslationTask.add_args(group("--task leca_translation"))
    if command == "fairseq-train":
        LecaTransformer.add_switches(group("LeCA's architectures, beside the Transformer's flags"))
        criteria = group("--criterion leca_cross_entropy and, with scaling, case_cross_entropy")
        gen_parser_from_dataclass(criteria, CaseCrossEntropyConfig())
    print(parser.format_help())
