"""The batches and the held-out rows of a run on questions."""

from functools import cached_property
from random import Random

from runtime.evaluation.tuning import Cell, HeldOutRow, held_text
from runtime.text.windows import Window
from train.course import shuffled_batches
from train.questions.dataset import QuestionSet
from train.readers import Network
from train.recipe import Recipe
from train.targets import Lesson, make_lessons


class QuestionCourse:
    def __init__(self, questions: QuestionSet, network: Network, recipe: Recipe) -> None:
        self._questions = questions
        self._network = network
        self._recipe = recipe
        self.epochs = recipe.epochs or recipe.usual_epochs
        self.held_out = [
            HeldOutRow(held_text(question.context), (Cell(question.question, question.gold, 1.0),))
            for question in questions.dev
        ]

    def batches(self, epoch: int) -> list[list[Lesson]]:
        return shuffled_batches(self._portions, self._recipe, Random(f"{self._recipe.seed}/{epoch}"))

    @cached_property
    def _portions(self) -> list[tuple[Lesson, int]]:
        lexicon = self._network.lexicon
        windows: dict[str, list[Window]] = {}
        portions = []
        for item in self._questions.train:
            if item.document.text not in windows:
                windows[item.document.text] = lexicon.document_windows(item.document)
            for lesson in make_lessons(item, {}, lexicon, windows[item.document.text]):
                portions += self._network.portions(lesson)
        return portions
