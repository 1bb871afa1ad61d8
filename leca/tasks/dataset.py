"""fairseq's language pair data set, with constraints appended to each source."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.data import LanguagePairDataset

from leca.data.samplers import Draw, Sampler
from leca.text.packed import pack


class _Repacked(LanguagePairDataset):
    """Shares the data and settings of `pairs`, and changes what an item is."""

    def __init__(self, pairs: LanguagePairDataset, sep: int) -> None:
        self.__dict__.update(pairs.__dict__)
        self._pairs, self._sep = pairs, sep

    def _set_sizes(self, source: Any, target: Any) -> None:
        self.src_sizes, self.tgt_sizes = source, target
        self.sizes = source if target is None else np.stack([source, target], axis=1)


class GivenTerms(NamedTuple):
    """A sentence with a user's terms."""

    #: The packed source.
    source: list[int]
    #: The number under which `ConstraintInput` keeps its job.
    job: int


class GivenConstraintsDataset(_Repacked):
    """A job's number goes under ``constraints``, which fairseq's commands hand to a generator."""

    def __init__(self, pairs: LanguagePairDataset, sep: int, given: Sequence[GivenTerms]) -> None:
        super().__init__(pairs, sep)
        self._given = given
        self._set_sizes(np.array([len(terms.source) for terms in given], np.int64), pairs.tgt_sizes)

    def __getitem__(self, index: int) -> dict[str, Any]:
        source, job = self._given[index]
        item = self._pairs[index]
        return {**item, "source": torch.tensor(source), "constraints": torch.tensor([job])}


class SampledConstraintsDataset(_Repacked):
    """Every epoch draws new constraints from the targets.

    The draw happens in `set_epoch`, before batches are made. Drawn in `__getitem__`, it
    would overflow ``--max-tokens``, and persistent workers would repeat the first epoch.
    """

    can_reuse_epoch_itr_across_epochs = False

    def __init__(
        self, pairs: LanguagePairDataset, sep: int, sampler: Sampler, limits: tuple[int, int]
    ) -> None:
        super().__init__(pairs, sep)
        self._sampler = sampler
        #: The longest source and target. A pair that its constraints push past them goes without.
        self.limits = limits
        self._epoch: int | None = None
        self._draw: Draw

    def set_epoch(self, epoch: int) -> None:
        if epoch == self._epoch:
            return
        self._epoch, self._draw = epoch, self._sampler.draw(epoch)
        source, target = self._draw.sizes()
        self._too_long = (source > self.limits[0]) | (target > self.limits[1])
        self._set_sizes(
            np.where(self._too_long, self._pairs.src_sizes, source),
            np.where(self._too_long, self._pairs.tgt_sizes, target),
        )

    def __getitem__(self, index: int) -> dict[str, Any]:
        if self._epoch is None or self._too_long[index]:
            return dict(self._pairs[index])
        example = self._draw[index]
        source = pack(example.source[:-1], example.terms, self._sep)
        return {"id": index, "source": torch.tensor(source), "target": torch.tensor(example.target)}

    def ordered_indices(self) -> Any:
        """Sort by both lengths together.

        Constraints loosen the tie between source and target length, so fairseq's order,
        by source length first, would pad the targets heavily.
        """
        indices = np.random.permutation(len(self))
        source, target = self.src_sizes[indices], self.tgt_sizes[indices]
        band = np.floor(np.log(target) / np.log(1.12)).astype(np.int64)
        # Up one band and down the next, so that no batch spans a jump in source length.
        key = band * 2**32 + np.where(band % 2, -source, source)
        return indices[np.argsort(key, kind="stable")]
