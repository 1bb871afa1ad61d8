"""The syntax inside one message of a catalogue, for every format that holds messages.

text = "You have {n, plural, one {# file} other {# files}}."
message = Message(text, syntax_of("json"), ("en", "de"))
message.segments  # "You have # file." and "You have # files.", to be read with 1 and with 71
message.written()  # Once translated: "{n, plural, one {Sie haben # Datei.} other {Sie haben …}}"
"""

from leca.documents.formats.messages.comparing import compared
from leca.documents.formats.messages.message import Message, has_prose
from leca.documents.formats.messages.plurals import example_count, plural_counts
from leca.documents.formats.messages.syntax import Syntax, syntax_of

__all__ = [
    "Message",
    "Syntax",
    "compared",
    "example_count",
    "has_prose",
    "plural_counts",
    "syntax_of",
]
