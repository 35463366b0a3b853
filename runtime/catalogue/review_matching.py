"""Which product each line of the review file is about."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from runtime.catalogue.review_line import ProductKey, ReviewLine, key_of
from runtime.schema import fold_name
from runtime.tabulating import counted


def match_lines(
    lines: Sequence[ReviewLine],
    products: Iterable[ProductKey],
    other_ids: Mapping[str, str],
    resolve: Callable[[str], str],
) -> dict[ProductKey, list[ReviewLine]]:
    """Each product's lines. A line follows its id, and where several products share that, their text too.

    If no product has the id, it goes to the only one that has it in another letter case, or else that has its text.
    """
    named = {line.id.casefold() for line in lines} | {other_ids.get(line.id, "").casefold() for line in lines}
    line_texts = {line.text_id for line in lines}
    texts: defaultdict[str, set[str]] = defaultdict(set)
    by_case: defaultdict[str, set[str]] = defaultdict(set)
    by_text: defaultdict[str, set[str]] = defaultdict(set)
    for product in products if lines else ():
        if product.id.casefold() in named or product.text_id in line_texts:
            texts[product.id].add(product.text_id)
            by_case[product.id.casefold()].add(product.id)
            by_text[product.text_id].add(product.id)

    def ids_for(line: ReviewLine) -> set[str]:
        other = other_ids.get(line.id, "")
        # A SKU may be the same number as another product's ID.
        if other in texts and (line.id not in texts or line.text_id in texts[other] - texts[line.id]):
            return {other}
        return {line.id} if line.id in texts else by_case[line.id.casefold()]

    strays = defaultdict(set)
    for line in lines:
        if not ids_for(line):
            strays[line.text_id].add(line.id)
    matched = defaultdict(list)
    for line in lines:
        if len(ids := ids_for(line) or (by_text[line.text_id] if len(strays[line.text_id]) == 1 else set())) == 1:
            own = texts[product_id := min(ids)]
            for text in own if len(own) == 1 or not line.text_id else own & {line.text_id}:
                matched[ProductKey(product_id, text)].append(line)

    def stands(line: ReviewLine, own: Iterable[ReviewLine]) -> bool:
        """A line that only its text has matched gives way to the product's own decisions on the cell."""
        attribute = fold_name(resolve(line.attribute))
        rivals = (it for it in own if it.is_decided and ids_for(it) and fold_name(resolve(it.attribute)) == attribute)
        return bool(ids_for(line)) or not any(
            it.correction or it.decision == "accept" or key_of(it.value) == key_of(line.value) for it in rivals
        )

    return {product: [line for line in own if stands(line, own)] for product, own in matched.items()}


def note_matching(lines: Iterable[ReviewLine], matched: Mapping[ProductKey, list[ReviewLine]]) -> str:
    """Tells of the decisions that have no product, and of those that have one under another id."""
    found = {line.product: product.id for product, own in matched.items() for line in own}
    decided, note = [line for line in lines if line.is_decided], ""
    if moved := [line for line in decided if found.get(line.product, line.id) != line.id]:
        subject = counted(len(moved), "decision goes to a product", "decisions go to products")
        note += f" {subject} with another id, such as {moved[0].id} to {found[moved[0].product]}."
    if others := [line for line in decided if line.product not in found]:
        subject = counted(len(others), "decision is on a product that is", "decisions are on products that are")
        note += f" {subject} not here, such as {others[0].id}."
    return note
