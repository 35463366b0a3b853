# Which cells are worth ranking, and which of a cell's options become its `Value`.

# A guess loses confidence below this share of the attribute's `min_similarity`.
cdef double FAR_SHARE = 0.7
# What a guess loses, as a logit, on a product unlike any that has a filled cell.
cdef double UNFAMILIAR_PENALTY = 2
cdef double MAX_CONFIDENCE = 0.999, REVIEWED_CONFIDENCE = 0.99, MIN_FURTHER_CONFIDENCE = 0.6
cdef tuple VALUE_FIELDS = Value.__slots__

# In place of an attribute's name: the shop fills some cell of such a product.
ANY_CELL = ""


cdef struct Doubts:
    # Each is 1 where there is none.
    double chance  # that the product's category has the attribute
    double applies, familiar  # the familiarity for the attribute, and for `ANY_CELL`
    double near  # how near a labelled product is


cdef inline Doubts doubts_of(str name, dict chances, dict familiarity) except *:
    return Doubts(chances.get(name, 1.0), familiarity.get(name, 1.0), familiarity.get(ANY_CELL, 1.0), 1)


cdef double discounted(double confidence, bint is_evident, Doubts it) noexcept:
    if min(it.chance, it.applies, it.familiar, it.near) >= 1:
        return confidence
    if is_evident:
        return it.chance * confidence * sqrt(sqrt(it.applies))
    confidence = min(sigmoid(logit_of(confidence) - UNFAMILIAR_PENALTY * (1 - it.familiar)), confidence)
    return it.chance * min(it.applies, it.near) * confidence


cdef class Chooser:
    """Its products are `FillInput`s."""

    cdef dict columns, min_similarity
    cdef object matcher, knowledge
    cdef double threshold
    cdef double[FEATURE_COUNT] weights

    def __init__(self, model, knowledge):
        self.columns, self.matcher, self.knowledge = model.index.indexed_columns, model.index.matcher, knowledge
        self.min_similarity, self.threshold = model.summary.min_similarity, model.summary.threshold
        self.weights = model.summary.combination

    def open_cells(self, product):
        """The product's cells with their spans and mentions, less those in which no value could reach the threshold."""
        cdef dict spans = product.spans, chances = product.context.chances, familiarity = product.context.familiarity
        cdef dict reviewed = product.reviewed
        cdef list reads, cells = [], kept = []
        cdef IndexedColumn column
        cdef Cell cell
        document = product.document
        for name in product.attributes:
            column, reads = self.columns[name], to_reads(spans[name]) if name in spans else NOTHING
            if name in reviewed or self.has_hope(column, reads, True, doubts_of(name, chances, familiarity)):
                cell = Cell(column, document)
                cell.reads = reads
                cells.append(cell)
        find_mentions(cells, document, self.matcher)
        for cell in cells:
            name, is_evident = cell.column.name, bool(cell.mentions or cell.reads)
            doubts = doubts_of(name, chances, familiarity)
            if name in reviewed or self.has_hope(cell.column, cell.reads, is_evident, doubts):
                kept.append(cell)
        return kept

    cdef bint has_hope(self, IndexedColumn column, list reads, bint may_be_evident, Doubts doubts) except -1:
        """By the ceilings and the discounts alone, so leaving a cell out never changes an answer."""
        cdef double best = 0
        cdef Read read
        for read in reads:
            best = max(best, read.confidence)
        if may_be_evident and discounted(min(evidence_ceiling(column, best), 1), True, doubts) >= self.threshold:
            return True
        return discounted(guess_ceiling(column, 0), False, doubts) >= self.threshold

    def choose(self, list products not None, list cells not None, const float[::1] similarities):
        """Each product's values by attribute, given its list of merged cells and each cell's `Choices.similarities`."""
        cdef dict values, chances, familiarity, reviewed
        cdef list own, results = []
        cdef Py_ssize_t number = 0
        cdef Cell cell
        cdef Doubts doubts
        cdef double low
        for product, own in zip(products, cells, strict=True):
            chances, familiarity, reviewed = product.context.chances, product.context.familiarity, product.reviewed
            values, rejected = dict.fromkeys(product.attributes), product.job.constraints.rejected
            for cell in own:
                name = cell.column.name
                doubts = doubts_of(name, chances, familiarity)
                low = FAR_SHARE * <double>self.min_similarity.get(name, 0.0)
                if similarities[number] < low:
                    doubts.near = similarities[number] / low
                values[name] = self.value(cell, doubts, reviewed.get(name), rejected.get(name) if rejected else None)
                number += 1
            results.append(values)
        return results

    cdef object value(self, Cell cell, Doubts doubts, reviewed, rejected):
        cdef list options = cell.options
        cdef Option option, best = None
        score_options(cell, self.weights)
        for option in options:
            option.confidence = discounted(option.confidence, has_evidence(option), doubts)
        if reviewed is not None:
            options = [reviewed_option(options, value) for value in reviewed]
        if rejected:
            options = [option for option in options if value_key(option.value) not in rejected]
        for option in options:
            if best is None or option.confidence > best.confidence:
                best = option
        if best is None or best.confidence < self.threshold:
            return None
        values = (best.value,)
        if len(options) > 1 and (cell.column.takes_several or reviewed is not None):
            further = [it for it in options if it is not best and (<Option>it).confidence >= MIN_FURTHER_CONFIDENCE]
            values = in_order_of_text([best, *further])
        return self.make_value(cell, best, values)

    cdef object make_value(self, Cell cell, Option best, tuple values):
        cdef Mention mention = best.mention
        cdef Read read = best.read
        cdef Py_ssize_t start, end
        confidence, source, evidence = <long>(1e4 * min(best.confidence, MAX_CONFIDENCE) + 0.5) / 1e4, "inferred", None
        if has_evidence(best):
            # The mention has the value's own edges, which the span may overrun.
            if mention is not None and (read is None or mention.start < read.end and read.start < mention.end):
                start, end = mention.start, mention.end
            else:
                start, end = read.start, read.end
            own = confidence if read is None else read.confidence
            evidence = make_span(cell.document, start, end, cell.column.name, self.knowledge, own)
            source = "copied" if cell.document.text[start:end].casefold() == best.value.casefold() else "converted"
        return new_frozen(Value, VALUE_FIELDS, (best.value, values, confidence, source, evidence))


cdef Option reviewed_option(list options, str value):
    """It keeps its evidence, if it has any."""
    cdef Option option
    for option in options:
        if option.value == value:
            break
    else:
        option = new_option(value)
    option.confidence = REVIEWED_CONFIDENCE
    return option


cdef tuple in_order_of_text(list options):
    """The options' values. Those that are not in the text come last, the likeliest first."""
    cdef Option it
    cdef list placed = []
    for it in options:
        start = it.read.start if it.read is not None else it.mention.start if it.mention is not None else float("inf")
        placed.append((start, -it.confidence, len(placed), it.value))
    return tuple([value for *_, value in sorted(placed)])
