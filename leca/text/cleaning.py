"""Text as people type and paste it, turned into the text that models have learned from."""

from __future__ import annotations

import unicodedata

_SPACES = "\xa0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f"
#: Soft hyphen, zero-width space, directional marks, word joiner and byte order mark. The joiners
#: U+200C and U+200D stay, since Persian words and emoji are spelled with them.
_INVISIBLE = "\xad\u200b\u200e\u200f\u2060\ufeff"
_PLAIN = str.maketrans(
    dict.fromkeys(_SPACES, " ")
    | dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys("\u2010\u2011", "-")
    | {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄ"}
)


def cleaned(text: str) -> str:
    """With plain spaces and hyphens, composed accents, no ligatures, and nothing invisible."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_PLAIN))
