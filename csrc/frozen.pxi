from cpython.object cimport PyObject_GenericSetAttr


cdef object new_frozen(kind, tuple fields, tuple values):
    """What the constructor of a frozen dataclass does, several times faster."""
    cdef Py_ssize_t at
    instance = kind.__new__(kind)
    for at in range(len(values)):
        PyObject_GenericSetAttr(instance, fields[at], values[at])
    return instance
