"""Result files as tables, verdicts and a picture. Run this package to rebuild the docs."""
