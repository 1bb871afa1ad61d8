"""``leca serve``: LibreTranslate's API, and a page for revising a draft."""
