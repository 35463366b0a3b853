"""A row for each question and its context."""

from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from runtime.catalogue.columns import ColumnChoice, named
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import NO_VALUE, Filled, Layout
from runtime.catalogue.product import Product
from runtime.catalogue.question import Answer, Question
from runtime.errors import DataError
from runtime.pipeline import jobs
from runtime.schema import checked_name

ANSWER = "answer"
"""The name under which a row's answer is written."""


class Questions(Layout):
    description = "questions"
    names_what_it_asks = True
    task = jobs.ANSWER
    paragraph_break = "\n\n"

    @staticmethod
    def fits(columns: Sequence[str], choice: ColumnChoice) -> bool:
        """A context that goes by another name must be chosen, as products may have a column of questions."""
        chosen = (
            choice.text and not named(choice.text, {"question"}) and not named(list(choice.attributes), {"question"})
        )
        return bool(named(columns, {"question"}) and (named(columns, {"context"}) or chosen))

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        super().__init__(table, choice)
        self.question_column = named(table.columns, {"question"})[0]
        self._gold, self._start, self._impossible = (
            next((column for name in names for column in named(table.columns, {name})), None)
            for names in (["answers", ANSWER, "answer text"], ["answer start"], ["is impossible"])
        )
        own = next(iter(named(table.columns, {ANSWER})), ANSWER)
        self._homes = [own] if table.takes_text(own) else [own, f"{own} (extracted)"]

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        return super()._find_text_columns(choice) if choice.text else named(self.table.columns, {"context"})[:1]

    def _find_category_column(self, choice: ColumnChoice) -> None:
        return None

    def reading(self) -> str:
        columns = f"Context: {', '.join(self.text_columns)}. Answers: {self._gold or 'no such column'}."
        return f"Read as {self.description}. {columns}{self.table.origin()}"

    def question(self, row: Row) -> Question:
        """The row as a labelled question."""
        title = as_text(row.cells.get("title"))
        if as_text(row.cells.get(self._impossible or "is_impossible")).strip().casefold() in ("true", "1", "yes"):
            return Question(self.asked(row)[0], self.text(row), (), title)
        cell = self.cell(row, self._gold) if self._gold else ""
        answers = () if cell is None and self.table.has_true_nulls else _answers(cell)
        if answers and self._start and (start := as_text(row.cells.get(self._start)).strip()).isdecimal():
            answers = (answers[0]._replace(start=int(start)), *answers[1:])
        return Question(self.asked(row)[0], self.text(row), answers, title)

    def product(self, row: Row) -> Product:
        return Product(self.text(row))

    def asked(self, row: Row) -> Sequence[str]:
        if is_blank(cell := row.cells.get(self.question_column)):
            raise DataError("it has no question")
        return [checked_name(cell if isinstance(cell, list | dict) else as_text(cell))]  # type: ignore[arg-type]

    def result_name(self, asked: str) -> str:
        return ANSWER

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        return list(attributes) if all(is_blank(self.cell(row, column)) for column in self._homes) else []

    def place(self, row: Row, values: Mapping[str, Filled | None]) -> dict[str, str]:
        return {} if (value := values.get(ANSWER)) is None else {self._homes[-1]: value.cell}

    def column_for(self, attribute: str) -> str:
        return self._homes[-1]

    def _import_columns(self, changed: Collection[str]) -> Collection[str]:
        return [self.question_column]

    def reserve(self, attributes: Sequence[str]) -> list[str]:
        return self._homes[-1:]

    def added_columns(self) -> list[str]:
        return [column for column in self._homes[-1:] if column not in self.table.columns]


def _answers(cell: Any) -> tuple[Answer, ...] | None:
    """SQuAD's list of objects, the Hugging Face object of lists, a list of strings, or one string."""
    if isinstance(cell, dict) and isinstance(cell.get("text"), list):
        starts = cell.get("answer_start")
        pairs = list(zip_longest(cell["text"], starts if isinstance(starts, list) else []))
    elif isinstance(cell, list | dict):
        items = cell if isinstance(cell, list) else [cell]
        pairs = [(it.get("text"), it.get("answer_start")) if isinstance(it, dict) else (it, None) for it in items]
    elif is_blank(cell):
        return None
    elif (written := as_text(cell).strip()).startswith(("[{", "{'", '{"', "['", '["', "[]")):
        raise DataError(
            f"its answers are a list saved as text, {written!r:.40}: keep such rows as JSON Lines or Parquet"
        )
    else:
        pairs = [] if written.casefold() in NO_VALUE else [(written, None)]
    if any(text is None or isinstance(text, list | dict) for text, _ in pairs):
        raise DataError(f"each answer needs a text, and the answers are {cell!r:.60}")
    answers = (Answer(as_text(text), start if isinstance(start, int) else None) for text, start in pairs)
    return tuple(answer for answer in answers if answer.text.strip())
