"""From labels of the starter's attributes to labels of the shop's."""

from collections.abc import Collection, Mapping

from runtime.values.labels import ABSENT, Label
from train.starter.knowledge import Starter


class Translator:
    def __init__(self, starter: Starter, chosen: Mapping[str, str], others: Collection[str]) -> None:
        """`chosen` maps the shop's names to the starter's. `others` are the shop's further attributes."""
        self.starter, self._chosen = starter, chosen
        columns = {*chosen.values(), *map(starter.meant_by, others)}
        self._covered = {
            name: [it for it in starter.attributes[own].covers if it not in columns] for name, own in chosen.items()
        }

    def translate(self, labels: Mapping[str, Label]) -> dict[str, Label]:
        """An attribute is absent only if those that it covers are known too."""
        translated = {}
        for name, own in self._chosen.items():
            others = (value for it in self._covered[name] for value in labels.get(it, ABSENT).values)
            fitting = (it for it in others if self.starter.grammar.has(self.starter.attributes[own].values, it))
            values = labels.get(own, ABSENT).values or tuple(fitting)
            if values or all(it in labels for it in (own, *self._covered[name])):
                translated[name] = Label.of(*values)
        return translated

    def chance(self, trade: str) -> float:
        """About how many of the chosen attributes, the brand aside, a title of the trade has."""
        wanted = {it for name, own in self._chosen.items() for it in (own, *self._covered[name])}
        return sum(slot.chance for name, slot in self.starter.trades[trade].items() if name in wanted)
