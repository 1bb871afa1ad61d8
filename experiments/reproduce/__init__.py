"""Both papers' tables, from raw text. ``scripts/reproduce.sh`` runs this package."""
