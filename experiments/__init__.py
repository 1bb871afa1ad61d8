"""The work behind `scripts/`. It needs a clone, and is not in the wheel."""

from pathlib import Path

ROOT = Path(__file__).absolute().parent.parent
