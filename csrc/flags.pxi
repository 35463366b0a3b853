# What lies between two characters.
cpdef enum Boundary:
    NO_BOUNDARY = 0
    CASE_BOUNDARY = 1  # "WhiteUPC": a boundary that only the letter case shows
    WORD_BOUNDARY = 2
    NUMBER_BOUNDARY = 3  # between the parts of "1 1/2": separate words in a key, but no value begins or ends here

cdef inline bint is_edge(unsigned char boundary) noexcept nogil:
    """Whether a value may begin or end at this boundary."""
    return boundary == CASE_BOUNDARY or boundary == WORD_BOUNDARY

# The columns of a token table. Python imports them from `runtime._words`.
cpdef enum:
    START = 0
    END = 1
    EDGES = 2
    SHAPE = 3

# The bits of the EDGES column.
cpdef enum Edge:
    OPENS = 1  # a span may begin at this token
    CLOSES = 2  # a span may end at this token
    WALL = 4  # no span holds this token
    JOINED = 8  # this token continues a number such as "1 1/2"
