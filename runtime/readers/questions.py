"""The `pair` reader's inputs for a model that was trained on questions, and attributes as questions."""

from collections.abc import Sequence

import numpy as np

from runtime.lexicon import Lexicon
from runtime.readers.base import Feeds, pad
from runtime.syntax import Parser
from runtime.text.document import read_document
from runtime.text.windows import Window

_TEMPLATE = "Which {} is it?"


class Questions:
    def __init__(self, lexicon: Lexicon, cached_parses: int | None = 256) -> None:
        assert lexicon.settings.questions
        self._form = lexicon.settings.questions
        self._tokenizer = lexicon.tokenizer
        self._size = lexicon.settings.query_tokens
        self._parser = Parser(lexicon.settings.syntax, cached_parses) if lexicon.settings.syntax else None

    def read(self, question: str) -> Window:
        """The question's tokens. One that is too long loses its middle: what it asks stands first or last."""
        document = read_document(question, prose=True)
        tokens = self._tokenizer.tokenize(document)
        if (total := len(tokens.ids)) <= self._size:
            return Window(document, tokens.ids, tokens.table, 1)
        kept = [*range(self._size // 4), *range(total - self._size + self._size // 4, total)]
        return Window(document, [tokens.ids[at] for at in kept], tokens.table[kept], 1)

    def about(self, attribute: str) -> Window:
        """The question that asks for an attribute."""
        if attribute.rstrip().endswith("?"):
            return self.read(attribute)
        words = attribute.replace("_", " ").split()
        return self.read(_TEMPLATE.format(" ".join(word.lower() if word.istitle() else word for word in words)))

    def inputs(self, pairs: Sequence[tuple[Window, Window]]) -> Feeds:
        """Each (text, question) in the order and with the special tokens that the tokenizer gives a pair."""
        form = self._form
        rows = [[*form.before, *question.ids, *form.between, *text.ids, *form.after] for text, question in pairs]
        ids, lengths = pad(rows, self._tokenizer.special.pad)
        starts = np.array([len(form.before) + len(question.ids) + len(form.between) for _, question in pairs])
        segments = (np.arange(ids.shape[1]) >= starts[:, None]) * form.text_segment
        feeds: Feeds = {"ids": ids, "segments": segments.astype(np.int64), "lengths": lengths, "text_starts": starts}
        if self._parser:
            placed = [
                [(len(form.before), question), (start, text)]
                for (text, question), start in zip(pairs, starts.tolist(), strict=True)
            ]
            feeds["trees"] = self._parser.trees(placed, ids.shape[1])
        return feeds
