"""Values in a catalogue that a program reads, and that translating would break."""

from __future__ import annotations

import re

_FIELD = "[yYMLdDEeHhkKmsSaAZzXxQ]"
#: A word of a date pattern of CLDR, Moment or .NET. The letters of a field are all the same.
_DATE_WORD = re.compile(rf"(?:({_FIELD})\1+(?!\1)T?)+|{_FIELD}|Do|tt")
_DATE_LITERAL = re.compile(r"'[^']*'|\[[^\[\]]*\]")
_SURE_FIELD = re.compile("yy|YY|MM|dd|DD|HH|hh|mm|EEE|LLL")
_SETTING = re.compile(
    r"true|false|null|ltr|rtl|translator[-_]credits|#[\da-fA-F]{3,8}|[a-z]{2}[-_][A-Z]{2}|(?i:utf-8)"
    r"|(?:(?:Ctrl|Alt|Shift|Cmd|Meta|CmdOrCtrl|CommandOrControl)\+)+\S+"
    r"|[a-z][a-z\d]+(?:[._][a-z\d]{2,}|[A-Z][a-z\d]+)+"
)


def is_setting(text: str) -> bool:
    """A date pattern, a truth value, a colour, a locale, a keyboard shortcut or an identifier."""
    if _SETTING.fullmatch(text.strip()):
        return True
    fields = _DATE_LITERAL.sub(" ", text) if _SURE_FIELD.search(text) else ""
    words = re.findall(r"[^\W\d_]+", fields)
    return bool(_SURE_FIELD.search(fields)) and all(map(_DATE_WORD.fullmatch, words))
