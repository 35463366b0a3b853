# The known values that the catalogue implies for a text, and what it says of each candidate.

# What the catalogue says of a candidate. The "gaps" are to the attribute's best value by the same measure.
cdef enum:
    IS_KNOWN, LOG_COUNT, CERTAINTY, PROBABILITY, LOG_PROBABILITY, BEST_PROBABILITY, WIDE_VOTE, NEAR_VOTE
    NEAREST, NEAREST_GAP, NAME_OVERLAP, NAME_OVERLAP_GAP, CENTROID, CENTROID_GAP, NAME_COSINE, NAME_COSINE_GAP
    RIDGE_SCORE, RIDGE_GAP, RULE_PRECISION, RULE_GAP, SIGNALS

# The measures that every known value has.
cdef enum:
    LINEAR, RIDGE, RULE, WIDE, NEAR, CLOSEST, OVERLAP, BY_CENTROID, BY_NAME, MEASURES

cdef enum:
    NEIGHBOURS = 40
    PROPOSED = 12  # the most candidates that the measures add for one attribute

SIGNAL_COUNT = SIGNALS
cdef float MIN_SIMILARITY = 0.015
# Embeddings have length 1. As 16-bit integers they keep five digits, and multiply four times as fast.
cdef float FIXED_POINT = 32000


cdef Py_ssize_t largest(
    const float* values, Py_ssize_t low, Py_ssize_t high, float floor, int* places, Py_ssize_t top_k
) noexcept nogil:
    """Write the places of the `top_k` largest values above the floor, the largest first, and return their number."""
    cdef Py_ssize_t at, rank, count = 0
    for at in range(low, high):
        if values[at] > floor:
            count = min(count + 1, top_k)
            rank = count - 1
            while rank and values[places[rank - 1]] < values[at]:
                places[rank] = places[rank - 1]
                rank -= 1
            places[rank] = at
            if count == top_k:
                floor = values[places[count - 1]]
    return count


cdef inline float cosine(const short* one, const short* other, Py_ssize_t size) noexcept nogil:
    cdef int total = 0
    cdef Py_ssize_t at
    for at in range(size):
        total += one[at] * other[at]
    return total / (FIXED_POINT * FIXED_POINT)


@cython.final
cdef class Runs:
    """A matrix of values, with each row cut into runs of one attribute. So a product pays only for its attributes."""

    cdef Sparse matrix
    cdef const long long[::1] firsts, starts  # each row's first run, and each run's first entry
    cdef const int[::1] attributes

    def __init__(self, Sparse matrix, offsets):
        row_starts, columns = matrix.parts[:2]
        owners = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))[columns]
        is_start = np.diff(owners, prepend=np.int32(-1), append=np.int32(-1)) != 0
        is_start[row_starts] = True
        starts = np.flatnonzero(is_start).astype(np.int64)
        self.matrix, self.starts, self.attributes = matrix, starts, owners[starts[: len(starts) - 1]]
        self.firsts = np.searchsorted(starts, row_starts).astype(np.int64)

    cdef inline void add_row(self, Py_ssize_t row, float factor, const unsigned char* wanted, float* sums) noexcept nogil:
        cdef Py_ssize_t run = self.firsts[row], end = self.firsts[row + 1], first
        while run < end:
            first = run
            while run < end and wanted[self.attributes[run]]:
                run += 1
            if run > first:
                self.matrix.add_entries(self.starts[first], self.starts[run], factor, sums)
            run += 1


@cython.final
cdef class Scratch:
    """The measures of one product. Only those of its `wanted` attributes mean anything."""

    cdef float[:, ::1] measures
    cdef float[::1] similarities
    cdef unsigned char[::1] wanted
    cdef short[::1] embedding
    cdef float[MEASURES] tops, sums  # over the values of the attribute at hand


cdef class ValueScorer:
    """Proposes known values for a text, and describes candidates. The values of one attribute have ids in a run."""

    cdef Sparse rules, names, products, cells
    cdef Runs linear, ridge
    cdef const long long[::1] offsets
    cdef const float[::1] counts
    cdef const short[:, :, ::1] vectors
    cdef const unsigned char[::1] is_embedded

    def __init__(self, linear, rules, names, products, cells, ridge, offsets, counts, vectors):
        """
        linear, names  (features, values)    the classifier, and the features of each value's own name
        rules          (features, values)    a decision list: the share of a feature's products that have the value
        products       (features, products)  the labelled products, for finding the nearest neighbours
        cells, ridge   (products, values)    their values, and their weights in a kernel ridge regression
        offsets        (attributes + 1,)     where each attribute's values begin
        vectors        (values, 2, size)     the mean embedding of a value's products, and that of its name
        """
        self.rules, self.names, self.products, self.cells = rules, names, products, cells
        self.offsets, self.counts = offsets, counts
        if not (
            linear.width == names.width == cells.width == ridge.width == rules.width == len(counts) == len(vectors)
            and linear.height == names.height == products.height == rules.height
            and products.width == cells.height == ridge.height
            and vectors.shape[1] == 2
            and divides(self.offsets, len(counts))
        ):
            raise ValueError("The parts of the index do not fit together.")
        self.linear, self.ridge = Runs(linear, offsets), Runs(ridge, offsets)
        self.vectors = np.rint(vectors * np.float32(FIXED_POINT)).astype(np.int16)
        # A number has no embedding of its name, and its products' would say little.
        self.is_embedded = vectors[:, 1].any(1).view(np.uint8)

    def describe(
        self,
        Sparse vectors not None,
        const float[:, ::1] embeddings,
        const long long[::1] firsts,
        const int[::1] attributes,
        const long long[::1] found_starts,
        const int[::1] found,
        Py_ssize_t width,
    ):
        """The candidates of many cells: those `found` in the text, then the known values that score best.

        vectors, embeddings  (products, …)    the texts
        firsts               (products + 1,)  where each product's cells begin
        attributes           (cells,)         their places in the index
        found_starts         (cells + 1,)     where each cell's part of `found` begins
        found                                 a value's place in its column, or -1 for a new one

        Returns where each cell's candidates begin; each candidate's place in its column; its signals, padded with
        zeros to `width`; and for each cell the similarity of the nearest product that has the attribute.
        """
        cdef Py_ssize_t product, cell, at, first, low, count = 0, cells = attributes.shape[0]
        if vectors.width != self.names.height or embeddings.shape[1] != self.vectors.shape[2] or width < SIGNALS:
            raise ValueError("The vectors, the embeddings or the signals have the wrong size.")
        if not (
            vectors.height == embeddings.shape[0] == firsts.shape[0] - 1
            and found_starts.shape[0] == cells + 1
            and divides(firsts, cells)
            and divides(found_starts, found.shape[0])
            and is_within(attributes, self.offsets.shape[0] - 1)
        ):
            raise ValueError("The products, cells and attributes do not fit together.")
        for cell in range(cells):
            for at in range(found_starts[cell], found_starts[cell + 1]):
                if not -1 <= found[at] < self.offsets[attributes[cell] + 1] - self.offsets[attributes[cell]]:
                    raise ValueError("The value belongs to another attribute.")
        size = PROPOSED * cells + found.shape[0]
        start_table, id_table = np.zeros(cells + 1, np.int32), np.empty(size, np.int32)
        signal_table, nearest_table = np.empty((size, width), np.float32), np.empty(cells, np.float32)
        cdef int[::1] starts = start_table, ids = id_table
        cdef float[:, ::1] signals = signal_table
        cdef float[::1] nearest = nearest_table
        cdef Scratch scratch = self.new_scratch()
        with nogil:
            for product in range(vectors.height):
                if firsts[product] == firsts[product + 1]:
                    continue
                self.clear(scratch, &attributes[firsts[product]], firsts[product + 1] - firsts[product])
                self.add_features(scratch, vectors, product)
                self.add_neighbours(scratch)
                for at in range(embeddings.shape[1]):
                    scratch.embedding[at] = <short>rintf(embeddings[product, at] * FIXED_POINT)
                for cell in range(firsts[product], firsts[product + 1]):
                    low, first = self.offsets[attributes[cell]], count
                    for at in range(found_starts[cell], found_starts[cell + 1]):
                        ids[count] = found[at] + low if found[at] >= 0 else -1
                        count += 1
                    self.measure(scratch, low, self.offsets[attributes[cell] + 1])
                    count = first + propose(scratch, low, self.offsets[attributes[cell] + 1], &ids[first], count - first)
                    memset(&signals[first, 0], 0, (count - first) * width * sizeof(float))
                    for at in range(first, count):
                        self.write(&signals[at, 0], scratch, ids[at])
                        ids[at] = max(ids[at] - low, -1)
                    starts[cell + 1], nearest[cell] = count, scratch.tops[CLOSEST]
        return start_table, id_table[:count], signal_table[:count], nearest_table

    cdef Scratch new_scratch(self):
        cdef Scratch scratch = Scratch.__new__(Scratch)
        scratch.measures = np.zeros((MEASURES, self.counts.shape[0] + 1), dtype=np.float32)
        scratch.similarities = np.empty(self.products.width + 1, dtype=np.float32)
        scratch.wanted = np.empty(self.offsets.shape[0], dtype=np.uint8)
        scratch.embedding = np.empty(self.vectors.shape[2] + 1, dtype=np.int16)
        return scratch

    cdef void clear(self, Scratch scratch, const int* attributes, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t at, kind, low, size
        memset(&scratch.similarities[0], 0, self.products.width * sizeof(float))
        memset(&scratch.wanted[0], 0, scratch.wanted.shape[0])
        for at in range(count):
            low, scratch.wanted[attributes[at]] = self.offsets[attributes[at]], True
            size = self.offsets[attributes[at] + 1] - low
            for kind in range(MEASURES):
                memset(&scratch.measures[kind, low], 0, size * sizeof(float))

    cdef void add_features(self, Scratch scratch, Sparse vectors, Py_ssize_t product) noexcept nogil:
        cdef Py_ssize_t at, entry, feature, value
        self.products.add(vectors, product, &scratch.similarities[0])
        for at in range(vectors.starts[product], vectors.starts[product + 1]):
            feature = vectors.columns[at]
            self.linear.add_row(feature, vectors.weights[at], &scratch.wanted[0], &scratch.measures[LINEAR, 0])
            self.names.add_row(feature, 1, &scratch.measures[OVERLAP, 0])
            for entry in range(self.rules.starts[feature], self.rules.starts[feature + 1]):
                value = self.rules.columns[entry]
                scratch.measures[RULE, value] = max(scratch.measures[RULE, value], self.rules.weights[entry])

    cdef void add_neighbours(self, Scratch scratch) noexcept nogil:
        """The ridge regression, and two votes of the nearest products: of all of them, and mostly of the very nearest."""
        cdef const float* similarities = &scratch.similarities[0]
        cdef int[NEIGHBOURS] nearest
        cdef Py_ssize_t at, entry, value
        cdef float similarity, wide, near
        for at in range(self.products.width):
            if similarities[at] > MIN_SIMILARITY:
                self.ridge.add_row(at, similarities[at], &scratch.wanted[0], &scratch.measures[RIDGE, 0])
        for at in range(largest(similarities, 0, self.products.width, MIN_SIMILARITY, nearest, NEIGHBOURS)):
            similarity = similarities[nearest[at]]
            wide = similarity * similarity
            near = wide * wide * wide * wide
            for entry in range(self.cells.starts[nearest[at]], self.cells.starts[nearest[at] + 1]):
                value = self.cells.columns[entry]
                scratch.measures[WIDE, value] += wide * self.cells.weights[entry]
                scratch.measures[NEAR, value] += near * self.cells.weights[entry]
                scratch.measures[CLOSEST, value] = max(scratch.measures[CLOSEST, value], similarity)

    cdef void measure(self, Scratch scratch, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
        """Finish the measures of one attribute's values, and find the largest and the sum of each."""
        cdef Py_ssize_t value, kind, size = self.vectors.shape[2]
        cdef float* linear = &scratch.measures[LINEAR, 0]
        cdef float[MEASURES] tops
        cdef float top = -1e9, total = 0, wide = 1e-20, near = 1e-20
        for value in range(low, high):
            top = max(top, linear[value])
        for value in range(low, high):
            linear[value] = expf(linear[value] - top)
            total += linear[value]
        memset(tops, 0, sizeof(tops))
        for value in range(low, high):
            linear[value] /= total
            if self.is_embedded[value]:
                scratch.measures[BY_CENTROID, value] = cosine(&scratch.embedding[0], &self.vectors[value, 0, 0], size)
                scratch.measures[BY_NAME, value] = cosine(&scratch.embedding[0], &self.vectors[value, 1, 0], size)
            for kind in range(MEASURES):
                tops[kind] = max(tops[kind], scratch.measures[kind, value])
            wide += scratch.measures[WIDE, value]
            near += scratch.measures[NEAR, value]
        scratch.tops, scratch.sums[WIDE], scratch.sums[NEAR] = tops, wide, near

    cdef void write(self, float* signals, Scratch scratch, int value) noexcept nogil:
        cdef float* tops = scratch.tops
        cdef float* sums = scratch.sums
        cdef float[MEASURES] measures
        cdef Py_ssize_t kind
        for kind in range(MEASURES):
            measures[kind] = scratch.measures[kind, value] if value >= 0 else 0
        if value >= 0:
            signals[IS_KNOWN] = 1
            signals[LOG_COUNT] = logf(self.counts[value]) / 3
        signals[PROBABILITY], signals[BEST_PROBABILITY] = measures[LINEAR], tops[LINEAR]
        signals[LOG_PROBABILITY] = logf(measures[LINEAR] + 1e-3) / 3
        signals[CERTAINTY] = -logf(1.001 - measures[LINEAR]) / 3
        signals[WIDE_VOTE], signals[NEAR_VOTE] = measures[WIDE] / sums[WIDE], measures[NEAR] / sums[NEAR]
        signals[NEAREST], signals[NAME_OVERLAP] = measures[CLOSEST], measures[OVERLAP]
        signals[CENTROID], signals[NAME_COSINE] = measures[BY_CENTROID], measures[BY_NAME]
        signals[RIDGE_SCORE] = 2 * measures[RIDGE]
        signals[RIDGE_GAP] = 2 * tops[RIDGE] - signals[RIDGE_SCORE]
        signals[RULE_PRECISION] = -logf(1.001 - measures[RULE]) / 2
        signals[RULE_GAP] = -logf(1.001 - tops[RULE]) / 2 - signals[RULE_PRECISION]
        signals[NEAREST_GAP] = tops[CLOSEST] - signals[NEAREST]
        signals[NAME_OVERLAP_GAP] = tops[OVERLAP] - signals[NAME_OVERLAP]
        signals[CENTROID_GAP] = tops[BY_CENTROID] - signals[CENTROID]
        signals[NAME_COSINE_GAP] = tops[BY_NAME] - signals[NAME_COSINE]


cdef Py_ssize_t propose(Scratch scratch, Py_ssize_t low, Py_ssize_t high, int* ids, Py_ssize_t count) noexcept nogil:
    """Add the best values by each measure to the `count` candidates in `ids`, and return their new number."""
    cdef int[PROPOSED] best
    cdef Py_ssize_t rank, at, proposed = largest(&scratch.measures[LINEAR, 0], low, high, 0.02, best, 2)
    proposed += largest(&scratch.measures[RIDGE, 0], low, high, 0.2 * scratch.tops[RIDGE], best + proposed, 3)
    proposed += largest(&scratch.measures[NEAR, 0], low, high, 0.1 * scratch.sums[NEAR], best + proposed, 2)
    proposed += largest(&scratch.measures[OVERLAP, 0], low, high, 0.3, best + proposed, 1)
    proposed += largest(&scratch.measures[RULE, 0], low, high, 0, best + proposed, 1)
    if scratch.tops[LINEAR] < 0.8:
        proposed += largest(&scratch.measures[BY_CENTROID, 0], low, high, 0, best + proposed, 2)
        proposed += largest(&scratch.measures[BY_NAME, 0], low, high, 0, best + proposed, 1)
    for rank in range(proposed):
        for at in range(count):
            if ids[at] == best[rank]:
                break
        else:
            ids[count] = best[rank]
            count += 1
    return count
