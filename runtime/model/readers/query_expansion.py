"""Knowledge-driven query expansion (Shinzato et al. 2022, section 3.1)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from runtime.text.tokenizing import Tokenizer
from runtime.values.knowledge import Knowledge

CACHED_QUERIES = 4096


@dataclass(frozen=True, slots=True)
class Query:
    """`[SEEN] attribute [SEP] v1 [SEP] v2 …` or, with no values, `[UNSEEN] attribute [SEP]`."""

    ids: list[int]
    name_size: int


class QueryExpansion:
    def __init__(self, tokenizer: Tokenizer, knowledge: Knowledge, size: int) -> None:
        self._tokenizer = tokenizer
        self._knowledge = knowledge
        self._size = size
        self._terms = lru_cache(CACHED_QUERIES)(self._tokenize_terms)

    def query(self, attribute: str, *, seen: bool = True, drop: Callable[[int], bool] | None = None) -> Query:
        """The attribute's query, cut to size.

        Training hides all values with `seen=False`, or single ones with `drop`, which gets a value's count.
        """
        special = self._tokenizer.special
        name, values = self._terms(attribute)
        values = values if seen else []
        ids = [special.seen if values else special.unseen, *name, special.sep]
        for value, count in values:
            ids += [special.pad] * len(value) if drop and drop(count) else value
            ids.append(special.sep)
        return Query(ids[: self._size], len(name))

    def _tokenize_terms(self, attribute: str) -> tuple[list[int], list[tuple[list[int], int]]]:
        name = self._tokenizer.ids(attribute)[: self._size - 2]
        room = self._size - len(name) - 2
        values = []
        for stats in self._knowledge.most_frequent(attribute, (room + 1) // 2):
            if room <= 0:
                break
            values.append((self._tokenizer.ids(stats.spelling), stats.labelled))
            room -= len(values[-1][0]) + 1
        return name, values
