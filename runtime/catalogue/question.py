"""A question about a text, with its right answers."""

from typing import NamedTuple

from runtime.text.document import Text


class Answer(NamedTuple):
    text: str
    start: int | None = None
    """Where it stands in the context, if the file says."""


class Question(NamedTuple):
    question: str
    context: Text
    answers: tuple[Answer, ...] | None
    """Any of them is right. An empty tuple is "unanswerable", and None is "not labelled"."""
    title: str = ""
    """The article that the context is from."""

    @property
    def gold(self) -> tuple[str, ...]:
        return tuple(answer.text for answer in self.answers or ())
