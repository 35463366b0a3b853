# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Sparse linear models over a text's features, and what they say of each candidate value."""

cimport cython
from libc.math cimport expf, logf, sqrtf

import numpy as np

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
# Their sum is the similarity of the nearest product that has the attribute.
NEAREST_COLUMNS = [NEAREST, NEAREST_GAP]
cdef float MIN_SIMILARITY = 0.015


@cython.final
cdef class Sparse:
    """A matrix in compressed sparse rows."""

    cdef const long long[::1] starts
    cdef const int[::1] columns
    cdef const float[::1] weights
    cdef readonly Py_ssize_t height, width
    cdef readonly tuple parts

    def __init__(self, starts, columns, weights, width):
        self.starts, self.columns, self.weights, self.width = self.parts = starts, columns, weights, int(width)
        self.height = len(starts) - 1
        if self.height < 0 or starts[0] or (np.diff(starts) < 0).any() or not starts[self.height] == len(columns) == len(weights):
            raise ValueError("The rows do not divide the entries.")
        if len(columns) and not 0 <= columns.min() <= columns.max() < width:
            raise ValueError("An entry lies outside the matrix.")

    def __reduce__(self):
        return Sparse, self.parts

    def product(self, const int[::1] ids, const float[::1] values):
        """The sum of the rows `ids`, each times its value."""
        self.check(ids, values)
        table = np.zeros(self.width + 1, dtype=np.float32)
        cdef float[::1] sums = table
        self.add(ids, values, &sums[0])
        return table[: self.width]

    cdef check(self, const int[::1] ids, const float[::1] values):
        cdef Py_ssize_t at
        if ids.shape[0] != values.shape[0]:
            raise ValueError("Each feature needs one value.")
        for at in range(ids.shape[0]):
            if not 0 <= ids[at] < self.height:
                raise ValueError("A feature lies outside the matrix.")

    cdef void add(self, const int[::1] ids, const float[::1] values, float* sums) noexcept nogil:
        cdef Py_ssize_t at
        for at in range(ids.shape[0]):
            self.add_row(ids[at], values[at], sums)

    cdef inline void add_row(self, Py_ssize_t row, float factor, float* sums) noexcept nogil:
        cdef const int* columns = &self.columns[0]
        cdef const float* weights = &self.weights[0]
        cdef Py_ssize_t entry
        for entry in range(self.starts[row], self.starts[row + 1]):
            sums[columns[entry]] += factor * weights[entry]


def fit_softmax(
    Sparse rows not None,
    const int[::1] labels,
    Sparse pattern not None,
    const int[::1] order,
    const unsigned char[::1] optional,
    float rate,
):
    """Fit the entries of `pattern` (features, classes) as a multinomial logistic regression, by AdaGrad.

    `order` names the row of each step. The `optional` features are hidden in every other step. A step touches
    only the classes that its features have entries for, so its cost does not grow with the number of classes.
    """
    cdef Py_ssize_t step, at, entry, feature, touched_count, row, column
    cdef float top, total, gradient
    if not (labels.shape[0] == rows.height and rows.width == pattern.height == optional.shape[0]):
        raise ValueError("The rows, labels and pattern do not fit together.")
    if order.shape[0] and not (0 <= min(order) <= max(order) < rows.height and 0 <= min(labels) <= max(labels) < pattern.width):
        raise ValueError("A step or a label is out of range.")
    table = np.zeros(pattern.columns.shape[0], dtype=np.float32)
    cdef float[::1] weights = table, squares = np.full(len(table), 0.01, dtype=np.float32)
    cdef float[::1] scores = np.zeros(pattern.width, dtype=np.float32)
    cdef int[::1] touched = np.zeros(pattern.width, dtype=np.int32), seen_at = np.full(pattern.width, -1, dtype=np.int32)
    with nogil:
        for step in range(order.shape[0]):
            row, touched_count, top = order[step], 0, 0
            for at in range(rows.starts[row], rows.starts[row + 1]):
                feature = rows.columns[at]
                if optional[feature] and step % 2:
                    continue
                for entry in range(pattern.starts[feature], pattern.starts[feature + 1]):
                    column = pattern.columns[entry]
                    if seen_at[column] != step:
                        seen_at[column], scores[column], touched[touched_count] = step, 0, column
                        touched_count += 1
                    scores[column] += rows.weights[at] * weights[entry]
            for at in range(touched_count):
                top = max(top, scores[touched[at]])
            total = (pattern.width - touched_count) * expf(-top)
            for at in range(touched_count):
                scores[touched[at]] = expf(scores[touched[at]] - top)
                total += scores[touched[at]]
            for at in range(touched_count):
                scores[touched[at]] = scores[touched[at]] / total - (touched[at] == labels[row])
            for at in range(rows.starts[row], rows.starts[row + 1]):
                feature = rows.columns[at]
                if optional[feature] and step % 2:
                    continue
                for entry in range(pattern.starts[feature], pattern.starts[feature + 1]):
                    gradient = scores[pattern.columns[entry]] * rows.weights[at]
                    squares[entry] += gradient * gradient
                    weights[entry] -= rate * gradient / sqrtf(squares[entry])
    return table


cdef inline float dot(const float* one, const float* other, Py_ssize_t size) noexcept nogil:
    """`size` is a multiple of 8. With eight sums the compiler can use vector instructions."""
    cdef float[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t at, lane
    for at in range(size // 8):
        for lane in range(8):
            sums[lane] += one[8 * at + lane] * other[8 * at + lane]
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7]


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


cdef class ValueScorer:
    """Proposes known values for a text, and describes candidates. The values of one attribute have ids in a run."""

    cdef Sparse linear, rules, names, products, cells, ridge
    cdef const int[::1] offsets
    cdef const float[::1] counts
    cdef const float[:, :, ::1] vectors

    def __init__(self, linear, rules, names, products, cells, ridge, offsets, counts, vectors):
        """
        linear, names  (features, values)    the classifier, and the features of each value's own name
        rules          (features, values)    a decision list: the share of a feature's products that have the value
        products       (features, products)  the labelled products, for finding the nearest neighbours
        cells, ridge   (products, values)    their values, and their weights in a kernel ridge regression
        offsets        (attributes + 1,)     where each attribute's values begin
        vectors        (values, 2, size)     the mean embedding of a value's products, and that of its name
        """
        self.linear, self.names, self.products, self.cells, self.ridge = linear, names, products, cells, ridge
        self.rules, self.offsets, self.counts, self.vectors = rules, offsets, counts, vectors
        if not (
            linear.width == names.width == cells.width == len(counts) == len(vectors) == offsets[len(offsets) - 1]
            and linear.height == names.height == products.height == rules.height
            and products.width == cells.height == ridge.height
            and ridge.width == rules.width == linear.width
            and offsets[0] == vectors.shape[2] % 8 == 0
            and vectors.shape[1] == 2
            and (np.diff(offsets) >= 0).all()
        ):
            raise ValueError("The parts of the index do not fit together.")

    def describe(
        self, const int[::1] ids, const float[::1] values, const float[::1] embedding, list attributes, list found
    ):
        """The candidates of the attributes: those `found` in the text, then the known values that score best.

        `found` has a list of value ids for each attribute, with -1 for a new value. Returns a row for each
        candidate: (its attribute's place in `attributes`, its value id), and its signals.
        """
        cdef Py_ssize_t place, at, low, high, first, proposed, measure, count = 0, total = self.linear.width
        cdef int value
        cdef int[PROPOSED] best
        cdef float[MEASURES] tops, sums
        self.linear.check(ids, values)
        if embedding.shape[0] != self.vectors.shape[2] or len(attributes) != len(found):
            raise ValueError("The embedding or the attributes have the wrong size.")
        size = PROPOSED * len(found) + sum(map(len, found))
        candidate_table, signal_table = np.empty((size, 2), np.int32), np.zeros((size, SIGNALS), np.float32)
        cdef int[:, ::1] candidates = candidate_table
        cdef float[:, ::1] signals = signal_table, measures = np.zeros((MEASURES, total + 1), dtype=np.float32)
        cdef float[::1] similarities = np.zeros(self.products.width + 1, dtype=np.float32)
        with nogil:
            self.linear.add(ids, values, &measures[LINEAR, 0])
            self.products.add(ids, values, &similarities[0])
            for at in range(self.ridge.height):
                if similarities[at] > MIN_SIMILARITY:
                    self.ridge.add_row(at, similarities[at], &measures[RIDGE, 0])
            self.vote(&similarities[0], measures)
            for at in range(ids.shape[0]):
                self.names.add_row(ids[at], 1, &measures[OVERLAP, 0])
                for place in range(self.rules.starts[ids[at]], self.rules.starts[ids[at] + 1]):
                    value = self.rules.columns[place]
                    measures[RULE, value] = max(measures[RULE, value], self.rules.weights[place])
        for place in range(len(attributes)):
            at = attributes[place]
            if not 0 <= at < self.offsets.shape[0] - 1:
                raise ValueError("There is no such attribute.")
            low, high, first = self.offsets[at], self.offsets[at + 1], count
            self.measure(measures, embedding, low, high, tops, sums)
            for value in found[place]:
                if value != -1 and not low <= value < high:
                    raise ValueError("The value belongs to another attribute.")
                candidates[count, 1] = value
                count += 1
            proposed = largest(&measures[LINEAR, 0], low, high, 0.02, best, 2)
            proposed += largest(&measures[RIDGE, 0], low, high, 0.2 * tops[RIDGE], best + proposed, 3)
            proposed += largest(&measures[NEAR, 0], low, high, 0.1 * sums[NEAR], best + proposed, 2)
            proposed += largest(&measures[OVERLAP, 0], low, high, 0.3, best + proposed, 1)
            proposed += largest(&measures[RULE, 0], low, high, 0, best + proposed, 1)
            if tops[LINEAR] < 0.8:
                proposed += largest(&measures[BY_CENTROID, 0], low, high, 0, best + proposed, 2)
                proposed += largest(&measures[BY_NAME, 0], low, high, 0, best + proposed, 1)
            for measure in range(proposed):
                for at in range(first, count):
                    if candidates[at, 1] == best[measure]:
                        break
                else:
                    candidates[count, 1] = best[measure]
                    count += 1
            for at in range(first, count):
                candidates[at, 0] = place
                self.write(&signals[at, 0], measures, candidates[at, 1], tops, sums)
        return candidate_table[:count], signal_table[:count]

    cdef void vote(self, const float* similarities, float[:, ::1] measures) noexcept nogil:
        """The nearest products vote for their values: once all of them, and once mostly the very nearest."""
        cdef int[NEIGHBOURS] nearest
        cdef Py_ssize_t rank, entry, value
        cdef float wide, near
        for rank in range(largest(similarities, 0, self.products.width, MIN_SIMILARITY, nearest, NEIGHBOURS)):
            wide = similarities[nearest[rank]] * similarities[nearest[rank]]
            near = wide * wide * wide * wide
            for entry in range(self.cells.starts[nearest[rank]], self.cells.starts[nearest[rank] + 1]):
                value = self.cells.columns[entry]
                measures[WIDE, value] += wide * self.cells.weights[entry]
                measures[NEAR, value] += near * self.cells.weights[entry]
                measures[CLOSEST, value] = max(measures[CLOSEST, value], similarities[nearest[rank]])

    cdef void measure(
        self, float[:, ::1] measures, const float[::1] embedding, Py_ssize_t low, Py_ssize_t high, float* tops, float* sums
    ) noexcept nogil:
        """Finish the measures of one attribute's values, and find the largest and the sum of each."""
        cdef Py_ssize_t value, kind, size = embedding.shape[0]
        cdef float top = -1e9, total = 0
        for value in range(low, high):
            top = max(top, measures[LINEAR, value])
        for value in range(low, high):
            measures[LINEAR, value] = expf(measures[LINEAR, value] - top)
            total += measures[LINEAR, value]
        for value in range(low, high):
            measures[LINEAR, value] /= total
            # A number has no embedding of its name, and its products' would say little.
            if size and self.vectors[value, 1, 0]:
                measures[BY_CENTROID, value] = dot(&embedding[0], &self.vectors[value, 0, 0], size)
                measures[BY_NAME, value] = dot(&embedding[0], &self.vectors[value, 1, 0], size)
        for kind in range(MEASURES):
            tops[kind], sums[kind] = 0, 1e-20
            for value in range(low, high):
                tops[kind] = max(tops[kind], measures[kind, value])
                sums[kind] += measures[kind, value]

    cdef void write(self, float* signals, float[:, ::1] measures, int value, float* tops, float* sums) noexcept nogil:
        cdef bint is_known = value >= 0
        if is_known:
            signals[IS_KNOWN] = 1
            signals[LOG_COUNT] = logf(self.counts[value]) / 3
        else:
            value = self.linear.width  # The last place of each measure stays 0.
        signals[PROBABILITY], signals[BEST_PROBABILITY] = measures[LINEAR, value], tops[LINEAR]
        signals[LOG_PROBABILITY] = logf(measures[LINEAR, value] + 1e-3) / 3
        signals[CERTAINTY] = -logf(1.001 - measures[LINEAR, value]) / 3
        signals[WIDE_VOTE], signals[NEAR_VOTE] = measures[WIDE, value] / sums[WIDE], measures[NEAR, value] / sums[NEAR]
        signals[NEAREST], signals[NAME_OVERLAP] = measures[CLOSEST, value], measures[OVERLAP, value]
        signals[CENTROID], signals[NAME_COSINE] = measures[BY_CENTROID, value], measures[BY_NAME, value]
        signals[RIDGE_SCORE] = 2 * measures[RIDGE, value]
        signals[RIDGE_GAP] = 2 * tops[RIDGE] - signals[RIDGE_SCORE]
        signals[RULE_PRECISION] = -logf(1.001 - measures[RULE, value]) / 2
        signals[RULE_GAP] = -logf(1.001 - tops[RULE]) / 2 - signals[RULE_PRECISION]
        signals[NEAREST_GAP] = tops[CLOSEST] - signals[NEAREST]
        signals[NAME_OVERLAP_GAP] = tops[OVERLAP] - signals[NAME_OVERLAP]
        signals[CENTROID_GAP] = tops[BY_CENTROID] - signals[CENTROID]
        signals[NAME_COSINE_GAP] = tops[BY_NAME] - signals[NAME_COSINE]
