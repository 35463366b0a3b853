"""The dictionary baseline of Shinzato et al. (2022): the most frequent known value that is in the text."""

from runtime.knowledge import Knowledge
from runtime.text.document import Document


def look_up(document: Document, knowledge: Knowledge) -> dict[str, str]:
    """Each attribute's answer, in the catalogue's spelling. Ties go to the longest, then the first."""
    best: dict[str, tuple[tuple[int, int], str]] = {}
    for start, end, _, claims in knowledge.find_values(document):
        for attribute, claim in claims.items():
            rank = (claim.labelled, end - start)
            if attribute not in best or rank > best[attribute][0]:
                best[attribute] = (rank, claim.spelling)
    return {attribute: spelling for attribute, (_, spelling) in best.items()}
