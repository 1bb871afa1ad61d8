"""``leca_timed``: a learning rate that falls to zero as the time, or the updates, run out."""

# No postponed annotations here: fairseq makes its flags from the fields' real types.
import time
from dataclasses import dataclass, field
from typing import Any, List

from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II

from leca.errors import LecaError


@dataclass
class TimedConfig(FairseqDataclass):
    warmup_updates: int = field(default=0, metadata={"help": "raise the rate over this many"})
    lr: List[float] = II("optimization.lr")
    max_update: int = II("optimization.max_update")
    stop_time_hours: float = II("optimization.stop_time_hours")


@register_lr_scheduler("leca_timed", dataclass=TimedConfig)
class TimedSchedule(FairseqLRScheduler):
    """A short run gains much from ending at a low rate, and its speed is not known beforehand."""

    def __init__(self, cfg: Any, optimizer: Any) -> None:
        super().__init__(cfg, optimizer)
        if not (cfg.stop_time_hours > 0 and cfg.max_update > 0):
            raise LecaError("--lr-scheduler leca_timed needs --stop-time-hours and --max-update")
        self._start = time.monotonic()

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "seconds": time.monotonic() - self._start}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self._start = time.monotonic() - state_dict["seconds"]

    def step_update(self, num_updates: int) -> float:
        cfg, hours = self.cfg, (time.monotonic() - self._start) / 3600
        done = max(hours / cfg.stop_time_hours, num_updates / cfg.max_update)
        warmth = min(1, (num_updates + 1) / (cfg.warmup_updates + 1))
        rate: float = cfg.lr[0] * warmth * max(0, 1 - done)
        self.optimizer.set_lr(rate)
        return rate
