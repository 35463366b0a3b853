"""The `pair` reader's inputs for a model that was trained on questions, and attributes as questions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runtime.knowledge import Knowledge
from runtime.lexicon import Lexicon
from runtime.readers.base import Feeds, pad
from runtime.syntax import Parser
from runtime.text.document import read_document
from runtime.text.tokenizing import END, START
from runtime.text.windows import Window

_TEMPLATE = "Which {} is it?"
_WORD_BONUS = 3.0
# The only listed value in a text gets a confidence of about 0.75.
_LIST_TRUST = 1.9
_SCORE_SCALE = 0.25
_NEVER = -100.0


class Questions:
    def __init__(self, lexicon: Lexicon, cached_parses: int | None = 256) -> None:
        assert lexicon.settings.questions
        self._form = lexicon.settings.questions
        self._tokenizer = lexicon.tokenizer
        self._size = lexicon.settings.query_tokens
        self._parser = Parser(lexicon.settings.syntax, cached_parses) if lexicon.settings.syntax else None

    def read(self, question: str) -> Window:
        """The question's tokens. One that is too long loses its middle: what it asks stands first or last."""
        document = read_document(question)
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


def keep_to_list(logits: NDArray[np.float32], window: Window, attribute: str, knowledge: Knowledge) -> None:
    """Rewrite a row's logits so that only the attribute's listed values can be answers.

    Such a model is unsure of where a value ends in a title, and the list is not. So a value inside a longer one is
    out, length counts, and the model's own scores decide among the rest.
    """
    matches = knowledge.find_values(window.document, *window.extent)
    places = [(start, end, key) for start, end, key, claims in matches if attribute in claims]
    scores, reached = {}, 0
    for start, end, key in sorted(places, key=lambda place: (place[0], -place[1])):
        if end > reached:
            first = 1 + int(np.searchsorted(window.table[:, END], start, "right"))
            last = max(int(np.searchsorted(window.table[:, START], end)), first)
            scores[first, last] = logits[first, 0] + logits[last, 1] + _WORD_BONUS * key.count(" ")
        reached = max(reached, end)
    # The decoder puts no token in a span whose logits are not finite.
    logits[:], logits[0] = np.nan, (0, 0, -_LIST_TRUST)
    for first, last in scores:
        logits[first : last + 1] = _NEVER
    best = max(scores.values(), default=0)
    for (first, last), score in scores.items():
        logits[first, 0] = logits[last, 1] = logits[first : last + 1, 2] = _LIST_TRUST + _SCORE_SCALE * (score - best)
