"""Chinese words, by jieba. It takes most of a second and 90 MB to load, so it loads on first need."""

import warnings
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any


@cache
def _tokenizer() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its patterns have invalid escapes
        import jieba

    tokenizer = jieba.Tokenizer()
    # `initialize` would print, and would unmarshal whatever cache it finds in the shared temporary folder.
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer


@lru_cache(maxsize=4096)
def split_chinese(run: str) -> tuple[str, ...]:
    """The words of a run of Chinese characters."""
    # Guessing unknown words would glue a name to the words around it, and slowly grow a table in jieba.
    return tuple(_tokenizer().cut(run, HMM=False))


@cache
def jieba_idf() -> Mapping[str, float]:
    """The inverse document frequencies that jieba ships."""
    from importlib.resources import files

    _tokenizer()
    rows = (files("jieba") / "analyse" / "idf.txt").read_text(encoding="utf-8").splitlines()
    return {word: float(idf) for word, idf in map(str.split, rows)}
