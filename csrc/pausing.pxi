from runtime.pausing import pause

# A prime, so that a loop which skips every second or third place still meets its multiples.
cdef enum:
    PAUSE_STEPS = 8191


cdef inline int pause_at(Py_ssize_t step) except -1:
    """For loops over a whole text, which may have a million characters."""
    if step >= PAUSE_STEPS and step % PAUSE_STEPS == 0:
        pause()
    return 0
