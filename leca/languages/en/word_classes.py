"""Whether an English word is used as a verb or as a noun, where its neighbours leave no doubt.

A wrong answer would cost the user a term. So "Search results" gets none.
"""

from __future__ import annotations

import re

_ARTICLE = "a|an|the|my|your|his|its|our|their"
_QUANTIFIER = "(?<!we )(?<!they )(?<!you )each|every|another|any|no"
_PREPOSITION = "of|for|in|on|with|without|from|by|at|per|into|during|under|between|via|against"
_ADJECTIVE = (
    r"new|old|first|last|next|previous|same|other|whole|full|big|small|large|long|short|quick|good"
    r"|bad|simple|single|main|own|current|recent|final|manual|red|green|blue|black|white|broken"
    r"|\w{3,}(?:ous|ful|less|able|ible|ical|ional)|\w{3,}[^e]ed"
)
_ADVERB = r"(?:(?:not|also|always|never|now|just|only|still|then|first|\w{3,}ly) )*"
_SUBJECT = "i|we|you|they|he|she|it"
_MODAL = r"can|cannot|could|may|might|must|shall|should|will|would|\w+'ll"
_WANTING = (
    r"want\w*|needs?|needed|(?:un)?able|fail(?:s|ed)?|how|tr(?:y|ies|ied|ying)|in order|allowed"
    r"|ha(?:ve|s|d)|like|wish|going|possible|sure|forget|you"
)
_CLAUSE_START = r"(?:^|[.,;:!?(\"“*•-] ?|\b(?:and|or|then|but) )"


def _ending_in(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})$")


#: What only a verb follows.
_BEFORE_VERB = _ending_in(
    rf"(?:\b(?:please,?|let's|i|we|they|he|she|(?:{_WANTING}) to)"
    rf"|(?<!\bthe)(?<!\bin)(?<!\bof)(?<!\ba)(?<!trash) (?:{_MODAL})"
    rf"|\b(?:do|does|did|{_MODAL}) not|\b(?:do|does|did|ca|wo|could|should|must|would)n't|cannot"
    rf"|\b(?:do|does|did|{_MODAL}) (?:{_SUBJECT})"
    rf"|(?:^|\b(?:if|when|that|before|after|once|unless|until) )you) {_ADVERB}"
)
#: What a verb follows, if its object comes next.
_BEFORE_COMMAND = _ending_in(rf"(?:{_CLAUSE_START}|\bto ){_ADVERB}")
_OBJECT = re.compile(
    rf" (?:{_ARTICLE}|this|these|those|all|every|another|it|them|me|us|him|if|whether)\b(?!-)"
)
#: What only a noun follows, or a word that describes one.
_BEFORE_NOUN = _ending_in(
    rf"\b(?:{_ARTICLE}|{_QUANTIFIER}|(?:{_PREPOSITION})(?: th(?:is|at|ese|ose))?) "
    rf"(?:(?:{_ADJECTIVE}) )*"
)
#: "This lock", but "this locks the door".
_BEFORE_SINGULAR = _ending_in(r"\b(?:this|one) ")
_BEFORE_PLURAL = _ending_in(r"\b(?:these|those|all|many|several|some|two|three|four|five|\d+) ")
#: "The door lock is broken."
_SUBJECT_START = re.compile(rf"(?:(?:{_ARTICLE}|this) \w+ )?$")
_PREDICATE = re.compile(r" (?:is|are|was|were|has|failed)\b")


def is_verb(before: str, after: str) -> bool:
    """From the lowercase text on either side of it."""
    return bool(
        _BEFORE_VERB.search(before) or (_OBJECT.match(after) and _BEFORE_COMMAND.search(before))
    )


def is_noun(before: str, after: str, is_plural: bool) -> bool:
    return bool(
        _BEFORE_NOUN.search(before)
        or (_BEFORE_PLURAL if is_plural else _BEFORE_SINGULAR).search(before)
        or (_PREDICATE.match(after) and _SUBJECT_START.match(before))
    )
