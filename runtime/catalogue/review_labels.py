"""Learning from the review file: its decisions are labels, and our own guesses are not."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from runtime.catalogue.decisions import decide_cells, same_cell
from runtime.catalogue.folders import list_folder
from runtime.catalogue.names import name_resolver, plain
from runtime.catalogue.product import text_id
from runtime.catalogue.reading import Catalogue
from runtime.catalogue.review_file import ReviewFile
from runtime.catalogue.review_line import ProductKey, ReviewLine
from runtime.catalogue.review_matching import match_lines, note_matching
from runtime.errors import InputError
from runtime.schema import fold_name
from runtime.tabulating import counted


def read_reviews(paths: Iterable[Path], encoding: str | None = None) -> list[ReviewLine]:
    """The lines that bear on training, from files or from folders of them."""
    lines = []
    for path in paths:
        for file in [path / name for name in list_folder(path)[0]] if path.is_dir() else [path]:
            if not (review := ReviewFile(file, encoding)).exists():
                raise InputError(f"There is no review file {file}.")
            lines += [line for line in review.lines() if line.is_decided or line.was_written]
    return lines


def decided_attributes(lines: Iterable[ReviewLine], known: Sequence[str] = ()) -> list[str]:
    """Their columns are attributes, however few cells they have. A typed name gives way to the model's spelling."""
    settling = [line for line in lines if line.correction or line.decision == "accept"]
    resolve = name_resolver([*known, *(line.attribute for line in settling if line.text_id)], {})
    return list(dict.fromkeys(resolve(line.attribute) for line in settling))


def apply_review(catalogue: Catalogue, lines: Sequence[ReviewLine], only: Collection[str] | None = None) -> Catalogue:
    """The products with the reviewer's labels, less the cells that we wrote and nobody accepted."""
    if catalogue.questions is not None:
        raise InputError("--review is for products. For questions, put the right answers in the data.")
    products, wanted = catalogue.products, set(map(plain, only or ()))
    resolve = name_resolver(dict.fromkeys(name for it in products for name in it.labels), catalogue.aliases)
    lines = [line for line in lines if not only or {plain(line.attribute), plain(resolve(line.attribute))} & wanted]
    keys = [ProductKey(product.id, text_id(product.text)) for product in products]
    matched = match_lines(lines, keys, catalogue.other_ids, resolve)
    decided = {key: decide_cells(own, resolve) for key, own in matched.items()}
    revised, guesses = [], set()
    for key, product in zip(keys, products, strict=True):
        labels, names = dict(product.labels), {fold_name(name): name for name in product.labels}
        for line in matched.get(key, ()):
            name = names.get(folded := fold_name(resolve(line.attribute)), "")
            is_settled = folded in decided[key] and decided[key][folded].settling
            if name in labels and not is_settled and same_cell(labels[name].values, [line.value]):
                del labels[name]
                guesses.add((key, folded))
        for folded, cell in decided.get(key, {}).items():
            if cell.settling:
                labels[names.get(folded, cell.attribute)] = cell.label
        revised.append(replace(product, labels=labels) if key in matched else product)
    settled = sum(bool(cell.settling) for cells in decided.values() for cell in cells.values())
    notes = [f"The review file settles {counted(settled, 'cell')}.{note_matching(lines, matched)}"]
    if guesses:
        notes.append(f"Left out: {counted(len(guesses), 'cell')} that we filled earlier and nobody accepted.")
    return replace(catalogue, products=revised, notes=[*catalogue.notes, *notes])
