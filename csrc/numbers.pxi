# Numbers that are written as several words: 1/2, 1 / 2, 1 1/2, 1 and 1/2, .8, 1 100, 1'000, 16:9 and -20°.

cdef Py_ssize_t denominator_start(str text, Py_ssize_t start):
    """Where the denominator begins if a proper fraction is at `start`, or else 0."""
    cdef Py_ssize_t end = digits_end(text, start), slash = end + (char_at(text, end) == " ")
    if char_at(text, slash) != "/" or not 0 < end - start <= 2:
        return 0
    cdef Py_ssize_t below = slash + 1 + (char_at(text, slash + 1) == " ")
    cdef str digits = text[below:digits_end(text, below)]
    if not (0 < len(digits) <= 2 if below == end + 1 else digits in SPACED_DENOMINATORS):
        return 0
    return below if int(text[start:end]) < int(digits) else 0


cdef bint leads_thousands(str text, Py_ssize_t start, Py_ssize_t end):
    """Whether the digits before a space and three more are thousands: "1 100 g", but not "SPF 50 118 g"."""
    cdef Py_UCS4 before = char_at(text, start - 1)
    if end - start > 3 or before == "-" and char_at(text, start - 2).isalpha():
        return False
    if text[end + 1:end + 4] == "000" or before != " " or not char_at(text, start - 2).isalpha():
        return True
    return end - start == 1 and not text[max(start - 5, 0):start].lower().endswith((" of ", "size "))


cdef Py_ssize_t next_part(str text, Py_ssize_t start, Py_ssize_t end):
    """Where the digits text[start:end] continue as one number, or 0 if they do not."""
    cdef Py_UCS4 sign = char_at(text, end), before = char_at(text, start - 1)
    cdef Py_ssize_t size = end - start, next_size = digits_end(text, end + 1) - end - 1
    # The digits of a code such as "B12", and the decimals of "2.5", have nothing more to come.
    if before.isupper() and before != "X" or is_number_sign(text, start - 1):
        return 0
    cdef Py_ssize_t below = denominator_start(text, start)
    if below or kind_of(before) == LETTER and before not in "xX":
        return below
    if not next_size:
        return end + 5 if text[end:end + 5] == " and " and denominator_start(text, end + 5) else 0
    if sign == "/":
        # "110/220 V" and "16/300 steel" are two numbers each.
        return end + 1 if size == 1 or size == 2 and next_size <= 2 else 0
    if sign in ":·٫" or sign in "'٬" and next_size == 3:
        return end + 1
    if before != "/" and sign in " -" and denominator_start(text, end + 1):
        return end + 1
    if before != "/" and sign == " " and next_size == 3 and leads_thousands(text, start, end):
        return end + 1
    return 0


cdef bint has_leading_sign(str text, Py_ssize_t start):
    """The point of ".8", or the minus of "-20°". Before other numbers, a hyphen is more often a dash."""
    cdef Py_UCS4 sign = char_at(text, start - 1), before = char_at(text, start - 2)
    cdef Py_ssize_t end = digits_end(text, start)
    if sign == ".":
        return before in " \n([-/:=~<>$#,;|" or before in "xX" and not char_at(text, start - 3).isalpha()
    if is_number_sign(text, end):
        end = digits_end(text, end + 1)
    return sign == "-" and before in " \n([:" and text[end:end + 3].lstrip().startswith(("°", "dB"))


cdef void join_numbers(str text, unsigned char* boundaries):
    cdef Py_ssize_t at, end, following, start = 0
    while start < len(text):
        pause_at(start)
        end = digits_end(text, start)
        if end > start:
            if has_leading_sign(text, start):
                boundaries[start] = NUMBER_BOUNDARY
            following = next_part(text, start, end)
            for at in range(end, following + 1):
                boundaries[at] = NUMBER_BOUNDARY
        start = end + 1
