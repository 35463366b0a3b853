# One cell's options: the ranked candidates and the reader's spans, merged and given one score.

# A candidate below this logit matters only if the reader found it too.
cdef double MIN_LOGIT = -3.5, MAX_LOGIT = 6
# In a column with this share of its cells in the text, a value that the reader passed over is not believed.
cdef double LITERAL = 0.9
# From this share on, nothing is inferred.
cdef double COPIED = 0.98
COPIED_COLUMN = COPIED
# Enough to be proposed, and too little to be written by default.
cdef double UNSUPPORTED_GUESS = 0.75

# What `Summary.combination` weighs, in its order. All that is about the reader counts as far as the reader is trusted.
cdef enum:
    # For a ranked option:
    RANKED
    RANKED_LOGIT
    ALSO_READ
    ALSO_READ_CONFIDENCE
    PASSED_OVER  # mentioned, but not read
    OTHER_SPAN  # another span's confidence
    OTHER_SPAN_AGAINST_GUESS  # the same, if the option is not mentioned
    SPAN_AROUND  # the confidence of a longer span around the mention
    # For one that only the reader found:
    ONLY_READ
    READ_LOGIT
    RANKED_OUTSIDE  # the best ranked chance outside the span
    RANKED_INSIDE
    OTHER_READ
    LOG_RELIABILITY  # of the conversion
    LOG_NOVELTY  # of the column, unless it copies all its cells
    SHARE_IN_TEXT
    FEATURE_COUNT


cdef inline double sigmoid(double logit) noexcept:
    return 0.5 + 0.5 * tanh(logit / 2)


cdef inline double logit_of(double chance) noexcept:
    return log((chance + 1e-3) / (1.001 - chance))


cdef inline double read_confidence(Option option) noexcept:
    return 0 if option.read is None else option.read.confidence


cdef inline bint has_evidence(Option option) noexcept:
    return option.read is not None or option.mention is not None


cdef inline bint is_inside(Option option, Read read) noexcept:
    return option.mention is not None and read.start <= option.mention.start and option.mention.end <= read.end


cdef Option new_option(str value):
    cdef Option option = Option.__new__(Option)
    option.value = value
    return option


def merge_options(list cells not None, const int[::1] starts, const int[::1] ids, const float[::1] logits, assets):
    """Give each cell its options, from its ranked candidates and its spans."""
    cdef dict listed = assets.knowledge.listed
    cdef Py_ssize_t number = 0, row, rank
    cdef Cell cell
    cdef Option option
    cdef Mention mention
    cdef list ranked
    negatable, whole_ranges = assets.profile.negatable, assets.profile.whole_ranges
    for cell in cells:
        ranked = []
        for row in range(starts[number], starts[number + 1]):
            rank = row - starts[number]
            mention = cell.mentions[rank] if rank < len(cell.mentions) else None
            if mention is None:
                if logits[row] <= MIN_LOGIT:
                    continue
            elif (ids[row] < 0 and cell.column.is_closed) or (mention.is_negated and cell.column.name not in negatable):
                continue
            elif mention.is_range_end and cell.column.name in whole_ranges:
                continue
            option = new_option(cell.candidate(rank, ids[row]))
            option.is_ranked, option.logit, option.mention = True, logits[row], mention
            ranked.append(option)
        if cell.reads:
            ranked = join_reads(cell, ranked, listed.get(cell.column.name))
        ranked = [option for option in ranked if option.read is not None or option.logit > MIN_LOGIT]
        cell.options = untracked(ranked) if ranked else NOTHING
        number += 1


cdef list join_reads(Cell cell, list ranked, dict spellings):
    """Put each span in the column's form, and join it to the candidate that has that value.

    `spellings` has the values that the user listed for the column, if there are any.
    """
    cdef IndexedColumn column = cell.column
    cdef Option option
    cdef Read read
    cdef dict by_value = {option.value: option for option in ranked}
    for read in cell.reads:
        key = cell.document.key(read.start, read.end) if spellings else None
        listed = spellings.get(key) if spellings else None
        option = mentioned_at(ranked, read)
        if option is not None and option.read is None:
            # The user's alias overrules the column's own spelling.
            is_alias = listed is not None and value_key(listed) != key
            if is_alias or column.prefers_known:
                option.read, option.value = read, listed if is_alias else option.value
                continue
        words = cell.document.text[read.start : read.end]
        value, reliability = (listed, 1.0) if listed is not None else column.convention.convert(words)[0]
        at = column.ids.get(value)
        if at is None:
            at = column.ids.get(cell.document.key(read.start, read.end) if value == words else value_key(value))
        option = by_value.get(value if at is None else column.values[at]) or by_value.get(value)
        if option is None and at is None and column.is_closed and listed is None:
            # "Navy" may be all that the column keeps of "Navy Stripe".
            option = best_inside(ranked, read)
        elif option is None:
            option = by_value[value] = new_option(value)
            option.reliability = reliability
        elif at is not None and not column.prefers_known:
            option.value = value
        if option is not None and option.read is None:
            option.read, option.is_listed = read, listed is not None and key not in column.ids
    return list(by_value.values())


cdef Option mentioned_at(list ranked, Read read):
    """The option whose mention is the span, if there is just one."""
    cdef Option option, found = None
    for option in ranked:
        if option.mention is not None and option.mention.start == read.start and option.mention.end == read.end:
            if found is not None:
                return None
            found = option
    return found


cdef Option best_inside(list ranked, Read read):
    cdef Option option, best = None
    for option in ranked:
        if is_inside(option, read) and (best is None or option.logit > best.logit):
            best = option
    return best


cdef void describe_option(Option option, Cell cell, double* row):
    cdef IndexedColumn column = cell.column
    cdef double trust = column.in_text * column.has_reader, other = 0, around = 0
    cdef Option it
    cdef Py_ssize_t at
    for at in range(FEATURE_COUNT):
        row[at] = 0
    for it in cell.options:
        if it.read is not None and it is not option:
            other = max(other, it.read.confidence * (not column.takes_several))
            around = max(around, it.read.confidence * is_inside(option, it.read))
    if option.is_ranked:
        row[RANKED], row[RANKED_LOGIT] = 1, max(min(option.logit, MAX_LOGIT), -MAX_LOGIT)
        row[ALSO_READ], row[ALSO_READ_CONFIDENCE] = trust * (option.read is not None), trust * read_confidence(option)
        row[OTHER_SPAN], row[SPAN_AROUND] = trust * other, trust * around
        if option.mention is None:
            row[OTHER_SPAN_AGAINST_GUESS] = trust * other
        else:
            row[PASSED_OVER] = trust - row[ALSO_READ]
        return
    for it in cell.options:
        if it.is_ranked and is_inside(it, option.read):
            row[RANKED_INSIDE] = max(row[RANKED_INSIDE], sigmoid(it.logit))
        elif it.is_ranked and not column.takes_several:
            row[RANKED_OUTSIDE] = max(row[RANKED_OUTSIDE], sigmoid(it.logit))
    row[ONLY_READ], row[READ_LOGIT], row[OTHER_READ] = 1, logit_of(option.read.confidence), other
    row[LOG_RELIABILITY], row[SHARE_IN_TEXT] = log(option.reliability + 0.02), column.in_text
    row[LOG_NOVELTY] = log(column.novelty + 0.01) * min((1 - column.in_text) / (1 - LITERAL), 1)


cdef void score_options(Cell cell, const double* weights):
    cdef IndexedColumn column = cell.column
    cdef double[FEATURE_COUNT] row
    cdef double logit, ceiling, stated = 0, total = 0
    cdef Option option, best = None
    cdef Py_ssize_t at
    for option in cell.options:
        stated = max(stated, read_confidence(option))
    for option in cell.options:
        describe_option(option, cell, row)
        logit = 0
        for at in range(FEATURE_COUNT):
            logit += weights[at] * row[at]
        if has_evidence(option):
            ceiling = evidence_ceiling(column, read_confidence(option))
        else:
            ceiling = guess_ceiling(column, stated)
        option.confidence = max(min(sigmoid(logit), ceiling), option.is_listed * read_confidence(option))
        total += option.confidence
        if best is None or option.confidence > best.confidence:
            best = option
    if total > 1 and not column.takes_several:
        best.confidence /= total


# Two limits for what filled cells hardly ever show, so that no weight can be learned for it.


cdef inline double guess_ceiling(IndexedColumn column, double stated) noexcept:
    """In a column that is taken from the text, a guess does not overrule a span of the confidence `stated`."""
    if column.in_text >= COPIED:
        return 0
    cdef double ceiling = 1 if column.takes_several else 1 - column.in_text * column.in_text * stated / 2
    return ceiling if column.supports_guesses else min(ceiling, UNSUPPORTED_GUESS)


cdef inline double evidence_ceiling(IndexedColumn column, double read) noexcept:
    """Only the reader was taught words such as "compatible with Nike", so it can object."""
    return (1 if not column.has_reader else 0.1 if column.in_text >= LITERAL else 0.75) + 2 * read
