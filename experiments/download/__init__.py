"""Fetching the public corpora into ``LECA_DATA``. ``scripts/download.sh`` runs this package."""
