from cpython.object cimport PyObject_GenericSetAttr

include "untracked.pxi"


cdef object new_frozen(kind, tuple fields, tuple values):
    """What the constructor of a frozen dataclass does, several times faster. The values must be immutable too."""
    cdef Py_ssize_t at
    instance = kind.__new__(kind)
    for at in range(len(values)):
        PyObject_GenericSetAttr(instance, fields[at], values[at])
    return untracked(instance)
