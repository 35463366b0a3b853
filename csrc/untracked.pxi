cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void*)


cdef inline object untracked(container):
    """Hide a container that can be in no reference cycle from the garbage collector.

    A batch has thousands that live until its end. They would set off full collections, which walk the whole model.
    """
    PyObject_GC_UnTrack(<void*>container)
    return container
