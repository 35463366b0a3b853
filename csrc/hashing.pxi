# Stored models hold these hashes, so the function, FNV-1a, must never change.
cdef unsigned int SEED = 2166136261


cdef inline unsigned int mix(unsigned int state, unsigned int more) noexcept:
    return (state ^ more) * 16777619u
