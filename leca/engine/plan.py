"""How a sentence is to be searched. A repair makes a new plan, and never changes one."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from leca.engine.demands import Demands
from leca.engine.faults import Fault
from leca.engine.jobs import Packer
from leca.engine.masking import Masking
from leca.search.options import SearchOptions
from leca.terms.term import Term


@dataclass(frozen=True)
class Settings:
    """What all the sentences of a call share."""

    packer: Packer
    enforce: str
    options: SearchOptions
    #: Whether to check nothing but the terms, and leave the text as the model wrote it.
    bare: bool

    @property
    def languages(self) -> tuple[str, str]:
        pipeline = self.packer.pipeline
        return pipeline.source.language, pipeline.target.language

    @property
    def drafts_first(self) -> bool:
        """Whether a translation made without the tied terms stands, if it has them anyway."""
        return self.enforce == "hard" and not self.bare

    @property
    def mends(self) -> bool:
        """Whether the model writes most terms by itself, and the search only mends its faults."""
        return self.drafts_first and self.packer.reads_constraints


@dataclass(frozen=True)
class Plan:
    """Terms go by their index: the sentence's own, then any forced stand-ins, then `helpers`."""

    masking: Masking = field(default_factory=Masking)
    #: The terms that the model does not see until it has missed them.
    waiting: frozenset[int] = frozenset()
    #: The terms that it never sees. Only the grid asks for them.
    hidden: frozenset[int] = frozenset()
    #: The tied terms that it sees in the place of their source words, rather than beside them.
    replaced: frozenset[int] = frozenset()
    #: The spelling that it sees of a term, if that is not the first.
    spellings: Mapping[int, str] = field(default_factory=dict)
    #: Terms that a repair has added, such as the translation of a dropped word.
    helpers: tuple[Term, ...] = ()
    #: The faults that any translation by this plan has, such as a word that had to be forced.
    doubts: tuple[Fault, ...] = ()
    #: What the grid must and must not say. Without these, the search is a plain beam.
    demands: Demands | None = None
    #: Whether no three symbols in a row may come twice, which ends a loop.
    bans_repeats: bool = False
    #: The last translation from before the grid, which tells the grid's new words from old ones.
    unforced: str = ""
    unforced_log_prob: float = 0.0

    @classmethod
    def first(cls, terms: Sequence[Term], settings: Settings) -> Plan:
        """The model copies what it is shown, so a draft first lets it choose for itself."""
        if not terms and settings.enforce != "grid":
            return _WITHOUT_TERMS
        waiting = frozenset(
            index
            for index, term in enumerate(terms)
            if (settings.drafts_first and term.span)
            or (settings.packer.reads_constraints and len(term.spellings) > 1)
        )
        return cls(waiting=waiting) if waiting else cls().showing((), terms, settings)

    def showing(self, indices: Collection[int], terms: Sequence[Term], settings: Settings) -> Plan:
        """The plan in which the model sees these terms too."""
        # A model without ties cannot see a term beside its source words.
        in_place = settings.drafts_first and not settings.packer.ties
        replaced = self.replaced | {index for index in indices if in_place and terms[index].span}
        plan = replace(self, waiting=self.waiting.difference(indices), replaced=replaced)
        return plan.forcing(range(len(terms))) if settings.enforce == "grid" else plan

    def forcing(self, indices: Collection[int]) -> Plan:
        """The plan in which a grid forces these terms too."""
        demands = self.demands or Demands()
        return replace(self, demands=replace(demands, forced=demands.forced.union(indices)))


_WITHOUT_TERMS = Plan()
