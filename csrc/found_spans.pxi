# The columns of the table that `search_spans` returns.
cdef enum:
    ROW, FIRST, LAST, SCORE, MARGIN, LOG_PROBABILITY, INSIDE, COLUMNS
