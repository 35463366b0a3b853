"""Lists whose entries refer to other lists: a context-free grammar, which both writes phrases and finds them."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cache
from itertools import accumulate
from random import Random

_REFERENCE = re.compile(r"\{([a-z_ ]+)\}|\{(\d+)-(\d+)\}")
_RANGE = re.compile(r"\{\d+-\d+\}")
_TOKEN = re.compile(r"\d+|[^\W\d_]+|\S")
_SYMBOL = re.compile(r"\{[a-z_ ]+\}|" + _TOKEN.pattern)


class Grammar:
    def __init__(self, lists: Mapping[str, str], made_up: Container[str] = ()) -> None:
        """Each list is written as in values.toml. The `made_up` ones stand for any word, so they are never found."""
        self._entries = {name: [" ".join(it.split()) for it in text.split(",")] for name, text in lists.items()}
        # The commonest entries come first, so their weights fall as in Zipf's law, only more gently.
        self._weights = {
            name: list(accumulate(rank**-0.5 for rank in range(1, len(own) + 1))) for name, own in self._entries.items()
        }
        self._rules: dict[str, dict[str, set[tuple[str, ...]]]] = {}
        """For each list, its entries as symbols, by their first word. Those that begin with a list are under ""."""
        for name, entries in self._entries.items():
            self._rules[name] = defaultdict(set)
            for entry in () if name in made_up else entries:
                symbols = tuple(map(_fold, _SYMBOL.findall(_RANGE.sub("0", entry))))
                self._rules[name]["" if _is_list(symbols[0]) else symbols[0]].add(symbols)
        self.words = {word for entries in self._entries.values() for it in entries for word in words_in(it)}

    def draw(self, name: str, random: Random) -> str:
        """A random phrase of a list."""
        return self.expand(random.choices(self._entries[name], cum_weights=self._weights[name])[0], random)

    def expand(self, entry: str, random: Random) -> str:
        return _REFERENCE.sub(
            lambda it: self.draw(it[1], random) if it[1] else str(random.randint(int(it[2]), int(it[3]))), entry
        )

    def plain(self, name: str) -> Iterator[str]:
        """The list's phrases that are written out, and not put together."""
        for entry in self._entries[name]:
            if (whole := _REFERENCE.fullmatch(entry)) and whole[1] and self._rules[whole[1]]:
                yield from self.plain(whole[1])
            elif "{" not in entry:
                yield entry

    def finder(self, text: str) -> Callable[[str], list[tuple[int, int]]]:
        """Gives the (start, end) of each phrase of a list in the text, whatever its case, spacing and numbers.

        It is a recursive-descent parser with memoisation.
        """
        found = list(_TOKEN.finditer(text))
        tokens = [*(_fold(it[0]) for it in found), " "]

        @cache
        def ends(name: str, start: int) -> set[int]:
            rules, reached = self._rules[name], set()
            for symbols in (*rules.get(tokens[start], ()), *rules.get("", ())):
                places = {start}
                for symbol in symbols:
                    if _is_list(symbol):
                        places = {end for at in places for end in ends(symbol[1:-1], at)}
                    else:
                        places = {at + 1 for at in places if tokens[at] == symbol}
                    if not places:
                        break
                reached |= places
            return reached

        return lambda name: [
            (first.start(), found[end - 1].end()) for at, first in enumerate(found) for end in sorted(ends(name, at))
        ]

    def has(self, name: str, phrase: str) -> bool:
        return (0, len(phrase)) in self.finder(phrase)(name)


def words_in(text: str) -> list[str]:
    """Those of three letters or more, in lower case."""
    return re.findall(r"[^\W\d_]{3,}", text.casefold())


def _fold(token: str) -> str:
    return "0" if token.isdecimal() else "'" if token == "’" else token.casefold()


def _is_list(symbol: str) -> bool:
    return symbol[0] == "{" and len(symbol) > 1
