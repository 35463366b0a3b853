# cython: language_level=3, wraparound=False
"""Matching that ignores letter case, accents, punctuation, spaces and plural endings.

Stored models hold loose keys, so the key of a phrase must never change.
"""

import re
import unicodedata
from functools import lru_cache

import regex

include "characters.pxi"
include "flags.pxi"
include "hashing.pxi"
include "pausing.pxi"

cdef enum:
    LONGEST_GAP = 3
    HEAD = 3

# The point of "1.5" and ".5", the stroke of "1/2" and the plus of "A+" tell values apart. The hyphens of a code do not.
cdef object match_fraction = re.compile(r"(?:\d{1,3}[-/ ](?=\d\d?/))?\d{1,3}[-/:]\d{1,2}(?![-/.,]?\d)").match
cdef dict NUMBER_MARKS = str.maketrans(",-:", ".//", "'")
cdef object ACCENT = re.compile(r"[\u0300-\u036f]")
# Python's own character classes leave out the vowel signs of Indian scripts.
cdef object match_word_character = regex.compile(r"\w").match, match_mark = regex.compile(r"\p{M}").match


cdef inline bint is_word_character(Py_UCS4 c):
    if <unsigned int>c < 128:
        return c.isalnum() or c == "_"
    return c.isalpha() or match_word_character(c) is not None


cdef Py_ssize_t letters_end(str text, Py_ssize_t start) except -1:
    cdef Py_ssize_t end = start + 1
    cdef Py_UCS4 c = char_at(text, end)
    if is_unspaced(text[start]):
        while not char_at(text, end).isalpha() and match_mark(text, end):
            end += 1
        return end
    while is_word_character(c) and not (c.isdecimal() or c == "_" or is_unspaced(c)):
        end += 1
        c = char_at(text, end)
    is_possessive = c == "'" and char_at(text, end + 1) in "sS" and not is_word_character(char_at(text, end + 2))
    return end + 2 * is_possessive


cdef Py_ssize_t number_end(str text, Py_ssize_t start) except -1:
    cdef Py_ssize_t end = digits_end(text, start), before = start - 1 - (char_at(text, start - 1) in "-/:")
    if char_at(text, end) in "-/: " and char_at(text, end + 1).isdecimal():
        if not is_word_character(char_at(text, before)) and (fraction := match_fraction(text, start)):
            return fraction.end()
    while char_at(text, end) in ".," and char_at(text, end + 1).isdecimal():
        end = digits_end(text, end + 1)
    return end


cdef Py_ssize_t word_end(str text, Py_ssize_t start) except -1:
    """`start` itself if no word begins there."""
    cdef Py_UCS4 c = text[start], before = char_at(text, start - 1)
    if c.isalpha():
        return letters_end(text, start)
    if c.isdecimal():
        return number_end(text, start)
    if c == "." and char_at(text, start + 1).isdecimal() and before != "." and not is_word_character(before):
        return digits_end(text, start + 1)
    return start + (c == "+")


cpdef str strip_accents(str text):
    return text if text.isascii() else unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFD", text)))


cdef inline bint has_marks(str word):
    cdef Py_UCS4 c
    for c in word:
        if c in ",-:'":
            return True
    return False


cpdef list scan_words(str text):
    """The start, end and folded form of each run of letters or of digits."""
    cdef Py_ssize_t end, start = 0
    cdef list words = []
    # ASCII has no accents, and folding its case keeps the offsets.
    cdef str word, folded = text.lower() if text.isascii() else None
    while start < len(text):
        end = word_end(text, start)
        if end > start:
            pause_at(len(words))
            word = strip_accents(text[start:end].casefold()) if folded is None else folded[start:end]
            words.append((start, end, word.translate(NUMBER_MARKS) if has_marks(word) else word))
        start = max(end, start + 1)
    return words


# In training, each column asks for the words of a text in turn.
locate_words = lru_cache(maxsize=1)(scan_words)


cdef str singular(str word):
    cdef Py_ssize_t size = len(word)
    if size > 3 and word[size - 1] == "s" and word[size - 2] != "s" and word[size - 4 :].isalpha():
        return word[: size - 1]
    return word


cdef str stem(str word):
    word = singular(word)
    cdef Py_ssize_t size = len(word)
    if size < 4 or word[size - 1] != "e":
        return word
    cdef Py_UCS4 last = word[size - 2]
    if last == "i":
        return word[: size - 2] + "y"
    is_silent = last in "xzo" or size > 4 and last in "lrnd" or word[size - 3 : size - 1] in ("ch", "sh", "ss")
    return word[: size - 1] if is_silent else word


cdef str join(str whole, str singulars, str last):
    """The key of a last word after others, which are given as they stand and in the singular."""
    cdef str joined = whole + last
    # An "s" inside a code is no plural, and neither is that of "Model S".
    if len(singulars) < len(whole) and joined.isalpha():
        joined = singulars + last
    return stem(joined) if len(last) > 1 else joined


def loose_key(str phrase not None):
    """The form that "T-shirt" and "Tshirts" share, as do "ocean-blue" and "Ocean Blue", or "Café" and "cafe"."""
    cdef list words = [word for _, _, word in scan_words(phrase)]
    if not words:
        return ""
    cdef str last = words.pop()
    return join("".join(words), "".join([singular(word) for word in words]), last)


cdef bint stands_alone(str text, Py_ssize_t start, Py_ssize_t end, str key):
    """The "L" of "2L" is no size, and neither is "x l"."""
    return end - start == len(key) and not (char_at(text, start - 1).isdecimal() or char_at(text, end).isdecimal())


cdef class LooseMatcher:
    """Searches texts for the loose keys of `entries`. One matcher can serve all columns."""

    cdef dict entries
    # A Bloom filter of all beginnings of the keys. Its false hits only cost time.
    cdef unsigned char[::1] beginnings
    cdef unsigned int mask

    def __init__(self, dict entries not None):
        cdef unsigned int state
        cdef str key
        cdef Py_UCS4 c
        self.entries, self.mask = entries, (1 << min((16 * sum(map(len, entries)) + 512).bit_length(), 30)) - 1
        self.beginnings = bytearray(self.mask // 8 + 1)
        for key in entries:
            state = SEED
            for c in key:
                state = mix(state, c)
                self.beginnings[(state & self.mask) >> 3] |= 1 << (state & 7)

    def find(self, document):
        """(start, end, key, entry) for every key in the text, ordered by start, then end."""
        cdef str text = document.text, word, whole, singulars, key
        cdef bytes boundaries = document.boundaries
        cdef list words = locate_words(text), found = []
        cdef Py_ssize_t first, last, start, at, end, previous_end
        for first in range(len(words)):
            pause_at(first)
            start, previous_end, word = words[first]
            if not is_edge(boundaries[start]) or not self.continues(word, HEAD):
                continue
            whole = singulars = ""
            for last in range(first, len(words)):
                at, end, word = words[last]
                if last > first and (at - previous_end > LONGEST_GAP or text.find("\n", previous_end, at) >= 0):
                    break
                key = join(whole, singulars, word)
                if key in self.entries and is_edge(boundaries[end]):
                    if len(key) > 2 or stands_alone(text, start, end, key):
                        found.append((start, end, key, self.entries[key]))
                whole, singulars, previous_end = whole + word, singulars + singular(word), end
                if not (self.continues(whole, len(whole)) or self.continues(singulars, len(singulars))):
                    break
        return found

    cdef bint continues(self, str beginning, Py_ssize_t size) except -1:
        """Whether some key may begin with the first `size` characters."""
        cdef unsigned int state = SEED
        cdef Py_ssize_t at
        for at in range(min(size, len(beginning))):
            state = mix(state, beginning[at])
            if not self.beginnings[(state & self.mask) >> 3] & 1 << (state & 7):
                return False
        return True
