"""The reader of SQuAD-style models: one encoder pass for each (question, text), in Hugging Face's order."""

from collections.abc import Iterable, Sequence

import numpy as np

from runtime.model.assets import Assets
from runtime.model.readers.base import ReaderInput, pad
from runtime.model.readers.pair import CHARACTERS_PER_TOKEN, PairReader
from runtime.model.readers.syntax import Parser
from runtime.model.sessions import Feeds, Sessions
from runtime.text.document import Text, read_document
from runtime.text.windows import Window

_USUAL_QUESTION_TOKENS = 12


class QuestionReader(PairReader):
    is_general = True

    def __init__(self, assets: Assets, sessions: Sessions) -> None:
        super().__init__(assets, sessions)
        self._questions = QuestionEncoder(assets)
        form = assets.config.pair_template
        self._special_tokens = len(form.before + form.between + form.after)

    def prepare_attributes(self, text: Text, names: Iterable[str]) -> ReaderInput:
        document = read_document(text)
        return ReaderInput(document, self._assets.windows(document), {name: _question_for(name) for name in names})

    def prepare_questions(self, text: Text, questions: Iterable[str]) -> ReaderInput:
        document = read_document(text, prose=True)
        return ReaderInput(document, self._assets.windows(document), {question: question for question in questions})

    def cost(self, characters: int, attributes: int) -> int:
        return attributes * (characters + CHARACTERS_PER_TOKEN * _USUAL_QUESTION_TOKENS)

    def _encode(self, query: str) -> Window:
        return self._questions.encode(query)

    def _feeds(self, pairs: Sequence[tuple[Window, Window]], width: int) -> Feeds:
        return self._questions.inputs(pairs, width)


def _question_for(attribute: str) -> str:
    if attribute.rstrip().endswith("?"):
        return attribute
    words = attribute.replace("_", " ").split()
    return f"Which {' '.join(word.lower() if word.istitle() else word for word in words)} is it?"


class QuestionEncoder:
    def __init__(self, assets: Assets, cached_parses: int | None = 256) -> None:
        self._template = assets.config.pair_template
        self._tokenizer = assets.tokenizer
        self._size = assets.config.query_tokens
        self._parser = Parser(assets.config.syntax, cached_parses) if assets.config.syntax else None

    def encode(self, question: str) -> Window:
        """The question's tokens. One that is too long loses its middle: what it asks stands first or last."""
        document = read_document(question, prose=True)
        tokens = self._tokenizer.tokenize(document)
        if (total := len(tokens.ids)) <= self._size:
            return Window(document, tokens.ids, tokens.table, 1)
        kept = [*range(self._size // 4), *range(total - self._size + self._size // 4, total)]
        return Window(document, [tokens.ids[at] for at in kept], tokens.table[kept], 1)

    def inputs(self, pairs: Sequence[tuple[Window, Window]], width: int = 0) -> Feeds:
        """Each (text, question) in the order and with the special tokens that the tokenizer gives a pair."""
        form = self._template
        rows = [[*form.before, *question.ids, *form.between, *text.ids, *form.after] for text, question in pairs]
        ids, lengths = pad(rows, self._tokenizer.special.pad, width)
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
