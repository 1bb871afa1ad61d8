"""Case-sensitive translation (Shi et al. 2020). Importing this loads neither torch nor fairseq."""

from case_nmt.casing import Case, mark, restore

__all__ = ["Case", "mark", "restore"]
