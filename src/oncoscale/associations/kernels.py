"""Mid-ranks, medians, sums over gene sets, and the moments of statistics under shuffled labels."""

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.jit import kernel

Singles = NDArray[np.float32]
Indices = NDArray[np.uint32]
Counts = NDArray[np.int32]

_LANES = 128
#: The bits of a float without its sign, those of infinity, and a sort key above every value's.
_SIZE, _INFINITY, _MISSING = 2**63 - 1, 0x7FF << 52, 0x7FF8 << 48


@kernel
def sort_keys(bits: Ints, columns: Ints, low: int, keys: Ints) -> None:
    """Whole numbers that sort as the floats with these ``bits`` do, NaN last, and hold their place in the ``low`` bits.

    Sorting them is three times as fast as finding the order of the floats. Values that differ in those bits alone tie.
    """
    for row in range(len(keys)):
        for place in range(len(columns)):
            word = bits[row, np.uint64(columns[place])]
            size = (min(word & _SIZE, _INFINITY) + low // 2) & ~low
            keys[row, place] = place | (_MISSING if word & _SIZE > _INFINITY else -size if word < 0 else size)


@kernel
def rank_rows(
    keys: Ints, low: int, edges: Ints, logs: Floats, scores: Floats, w: Floats, measured: Mask, varying: Ints
) -> None:
    """Fill the fields of `Ranks` from `sort_keys` that are sorted within blocks. ``logs`` has 2 ln k at place k."""
    for row in range(len(keys)):
        total, present = 0.0, 0
        for block in range(len(edges) - 1):
            start, stop = edges[block], edges[block + 1]
            while stop > start and keys[row, stop - 1] >= _MISSING:
                stop -= 1
                at = np.uint64(keys[row, stop] & low)
                scores[row, at], w[row, at], measured[row, at] = 0.0, 0.0, False
            count, first, commonest = stop - start, start, 0
            unit, top = 0.5 / (count + 1), logs[count]
            while first < stop:
                last, tied = first + 1, keys[row, np.uint64(first)] | low
                while last < stop and keys[row, np.uint64(last)] <= tied:
                    last += 1
                score, own = (first + last - start - stop) * unit, top - logs[np.uint64(last - start)]
                commonest, total = max(commonest, last - first), total + own * (last - first)
                while first < last:
                    at = np.uint64(keys[row, np.uint64(first)] & low)
                    scores[row, at], w[row, at], first = score, own, first + 1
            varying[row], present = varying[row] + count - commonest, present + count
        mean = total / max(present, 1)
        for place in range(keys.shape[1]):
            w[row, place] -= mean * measured[row, place]


@kernel
def shuffled_cumulants(
    scores: Floats, measured: Mask, weights: Floats, powers: Floats, edges: Ints, sums: Floats, out: Floats
) -> None:
    """Add to ``out`` (3 x rows x labelings) the 2nd to 4th cumulants of sum(score x weight), shuffled within blocks.

    Only a row's ``measured`` samples are shuffled, and its scores add up to 0 in each block. ``weights`` is samples x
    labelings, ``powers`` (blocks x 4 x labelings) has the sums of their first four powers, and ``sums`` is scratch
    space for one block's. The formulas are Pitman's (1937).
    """
    for row in range(len(scores)):
        for block in range(len(powers)):
            for power in range(4):
                for each in range(sums.shape[1]):
                    sums[power, each] = powers[block, power, each]
            n = a2 = a3 = a4 = 0.0
            for sample in range(np.uint64(edges[block]), np.uint64(edges[block + 1])):
                a = scores[row, sample]
                n, a2, a3, a4 = n + measured[row, sample], a2 + a * a, a3 + a * a * a, a4 + a * a * a * a
                if not measured[row, sample]:
                    for each in range(sums.shape[1]):
                        x = weights[sample, each]
                        sums[0, each] -= x
                        sums[1, each] -= x * x
                        sums[2, each] -= x * x * x
                        sums[3, each] -= x * x * x * x
            if a2 == 0.0:
                continue
            # The chances that 1 to 4 given samples land in given places.
            one, two = 1.0 / n, 1.0 / (n * (n - 1.0))
            three = two / (n - 2.0) if n > 2 else 0.0
            four = three / (n - 3.0) if n > 3 else 0.0
            by_two, by_three = a2 * n * two, a3 * (one + 3.0 * two + 4.0 * three)
            pairs, triples, rest = (
                3 * two * (a2 * a2 - a4),
                6 * three * (2 * a4 - a2 * a2),
                9 * four * (a2 * a2 - 2 * a4),
            )
            by_four = a4 * (one + 4.0 * two) - pairs + 2.0 * (triples - rest)
            by_square = pairs - triples + rest - 3.0 * by_two * by_two
            for each in range(sums.shape[1]):
                s1, s2, s3, s4 = sums[0, each], sums[1, each], sums[2, each], sums[3, each]
                mean = s1 * one
                w2, w3 = s2 - mean * s1, s3 - mean * (3.0 * s2 - 2.0 * mean * s1)
                w4 = s4 - mean * (4.0 * s3 - mean * (6.0 * s2 - 3.0 * mean * s1))
                out[0, row, each] += by_two * w2
                out[1, row, each] += by_three * w3
                out[2, row, each] += by_four * w4 + by_square * w2 * w2


@kernel
def find_ranks(order: Ints, labels: Counts, ranks: Counts, seen: Counts, places: Counts) -> None:
    """Count in ``places`` the samples of each row's ``order`` that come before those of some ``ranks``.

    Both are rows x 4 x labelings: two ranks, from 0, among the samples with the label, and two among the others.
    ``labels`` is samples x labelings, and ``seen`` (rows x labelings) starts at 0.
    """
    for row in range(len(order)):
        for place in range(order.shape[1]):
            sample = np.uint64(order[row, place])
            for each in range(labels.shape[1]):
                seen[row, each] += labels[sample, each]
            for turn in range(4):
                sign, start = np.int32(1 if turn < 2 else -1), np.int32(0 if turn < 2 else place + 1)
                for each in range(labels.shape[1]):
                    places[row, turn, each] += (
                        np.int32(start + sign * seen[row, each]) <= ranks[row, turn, each]
                    )


@kernel
def add_rows(first: Ints, members: Ints, matrix: Singles, limits: Floats, out: Floats) -> None:
    """Add to row ``s`` of ``out`` the rows of ``matrix`` that ``members`` lists from ``first[s]`` on.

    The last columns of ``matrix`` may have ``limits``. Further columns of ``out`` then get their squares, and their
    values cut to within plus and minus those limits.
    """
    width, count = np.uint64(matrix.shape[1]), np.uint64(len(limits))
    for row in range(len(out)):
        for member in range(first[row], first[row + 1]):
            gene = np.uint64(members[member])
            for column in range(width):
                out[row, column] += matrix[gene, column]
            for column in range(count):
                value = np.float64(matrix[gene, width - count + column])
                out[row, width + column] += value * value
                out[row, width + count + column] += min(max(value, -limits[column]), limits[column])


@kernel
def round_rows(scores: Floats, scales: Floats, out: NDArray[np.int8]) -> None:
    """Each row times its scale, as the steps of its rounded running sum."""
    for row in range(len(scores)):
        running = before = 0.0
        for column in range(scores.shape[1]):
            running += scores[row, column]
            rounded = np.rint(running * scales[row])
            out[row, column], before = np.int64(rounded - before), rounded


@kernel
def draw_samples(uniform: Floats, places: Ints, stops: Ints, picks: Indices) -> None:
    """Shuffles x places: the samples that Fisher and Yates put there, in blocks that end at ``stops``."""
    order = np.arange(stops[-1])
    for shuffle in range(len(picks)):
        for number, place in enumerate(places):
            other = place + int(uniform[shuffle, number] * (stops[number] - place))
            order[place], order[other] = order[other], order[place]
            picks[shuffle, number] = order[place]


@kernel
def shuffled_powers(
    tiles: NDArray[np.int8],
    cuts: Ints,
    terms: Ints,
    first_term: Ints,
    scales: Singles,
    table: Singles,
    members: Indices,
    first_member: Ints,
    picks: Indices,
    powers: Floats,
) -> None:
    """Add the first three powers of each shuffle's statistic to ``powers`` (sets x 3 x designs).

    One shuffle serves every design, since the first k samples drawn from a block are a random k of them.
    Scores are summed with a cache-sized tile of genes side by side, and log p-values with `_LANES` labelings
    side by side, so that both are vector additions.

    Parameters
    ----------
    tiles, picks
        Tiles x samples x genes of scores, and shuffles x places of samples.
    cuts
        Rows of (from, to, carry). Each sums the samples at these places, and with ``carry`` the cut before.
    terms, first_term
        Rows of (cut, sign). Design ``d`` adds up those from ``first_term[d]`` on.
    scales, table
        A design's sum times its scale (tiles x designs x genes) is an index into the table of -2 ln p.
    members, first_member
        Gene ``g`` is in the sets from ``first_member[g]`` on.
    """
    width, designs, last = tiles.shape[2], len(first_term) - 1, np.float32(len(table) - 1)
    labelings = len(picks) * designs
    totals = np.zeros((-(-labelings // _LANES), len(powers), _LANES), np.float32)
    sums, work = np.zeros((len(cuts), width), np.int16), np.zeros(width, np.int16)
    # The spare columns keep a gene's steps from competing for the same few places in the cache.
    steps, logs = np.zeros((_LANES, width + 32), np.uint16), np.zeros(_LANES, np.float32)
    for tile, scores in enumerate(tiles):
        for labeling in range(labelings):
            (shuffle, design), (chunk, lane) = divmod(labeling, designs), divmod(labeling, _LANES)
            for cut in range(len(cuts) if design == 0 else 0):
                start, stop, carry = cuts[cut, 0], cuts[cut, 1], np.int16(cuts[cut, 2])
                for gene in range(width):
                    work[gene] *= carry
                for place in range(start, stop - 3, 4):
                    a, b = picks[shuffle, place], picks[shuffle, place + 1]
                    c, d = picks[shuffle, place + 2], picks[shuffle, place + 3]
                    for gene in range(width):
                        work[gene] += scores[a, gene] + scores[b, gene] + scores[c, gene] + scores[d, gene]
                for place in range(stop - (stop - start) % 4, stop):
                    a = picks[shuffle, place]
                    for gene in range(width):
                        work[gene] += scores[a, gene]
                for gene in range(width):
                    sums[cut, gene] = work[gene]
            for gene in range(width):
                work[gene] = 0
            for term in range(first_term[design], first_term[design + 1]):
                part, sign = np.uint64(terms[term, 0]), np.int16(terms[term, 1])
                for gene in range(width):
                    work[gene] += sign * sums[part, gene]
            for gene in range(width):
                step = abs(np.float32(work[gene])) * scales[tile, design, gene] + np.float32(0.5)
                steps[lane, gene] = np.int32(min(step, last))
            if lane < _LANES - 1 and labeling < labelings - 1:
                continue
            for gene in range(min(width, len(first_member) - 1 - tile * width)):
                for each in range(len(logs)):
                    logs[each] = table[steps[each, gene]]
                for member in range(first_member[tile * width + gene], first_member[tile * width + gene + 1]):
                    row = members[member]
                    for each in range(totals.shape[2]):
                        totals[chunk, row, each] += logs[each]
    of_design = (np.arange(labelings) % designs).astype(np.uint32)
    for chunk in range(len(totals)):
        for row in range(len(powers)):
            for lane in range(min(_LANES, labelings - chunk * _LANES)):
                total, at = np.float64(totals[chunk, row, lane]), of_design[chunk * _LANES + lane]
                powers[row, 0, at] += total
                powers[row, 1, at] += total * total
                powers[row, 2, at] += total * total * total
