cdef inline Py_UCS4 char_at(str text, Py_ssize_t at):
    """Beyond either end of the text there is a space."""
    if 0 <= at < len(text):
        return text[at]
    return " "


cdef inline Py_ssize_t digits_end(str text, Py_ssize_t at):
    while char_at(text, at).isdecimal():
        at += 1
    return at


cdef inline bint is_unspaced(unsigned int point) noexcept:
    """In Thai, Lao, Burmese, Khmer and CJK, spaces do not tell where a value ends."""
    return 0xE00 <= point < 0xF00 or 0x1000 <= point < 0x10A0 or 0x1780 <= point < 0x1800 or point >= 0x2E80
