"""The search of `leca recase`, against slow scoring of whole sentences."""

import pytest

from leca import Translator
from leca.terms.term import Request
from leca.text.vocabulary import EOS
from tests.models import forced_log_probs

# Words that the model hardly knows are dear, which tempts a beam to put them off.
PAIRS = [
    (
        "The committee postponed the reform after Brandt and Okonkwo had voiced concerns, which "
        "the ministry, despite warnings from Wroclaw, has so far dismissed as unfounded",
        "nachdem brandt und okonkwo bedenken angemeldet hatten, welche das ministerium ungeachtet "
        "entsprechender warnungen aus wroclaw bislang als haltlos zurückweist, wurde die reform "
        "seitens des ausschusses bis auf weiteres vertagt",
    ),
    (
        "Analysts expect that Veltrax will sell its unprofitable subsidiaries in Uruguay",
        "analysten zufolge dürfte der angeschlagene pharmakonzern veltrax, dessen aufsichtsrat "
        "zuletzt mehrfach ergebnislos tagte, seine defizitären töchter in uruguay trotz "
        "erheblicher proteste seitens der belegschaft schrittweise veräußern",
    ),
]


def log_probs(translator, source, targets):
    engine = translator._engine
    symbols = [*engine.packer.job(Request.of(source)).symbols, EOS]
    forced = [[*engine.pipeline.target.encode(target), EOS] for target in targets]
    return list(map(sum, forced_log_probs(engine.networks[0], [symbols] * len(forced), forced)))


@pytest.mark.parametrize(("source", "target"), PAIRS, ids=["reform", "sale"])
def test_no_other_case_of_one_word_is_likelier(source, target):
    translator = Translator.load("bundled", precision="fp32")
    [restored] = translator.recase([source], [target])
    assert restored.lower() == target
    words = restored.split()
    rivals = [
        " ".join([*words[:index], form, *words[index + 1 :]])
        for index, word in enumerate(words)
        for form in (word.lower(), word.capitalize(), word.upper())
        if form.lower() == word.lower()
    ]
    own, *others = log_probs(translator, source, [restored, *rivals])
    assert own == pytest.approx(max(others), abs=1e-3)
