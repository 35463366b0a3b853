# What lies between two characters.
cdef enum:
    NO_BOUNDARY = 0
    CASE_BOUNDARY = 1  # "WhiteUPC": a boundary that only the letter case shows
    WORD_BOUNDARY = 2

# The columns of a token table.
cdef enum:
    START = 0
    END = 1
    EDGES = 2
    SHAPE = 3

# The bits of the EDGES column.
cpdef enum Edge:
    OPENS = 1  # a span may begin at this token
    CLOSES = 2  # a span may end at this token
    WALL = 4  # no span holds this token
