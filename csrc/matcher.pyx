# cython: language_level=3, boundscheck=False, wraparound=False
"""Finds known values in a text, at a cost that does not depend on how many there are.

A value's key is its words in lower case with one space between them, so "100ML" and "100 ml" share one.
From each word of the text, the search adds words for as long as they are the beginning of some key.
"""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData

cdef extern from "Python.h":
    Py_UCS4 Py_UNICODE_TOLOWER(Py_UCS4)
    Py_UCS4 Py_UNICODE_TOUPPER(Py_UCS4)
    Py_UCS4* PyUnicode_AsUCS4Copy(object) except NULL

include "flags.pxi"

cdef struct Word:
    Py_ssize_t start, end  # in the text
    Py_ssize_t key_start, key_end  # in the text's key


cdef inline Py_UCS4 fold_case(Py_UCS4 c):
    if <unsigned int>c < 128:
        return <unsigned int>c + 32 * ("A" <= c <= "Z")
    # Going through upper case gives the two lower-case Greek sigmas one key.
    return Py_UNICODE_TOLOWER(Py_UNICODE_TOUPPER(c))


def mask_digits(str text not None):
    """The text with each digit as 0."""
    cdef Py_ssize_t at
    cdef Py_UCS4* masked = PyUnicode_AsUCS4Copy(text)
    try:
        for at in range(len(text)):
            if masked[at].isdecimal():
                masked[at] = "0"
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, masked, len(text))
    finally:
        PyMem_Free(masked)


cdef class Words:
    """The words of text[start:end], with their joint key."""

    cdef Word* words
    cdef Py_ssize_t count
    cdef str text
    cdef bytes boundaries
    cdef readonly str key

    def __cinit__(self, str text not None, bytes kinds not None, Py_ssize_t start, Py_ssize_t end):
        cdef Py_ssize_t at, size = 0
        cdef const unsigned char* boundaries = kinds
        self.text, self.boundaries = text, kinds
        if len(kinds) != len(text) + 1 or not 0 <= start <= end <= len(text):
            raise ValueError("The boundaries or the range belong to another text.")
        self.words = <Word*>PyMem_Malloc((end - start + 1) * sizeof(Word))
        cdef Py_UCS4* key = <Py_UCS4*>PyMem_Malloc((2 * (end - start) + 1) * sizeof(Py_UCS4))
        try:
            if not self.words or not key:
                raise MemoryError
            for at in range(start, end):
                if text[at] == " ":
                    continue
                if boundaries[at] or not self.count:
                    if self.count and boundaries[at] >= WORD_BOUNDARY:
                        key[size] = " "
                        size += 1
                    self.words[self.count].start = at
                    self.words[self.count].key_start = size
                    self.count += 1
                key[size] = fold_case(text[at])
                size += 1
                self.words[self.count - 1].end = at + 1
                self.words[self.count - 1].key_end = size
            self.key = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, key, size)
        finally:
            PyMem_Free(key)

    def __dealloc__(self):
        PyMem_Free(self.words)


cdef inline bint is_unit(str text, Py_ssize_t start, Py_ssize_t end):
    """One or two letters that touch a digit: the "L" of "2L" and the "XL" of "2XL" are not sizes."""
    if end - start > 2 or not (text[start].isalpha() and text[end - 1].isalpha()):
        return False
    if <unsigned int>text[start] >= 0x2E80:
        return False
    return start > 0 and text[start - 1].isdecimal() or end < len(text) and text[end].isdecimal()


cdef class Matcher:
    """Searches texts for the keys of `entries`, which must not change afterwards."""

    cdef dict entries
    cdef set beginnings
    cdef Py_ssize_t longest

    def __init__(self, dict entries not None):
        cdef str key
        cdef Py_ssize_t at
        self.entries = entries
        self.beginnings = set()
        for key in entries:
            self.longest = max(self.longest, len(key))
            for at in range(len(key)):
                if key[at] == " ":
                    self.beginnings.add(key[:at])

    def find(self, text, boundaries, start, end):
        """Return (start, end, key, entry) for every key in text[start:end], ordered by start, then end."""
        return self.find_in(Words(text, boundaries, start, end))

    def find_in(self, Words words not None, bint masked=False):
        """The same for ready words. With `masked`, each of their digits counts as 0."""
        cdef str key, text = words.text, joint = mask_digits(words.key) if masked else words.key
        cdef const unsigned char* boundaries = words.boundaries
        cdef Py_ssize_t i, j
        cdef Word* first
        cdef Word* last
        cdef list found = []
        for i in range(words.count):
            first = &words.words[i]
            if not is_edge(boundaries[first.start]):
                continue
            for j in range(i, words.count):
                last = &words.words[j]
                if last.key_end - first.key_start > self.longest or not boundaries[last.end]:
                    break
                key = joint[first.key_start:last.key_end]
                entry = self.entries.get(key)
                if entry is not None and is_edge(boundaries[last.end]) and not is_unit(text, first.start, last.end):
                    found.append((first.start, last.end, key, entry))
                if boundaries[last.end] >= WORD_BOUNDARY and key not in self.beginnings:
                    break
        return found
