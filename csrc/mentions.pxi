# What the text says of a cell: known values in any spelling, aliases and quantities.

cdef Py_ssize_t MAX_MENTIONS = 12

# What the ranker is told of a mention. The last is of the product: whether some of its cells are filled.
cdef enum:
    IS_MENTIONED, AS_WORDS, AS_ALIAS, AS_QUANTITY, IN_TITLE, AT_START, LOG_START, LOG_LENGTH, LOG_MENTIONS
    IS_FIRST, IS_PART, IS_PART_OF_OTHER, HAS_CELLS, EVIDENCE

EVIDENCE_COUNT = EVIDENCE


cpdef void find_mentions(list cells, document, matcher):
    """For the cells of one product. `matcher` is the index's."""
    cdef Cell cell
    cdef Mention mention
    cdef Py_ssize_t start, end
    cdef double reliability
    if not cells:
        return
    cdef bint is_cued = has_cues(document.text, 0, len(document.text))
    for cell in cells:
        cell.has_cues = is_cued
    find_known_values({cell.column.name: cell for cell in cells}, document, matcher)
    quantities = None
    for cell in cells:
        if cell.column.has_aliases:
            for start, end, value, reliability in cell.column.convention.find_aliases(document):
                note(cell, value, start, end, False).as_alias = reliability
        if cell.column.has_numbers:
            quantities = find_quantities(document.text, document.boundaries) if quantities is None else quantities
            for start, end, value, reliability in cell.column.convention.scan(document, quantities):
                mention = note(cell, value, start, end, False)
                if reliability > mention.as_quantity:
                    mention.as_quantity, mention.start, mention.end = reliability, start, end


cdef void find_known_values(dict cells, document, matcher):
    cdef Py_ssize_t start, end, at, widest_start = 0, widest_end = 0
    cdef Cell cell
    cdef Mention mention
    cdef list entries
    # The longest match at each place comes first, so one that ends no later than an earlier one lies inside it.
    for start, end, _, entries in sorted(matcher.find(document), key=longest_first):
        for name, at in entries:
            cell = cells.get(name)
            if cell is None:
                continue
            is_part = lies_in(start, end, cell.reached_start, cell.reached_end)
            mention = note(cell, cell.column.values[at], start, end, is_part)
            mention.as_words = cell.column.mention_precision[at]
            mention.is_part_of_other = lies_in(start, end, widest_start, widest_end)
            if end > cell.reached_end:
                cell.reached_start, cell.reached_end = start, end
        if end > widest_end:
            widest_start, widest_end = start, end


def longest_first(tuple match):
    return match[0], -match[1]


cdef inline bint lies_in(Py_ssize_t start, Py_ssize_t end, Py_ssize_t earlier_start, Py_ssize_t earlier_end) noexcept:
    return end <= earlier_end and not (start == earlier_start and end == earlier_end)


cdef Mention note(Cell cell, str value, Py_ssize_t start, Py_ssize_t end, bint is_part):
    """Count a mention. The value's place is its first, unless a later one is whole or not negated where that is."""
    cdef bint is_negated = cell.has_cues and negated_phrase(cell.document.text, start, end) is not None
    cdef bint is_range_end = cell.has_cues and whole_range(cell.document.text, start, end) is not None
    if cell.mentioned is None:
        cell.mentioned, cell.mentions = {}, untracked([])
    cdef Mention it = cell.mentioned.get(value)
    if it is None:
        it = cell.mentioned[value] = Mention.__new__(Mention)
        it.value, it.id, it.is_part, it.is_negated = value, cell.column.ids.get(value, -1), True, True
        if len(cell.mentions) < MAX_MENTIONS:
            cell.mentions.append(it)
    if not it.count or (it.is_part and not is_part) or (it.is_negated and not is_negated):
        it.start, it.end = start, end
    pause_at(it.count)
    it.is_range_end = is_range_end and (it.is_range_end or not it.count)
    it.count, it.is_part, it.is_negated = it.count + 1, it.is_part and is_part, it.is_negated and is_negated
    return it


def list_mentions(list cells not None):
    """The `attributes`, `found_starts` and `found` that `ValueScorer.describe` takes."""
    cdef Cell cell
    cdef Mention mention
    cdef list places = [], starts = [0], ids = []
    for cell in cells:
        for mention in cell.mentions:
            ids.append(mention.id)
        places.append(cell.column.place)
        starts.append(len(ids))
    return np.array(places, dtype=np.int32), np.array(starts, dtype=np.int64), np.array(ids, dtype=np.int32)


def write_evidence(float[:, :] evidence, const int[::1] starts, list products not None, list have_cells not None):
    """Describe the mentions, in the rows of their candidates. `products` has a list of cells for each product."""
    cdef Py_ssize_t row, rank, title, number = 0
    cdef bint has_cells
    cdef list cells
    cdef Cell cell
    cdef Mention it
    for cells, has_cells in zip(products, have_cells, strict=True):
        title = title_end((<Cell?>cells[0]).document) if cells else 0
        for cell in cells:
            for row in range(starts[number], starts[number + 1]):
                evidence[row, HAS_CELLS] = has_cells
            for rank in range(len(cell.mentions)):
                it, row = cell.mentions[rank], starts[number] + rank
                evidence[row, IS_MENTIONED], evidence[row, IS_FIRST] = 1, rank == 0
                evidence[row, AS_WORDS], evidence[row, AS_ALIAS] = it.as_words, it.as_alias
                evidence[row, AS_QUANTITY] = it.as_quantity
                evidence[row, IN_TITLE], evidence[row, AT_START] = it.start < title, it.start == 0
                evidence[row, LOG_START], evidence[row, LOG_LENGTH] = log1p(it.start) / 5, log(it.end - it.start) / 3
                evidence[row, LOG_MENTIONS] = log(it.count)
                evidence[row, IS_PART], evidence[row, IS_PART_OF_OTHER] = it.is_part, it.is_part_of_other
            number += 1
