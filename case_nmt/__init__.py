"""Case-sensitive translation (Shi et al. 2020)."""
