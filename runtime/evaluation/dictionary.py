"""The dictionary baseline of Shinzato et al. (2022): the most frequent known value that is in the text."""

from runtime.text.document import Document
from runtime.values.knowledge import Knowledge


def look_up(document: Document, knowledge: Knowledge) -> dict[str, str]:
    """Each attribute's answer, in the catalogue's spelling. Ties go to the longest, then the first."""
    best: dict[str, tuple[tuple[int, int], str]] = {}
    for start, end, _, by_attribute in knowledge.find_values(document):
        for attribute, stats in by_attribute.items():
            rank = (stats.labelled, end - start)
            if stats.spelling and (attribute not in best or rank > best[attribute][0]):
                best[attribute] = (rank, stats.spelling)
    return {attribute: spelling for attribute, (_, spelling) in best.items()}
