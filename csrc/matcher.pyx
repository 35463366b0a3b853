# cython: language_level=3, boundscheck=False, wraparound=False
"""Finds known values in a text, at a cost that does not depend on how many there are.

A value's key is its words in lower case with one space between them, so "100ML" and "100 ml" share one.
From each word of the text, the search adds words for as long as they are the beginning of some key.
"""

from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.stdint cimport uint32_t, uint64_t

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


cdef struct Slot:
    uint64_t hash  # 0 in an empty slot
    uint32_t entry  # 1 + the index of the key that has this hash, or 0
    bint begins  # whether some key goes on after these words

cdef uint64_t EMPTY_HASH = 14695981039346656037ULL


cdef inline uint64_t extended(uint64_t hash, Py_UCS4 c) noexcept:
    """FNV-1a, which can take a word at a time."""
    return (hash ^ <uint64_t>c) * 1099511628211ULL


cdef class Matcher:
    """Searches texts for the keys of `entries`, which must not change afterwards.

    It looks words up by their hash, since making a string of each would take most of the time.
    """

    cdef list items
    cdef Slot* slots
    cdef uint64_t mask
    cdef Py_ssize_t longest

    def __cinit__(self, dict entries not None):
        cdef str key
        cdef Py_UCS4 c
        cdef uint64_t hash
        cdef uint32_t number = 0
        self.items = list(entries.items())
        words = sum([1 + key.count(" ") for key in entries])
        # At most two thirds of the slots are taken.
        self.mask = (1 << (3 * words // 2 + 1).bit_length()) - 1
        self.slots = <Slot*>PyMem_Calloc(self.mask + 1, sizeof(Slot))
        if not self.slots:
            raise MemoryError
        for key in entries:
            self.longest, hash, number = max(self.longest, len(key)), EMPTY_HASH, number + 1
            for c in key:
                if c == " ":
                    self.claim(hash).begins = True
                hash = extended(hash, c)
            self.claim(hash).entry = number

    def __dealloc__(self):
        PyMem_Free(self.slots)

    def __reduce__(self):
        return Matcher, (dict(self.items),)

    cdef inline Slot* slot(self, uint64_t hash) noexcept:
        """The hash's slot, or the empty one where it would go."""
        cdef uint64_t at = (hash ^ hash >> 32) & self.mask
        while self.slots[at].hash and self.slots[at].hash != hash | 1:
            at = (at + 1) & self.mask
        return &self.slots[at]

    cdef inline Slot* claim(self, uint64_t hash) noexcept:
        cdef Slot* slot = self.slot(hash)
        slot.hash = hash | 1
        return slot

    def find(self, text, boundaries, start, end):
        """Return (start, end, key, entry) for every key in text[start:end], ordered by start, then end."""
        return self.find_in(Words(text, boundaries, start, end))

    def find_in(self, Words words not None, bint masked=False):
        """The same for ready words. With `masked`, each of their digits counts as 0."""
        cdef str text = words.text, joint = mask_digits(words.key) if masked else words.key
        cdef const unsigned char* boundaries = words.boundaries
        cdef Py_ssize_t i, j, at
        cdef uint64_t hash
        cdef Word* first
        cdef Word* last
        cdef Slot* slot
        cdef list found = []
        for i in range(words.count):
            first = &words.words[i]
            if not is_edge(boundaries[first.start]):
                continue
            hash, at = EMPTY_HASH, first.key_start
            for j in range(i, words.count):
                last = &words.words[j]
                if last.key_end - first.key_start > self.longest or not boundaries[last.end]:
                    break
                while at < last.key_end:
                    hash, at = extended(hash, joint[at]), at + 1
                slot = self.slot(hash)
                if slot.entry and is_edge(boundaries[last.end]) and not is_unit(text, first.start, last.end):
                    key, entry = <tuple>self.items[slot.entry - 1]
                    if len(<str>key) == at - first.key_start and joint.startswith(key, first.key_start):
                        found.append((first.start, last.end, key, entry))
                if boundaries[last.end] >= WORD_BOUNDARY and not slot.begins:
                    break
        return found
