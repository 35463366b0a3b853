# cython: language_level=3, boundscheck=False, wraparound=False
"""Where words begin and end, and what each token looks like."""

from unicodedata import category

from numpy import dtype, zeros

include "characters.pxi"
include "flags.pxi"
include "pausing.pxi"

cdef enum Kind:
    SPACE, LETTER, DIGIT, MARK, SINGLE

cdef enum Look:
    LOWER, CAPITALISED, UPPER, SIGN, UNCASED, NUMBER  # NUMBER is the first of seven lengths

cdef enum:
    LOOKS = 12

SHAPES = 1 + 4 * LOOKS

cdef object INT32 = dtype("int32")
cdef tuple SPACED_DENOMINATORS = ("2", "3", "4", "8", "16")


cdef inline Kind kind_of(Py_UCS4 c):
    cdef unsigned int point = <unsigned int>c
    if c == " ":
        return SPACE
    if c.isdecimal():
        return DIGIT
    if c.isalpha():
        return SINGLE if is_unspaced(point) else LETTER
    if point >= 0x300 and category(c)[0] == "M":
        return MARK
    return SINGLE


cdef inline bint is_number_sign(str text, Py_ssize_t at):
    """The point of "24.8" or the comma of "1,000"."""
    return (
        0 < at < len(text) - 1 and text[at] in ".," and text[at - 1].isdecimal() and text[at + 1].isdecimal()
    )


include "numbers.pxi"


cdef inline bint is_clitic(str text, Py_ssize_t at):
    """The "s" of "there's" or the "ll" of "we'll", but not the "Oreal" of "L'Oreal"."""
    cdef Py_ssize_t end = at
    if at < 2 or text[at - 1] != "'" or not text[at - 2].isalpha():
        return False
    while end < len(text) and end - at < 3 and text[end].isalpha():
        end += 1
    return end - at < 3


cdef inline bint is_label_colon(str text, Py_ssize_t at):
    """The colon of "Colour: red", which parts a name from its value."""
    return 0 < at < len(text) - 1 and text[at] == ":" and text[at - 1].isalpha() and text[at + 1] == " "


def find_boundaries(str text not None):
    """Return len(text) + 1 bytes: the kind of boundary before each character, and after the last."""
    cdef Py_ssize_t at, size = len(text)
    cdef Kind kind, last = SPACE
    cdef bytearray found = bytearray(size + 1)
    cdef unsigned char* boundaries = found
    for at in range(size):
        pause_at(at)
        kind = DIGIT if is_number_sign(text, at) else kind_of(text[at])
        if kind == MARK and last != SPACE:
            continue
        if kind == last == LETTER:
            if text[at - 1].islower() and text[at].isupper():
                boundaries[at] = CASE_BOUNDARY
        elif not (kind == last == DIGIT or kind == LETTER and is_clitic(text, at)):
            boundaries[at] = WORD_BOUNDARY
        last = kind
    boundaries[size] = WORD_BOUNDARY
    join_numbers(text, boundaries)
    return bytes(found)


cdef int look_of(str text, Py_ssize_t start, Py_ssize_t end):
    cdef Py_ssize_t size = end - start
    cdef Py_UCS4 first = text[start]
    if first.isdecimal():
        return NUMBER + (size - 1 if size <= 4 else 4 if size <= 7 else 5 if size <= 10 else 6)
    if first.islower():
        return LOWER
    if first.isupper():
        return UPPER if text[end - 1].isupper() else CAPITALISED
    return UNCASED if first.isalpha() else SIGN


cdef void fill_shapes(str text, const unsigned char* boundaries, unsigned char* shapes):
    """Give each character its word's shape: its `Look`, and whether it follows a space or is in a code like B12."""
    cdef Py_ssize_t at, word, end, start = 0
    cdef bint letters, digits
    cdef int shape = 0
    while start < len(text):
        end = start
        letters = digits = False
        while end < len(text) and text[end] not in " \n":
            letters |= text[end].isalpha()
            digits |= text[end].isdecimal()
            end += 1
        for at in range(start, end):
            pause_at(at)
            if boundaries[at] or at == start:
                word = at + 1
                while not boundaries[word]:
                    word += 1
                shape = 1 + 4 * look_of(text, at, word) + 2 * (letters and digits)
            shapes[at] = shape + (at == start)
        start = end + 1


cdef list split_tokens(str text, pieces, bint by_word, wall):
    """The text's tokens as id, start, end, id, start, end, and so on."""
    cdef Py_ssize_t k, at, start = 0, size = len(text)
    cdef tuple piece
    cdef list found = []
    for at in range(size + 1):
        pause_at(at)
        if at < size and text[at] != "\n" and not (by_word and text[at] == " "):
            continue
        piece = pieces[text[start:at]]
        for k in range(0, len(piece) - 2, 3):
            pause_at(k)
            found.append(piece[k])
            found.append(start + <Py_ssize_t>piece[k + 1])
            found.append(start + <Py_ssize_t>piece[k + 2])
        if at < size and text[at] == "\n":
            found += (wall, at, at + 1)
        start = at + 1
    return found


def tokenize(str text not None, bytes boundaries not None, pieces, bint by_word, wall, bint label_colons):
    """Return the token ids, and an int32 table with a row (start, end, edges, shape) for each token.

    The text is cut at each line break, which becomes the token `wall`, and with `by_word` at each space too.
    `pieces` maps each part to its tokens, as a flat tuple of ids, starts and ends.

    Offsets lose their leading space and gain their trailing accents. A token opens or closes a span only at a
    boundary, never with a separator, and never inside a character that several tokens share. With `label_colons`,
    no span crosses "Colour: red".
    """
    if len(boundaries) != len(text) + 1:
        raise ValueError("The boundaries belong to another text.")
    cdef list found = split_tokens(text, pieces, by_word, wall)
    return found[::3], describe_tokens(text, boundaries, found, label_colons)


cdef describe_tokens(str text, const unsigned char* boundaries, list found, bint label_colons):
    cdef Py_ssize_t index, start, end, size = len(text), count = len(found) // 3
    cdef bytearray buffer = bytearray(size + 1)
    cdef unsigned char* shapes = buffer
    fill_shapes(text, boundaries, shapes)
    table = zeros((count, 4), INT32)
    cdef int[:, ::1] tokens = table
    for index in range(count):
        pause_at(index)
        start, end = found[3 * index + 1], found[3 * index + 2]
        if not 0 <= start <= end <= size:
            raise ValueError(f"The offsets ({start}, {end}) lie outside the text.")
        while start < end and text[start] == " ":
            start += 1
        if index and start < end < tokens[index - 1, END]:
            end = tokens[index - 1, END]
        while start < end < size and kind_of(text[end]) == MARK:
            end += 1
        tokens[index, START] = start
        tokens[index, END] = end
        if start == end:
            continue
        tokens[index, SHAPE] = shapes[start]
        if text[start] == "\n" or label_colons and is_label_colon(text, start):
            tokens[index, EDGES] = WALL
            continue
        if boundaries[start] == NUMBER_BOUNDARY or not boundaries[start] and index and tokens[index - 1, EDGES] & JOINED:
            tokens[index, EDGES] |= JOINED
        if is_edge(boundaries[start]) and text[start] not in ",;:|/)]":
            tokens[index, EDGES] |= OPENS
        if is_edge(boundaries[end]) and text[end - 1] not in ",;:|/([":
            tokens[index, EDGES] |= CLOSES
        if index and tokens[index - 1, END] > start:
            tokens[index, EDGES] &= ~OPENS
            tokens[index - 1, EDGES] &= ~CLOSES
    return table
