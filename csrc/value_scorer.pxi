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
    LANES = 16  # the products that share a pass over the ridge regression's weights and the values' embeddings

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


cdef inline (float, float) cosines(const short* one, const short* pair, Py_ssize_t size) noexcept nogil:
    """Of one vector with each of two that lie in a row."""
    cdef int first = 0, second = 0
    cdef Py_ssize_t at
    for at in range(size):
        first += one[at] * pair[at]
        second += one[at] * pair[size + at]
    return first / (FIXED_POINT * FIXED_POINT), second / (FIXED_POINT * FIXED_POINT)


cdef void weigh_lanes(Sparse matrix, Py_ssize_t row, const float* lanes, float* out) noexcept nogil:
    """out = matrix[row] @ lanes. Each lane has its own sum, so the others cannot change it by a bit."""
    cdef float[LANES] sums
    cdef Py_ssize_t entry, lane
    cdef const float* own
    cdef float weight
    for lane in range(LANES):
        sums[lane] = 0
    for entry in range(matrix.starts[row], matrix.starts[row + 1]):
        own, weight = lanes + <Py_ssize_t>matrix.columns[entry] * LANES, matrix.weights[entry]
        # With no branch here, GCC vectorises across the entries and not the lanes, which is several times slower.
        if weight:
            for lane in range(LANES):
                sums[lane] += weight * own[lane]
    for lane in range(LANES):
        out[lane] = sums[lane]


@cython.final
cdef class Scratch:
    """Working memory. Only the measures of the attributes that a product is asked for mean anything."""

    # Of a group of products, each in its lane:
    cdef float[:, ::1] similarities  # (lanes, labelled products)
    cdef float[:, ::1] kernel  # the same transposed, less the low ones
    cdef float[:, ::1] ridge_scores  # (values, lanes)
    cdef short[:, ::1] embeddings  # (lanes, size)
    cdef float[:, :, ::1] cosines  # (lanes, 2, values)
    cdef unsigned char[:, ::1] is_asked  # (attributes, lanes)
    # Of one product:
    cdef float[:, ::1] measures
    cdef float[MEASURES] tops, sums  # over the values of the attribute at hand


cdef class ValueScorer:
    """Proposes known values for a text, and describes candidates. The values of one attribute have ids in a run."""

    cdef Sparse linear, rules, names, products, cells, ridge_by_value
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
        self.linear, self.rules, self.names, self.products, self.cells = linear, rules, names, products, cells
        self.offsets, self.counts = offsets, counts
        if not (
            linear.width == names.width == cells.width == ridge.width == rules.width == len(counts) == len(vectors)
            and linear.height == names.height == products.height == rules.height
            and products.width == cells.height == ridge.height
            and vectors.shape[1] == 2
            and divides(self.offsets, len(counts))
        ):
            raise ValueError("The parts of the index do not fit together.")
        self.ridge_by_value = ridge.transposed()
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
        cdef Py_ssize_t product, lane, cell, at, first, low, high, count = 0, cells = attributes.shape[0]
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
                lane = product % LANES
                if not lane:
                    self.start_group(scratch, vectors, embeddings, firsts, attributes, product)
                if firsts[product] == firsts[product + 1]:
                    continue
                for cell in range(firsts[product], firsts[product + 1]):
                    self.start_cell(scratch, attributes[cell], lane)
                self.add_features(scratch, vectors, product)
                self.vote(scratch, &scratch.similarities[lane, 0])
                for cell in range(firsts[product], firsts[product + 1]):
                    low, high, first = self.offsets[attributes[cell]], self.offsets[attributes[cell] + 1], count
                    for at in range(found_starts[cell], found_starts[cell + 1]):
                        ids[count] = found[at] + low if found[at] >= 0 else -1
                        count += 1
                    self.measure(scratch, low, high)
                    count = first + propose(scratch, low, high, &ids[first], count - first)
                    memset(&signals[first, 0], 0, (count - first) * width * sizeof(float))
                    for at in range(first, count):
                        self.write(&signals[at, 0], scratch, ids[at])
                        ids[at] = max(ids[at] - low, -1)
                    starts[cell + 1], nearest[cell] = count, scratch.tops[CLOSEST]
        return start_table, id_table[:count], signal_table[:count], nearest_table

    cdef Scratch new_scratch(self):
        cdef Scratch scratch = Scratch.__new__(Scratch)
        scratch.measures = np.zeros((MEASURES, self.counts.shape[0] + 1), dtype=np.float32)
        scratch.similarities = np.empty((LANES, self.products.width + 1), dtype=np.float32)
        scratch.kernel = np.zeros((self.products.width + 1, LANES), dtype=np.float32)
        scratch.ridge_scores = np.empty((self.counts.shape[0] + 1, LANES), dtype=np.float32)
        scratch.embeddings = np.empty((LANES, self.vectors.shape[2] + 1), dtype=np.int16)
        scratch.cosines = np.zeros((LANES, 2, self.counts.shape[0] + 1), dtype=np.float32)
        scratch.is_asked = np.empty((self.offsets.shape[0], LANES), dtype=np.uint8)
        return scratch

    cdef void start_group(
        self,
        Scratch scratch,
        Sparse vectors,
        const float[:, ::1] embeddings,
        const long long[::1] firsts,
        const int[::1] attributes,
        Py_ssize_t first,
    ) noexcept nogil:
        """The more attributes the group's products have in common, the less there is to do."""
        cdef Py_ssize_t lane, at
        cdef float* similarities
        memset(&scratch.is_asked[0, 0], 0, scratch.is_asked.shape[0] * LANES)
        for lane in range(min(vectors.height - first, <Py_ssize_t>LANES)):
            similarities = &scratch.similarities[lane, 0]
            memset(similarities, 0, self.products.width * sizeof(float))
            self.products.add(vectors, first + lane, similarities)
            for at in range(self.products.width):
                scratch.kernel[at, lane] = similarities[at] * (similarities[at] > MIN_SIMILARITY)
            for at in range(embeddings.shape[1]):
                scratch.embeddings[lane, at] = <short>rintf(embeddings[first + lane, at] * FIXED_POINT)
            for at in range(firsts[first + lane], firsts[first + lane + 1]):
                scratch.is_asked[attributes[at], lane] = True
        for at in range(self.offsets.shape[0] - 1):
            if memchr(&scratch.is_asked[at, 0], True, LANES):
                self.score_lanes(scratch, at)

    cdef void score_lanes(self, Scratch scratch, Py_ssize_t attribute) noexcept nogil:
        """The ridge scores and the cosines of an attribute's values, for the whole group."""
        cdef Py_ssize_t value, lane
        for value in range(self.offsets[attribute], self.offsets[attribute + 1]):
            weigh_lanes(self.ridge_by_value, value, &scratch.kernel[0, 0], &scratch.ridge_scores[value, 0])
            for lane in range(LANES if self.is_embedded[value] else 0):
                if scratch.is_asked[attribute, lane]:
                    scratch.cosines[lane, 0, value], scratch.cosines[lane, 1, value] = cosines(
                        &scratch.embeddings[lane, 0], &self.vectors[value, 0, 0], self.vectors.shape[2]
                    )

    cdef void start_cell(self, Scratch scratch, Py_ssize_t attribute, Py_ssize_t lane) noexcept nogil:
        """Clear the measures of the attribute's values, and set those that the group has."""
        cdef Py_ssize_t kind, value, low = self.offsets[attribute], high = self.offsets[attribute + 1]
        for kind in range(MEASURES):
            memset(&scratch.measures[kind, low], 0, (high - low) * sizeof(float))
        for value in range(low, high):
            scratch.measures[RIDGE, value] = scratch.ridge_scores[value, lane]
            scratch.measures[BY_CENTROID, value] = scratch.cosines[lane, 0, value]
            scratch.measures[BY_NAME, value] = scratch.cosines[lane, 1, value]

    cdef void add_features(self, Scratch scratch, Sparse vectors, Py_ssize_t product) noexcept nogil:
        cdef Py_ssize_t at, entry, feature, value
        self.names.fetch(vectors, product)
        self.rules.fetch(vectors, product)
        self.linear.add(vectors, product, &scratch.measures[LINEAR, 0])
        for at in range(vectors.starts[product], vectors.starts[product + 1]):
            feature = vectors.columns[at]
            self.names.add_row(feature, 1, &scratch.measures[OVERLAP, 0])
            for entry in range(self.rules.starts[feature], self.rules.starts[feature + 1]):
                value = self.rules.columns[entry]
                scratch.measures[RULE, value] = max(scratch.measures[RULE, value], self.rules.weights[entry])

    cdef void vote(self, Scratch scratch, const float* similarities) noexcept nogil:
        """The nearest products vote for their values: once all of them, and once mostly the very nearest."""
        cdef int[NEIGHBOURS] nearest
        cdef Py_ssize_t at, entry, value
        cdef float similarity, wide, near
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
        cdef Py_ssize_t value, kind
        cdef float* linear = &scratch.measures[LINEAR, 0]
        cdef float[MEASURES] tops
        cdef float unseen, top = -1e9, total = 0, wide = 1e-20, near = 1e-20
        for value in range(low, high):
            top = max(top, linear[value])
        unseen = expf(-top)  # Most values share no feature with the text.
        for value in range(low, high):
            linear[value] = expf(linear[value] - top) if linear[value] else unseen
            total += linear[value]
        memset(tops, 0, sizeof(tops))
        for value in range(low, high):
            linear[value] /= total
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
