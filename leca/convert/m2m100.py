"""M2M100 (Fan et al. 2021), and NLLB (NLLB Team 2022), which has the same network."""

from __future__ import annotations

import re

from leca.convert.family import Symbols, TheirVocabulary, pieces_by_id, special_ids
from leca.convert.files import JsonFile
from leca.convert.languages import choose, our_code
from leca.convert.tokenizer_json import TOKENIZER_JSON, ids_in, read_sentencepiece
from leca.convert.transformer import Transformer, stand_in_of
from leca.errors import InputError
from leca.text.codec import Codec
from leca.text.pipeline import Pipeline
from leca.text.tokenizers import Tokenizer
from leca.text.vocabulary import FAIRSEQ_SYMBOLS

# Their rows follow the pieces in this order, which no file of the model has to state.
_LANGUAGES = {
    "m2m100": """
        af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu
        ha he hi hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr
        ms my ne nl no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr
        uk ur uz vi wo xh yi yo zh zu
    """,
    "wmt21": "en ha is ja cs ru zh de",
}
_NLLB_LANGUAGE = re.compile("[a-z]{3}_[A-Z][a-z]{3}")


class M2M100(Transformer):
    normalize_before = True

    def _read_pipeline(self, source: str | None, target: str | None) -> Pipeline:
        files, size = self._files, self._config.size("vocab_size")
        file, ids, languages = self._vocabulary(files.json("tokenizer_config.json"))
        pieces = pieces_by_id(file, ids, size)
        pieces_by_id(file, languages, size)  # Refuses an id that has no row.
        codes = list(languages)
        source, target = choose(files.name, (codes, codes), source, target)

        subwords = read_sentencepiece(files.path("sentencepiece.bpe.model", TOKENIZER_JSON))
        special = special_ids(file, ids, *FAIRSEQ_SYMBOLS)
        [symbols] = Symbols.of(TheirVocabulary(pieces, special, stand_in_of(subwords, ids)))
        self._source = self._target = symbols
        self._source_prefix = symbols.prefix(languages[source])
        self._decoder_prefix = symbols.prefix(ids["</s>"], languages[target])
        return Pipeline(
            Codec(Tokenizer(our_code(source, codes)), subwords, symbols.vocabulary),
            Codec(Tokenizer(our_code(target, codes)), subwords, symbols.vocabulary),
        )

    def _vocabulary(self, tokenizer: JsonFile) -> tuple[JsonFile, dict[str, int], dict[str, int]]:
        """The file that has the ids, those of the pieces, and those of the languages."""
        named = self._config.get("tokenizer_class", str, "M2M100Tokenizer")
        kind = tokenizer.get("tokenizer_class", str, named).removesuffix("Fast")
        if kind == "M2M100Tokenizer":
            file, name = (
                self._files.json("vocab.json"),
                tokenizer.get("language_codes", str, "m2m100"),
            )
            if name not in _LANGUAGES:
                raise tokenizer.damaged(f"language_codes is {name!r}")
            codes = enumerate(_LANGUAGES[name].split(), len(file.content))
            return file, file.content, {code: id_ for id_, code in codes}
        if kind != "NllbTokenizer" or tokenizer.get("legacy_behaviour", bool, False):
            what = "legacy_behaviour" if kind == "NllbTokenizer" else kind
            raise InputError(tokenizer.path, None, f"{what} is not supported")
        file = self._files.json(TOKENIZER_JSON)
        ids, added = ids_in(file)
        languages = {code: id_ for code, id_ in added.items() if _NLLB_LANGUAGE.fullmatch(code)}
        if not languages:
            raise file.damaged("it has no language codes")
        return file, ids, languages
