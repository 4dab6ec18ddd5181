"""What corrkit is measured against. This file runs in the peers' environment too."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

N_CORES = int(os.environ.get("BENCH_CORES", os.cpu_count()))


def unit_rows(data):
    rows = np.array(data.T, order="C")
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def tiles_of(unit, top, buffer, side):
    down = unit[top : top + side]
    for left in range(top, len(unit), side):
        across = unit[left : left + side]
        tile = buffer[: len(down) * len(across)].reshape(len(down), len(across))
        yield left, np.matmul(down, across.T, out=tile)


def floor(data, side=512):
    """The float32 products of the upper triangle and nothing else, one thread a core."""
    unit = unit_rows(data).astype(np.float32)

    def band(top):
        for _ in tiles_of(unit, top, np.empty(side * side, np.float32), side):
            pass

    def products():
        with threadpool_limits(1), ThreadPoolExecutor(N_CORES) as pool:
            list(pool.map(band, range(0, len(unit), side)))

    return products


def tiled_numpy(data, count, side=768, dtype=np.float32):
    """A loop over the upper triangle with a rising cutoff and no temporary tiles.

    BLAS spreads each product over all cores. In float64 this is the reference for agreement.
    """
    unit = unit_rows(data).astype(dtype)
    buffer, mask = np.empty(side * side, dtype), np.empty(side * side, bool)
    below = np.tri(side, dtype=bool)
    keys, scores, held, cutoff = [], [], 0, dtype(0)

    def prune():
        key, score = np.concatenate(keys), np.concatenate(scores)
        best = np.argpartition(score, -count)[-count:]
        keys[:], scores[:] = [key[best]], [score[best]]
        return scores[0].min()

    for top in range(0, len(unit), side):
        for left, tile in tiles_of(unit, top, buffer, side):
            if left == top:
                tile[below[: len(tile), : len(tile)]] = 0
            flat = np.abs(tile, out=tile).reshape(-1)
            hits = np.flatnonzero(np.greater(flat, cutoff, out=mask[: flat.size]))
            rows, columns = np.divmod(hits, tile.shape[1])
            keys.append((top + rows) * len(unit) + left + columns)
            scores.append(flat[hits])
            held += len(hits)
            if held > 2 * count:
                cutoff, held = prune(), count
    prune()
    return keys[0][np.argsort(-scores[0])]


def corals_top(data, count):
    """CorALS counts the diagonal and both copies of each pair, so it is asked for those too."""
    from corals.correlation.topk.default import cor_topk

    size = data.shape[1]
    with threadpool_limits(1):
        _, (rows, columns) = cor_topk(data, k=2 * count + size, n_jobs=N_CORES)
    return as_keys(rows, columns, size)


def corals_differences(first, second, count):
    from corals.correlation.topkdiff.default import cor_topkdiff

    with threadpool_limits(1):
        _, (rows, columns) = cor_topkdiff(first, second, k=2 * count, n_jobs=N_CORES)
    return as_keys(rows, columns, first.shape[1])


def top_differences(first, second, count):
    """In float64. A difference of correlations is one product, with half of one side negated."""
    a, b = unit_rows(first), unit_rows(second)
    down, across, keys, sizes = np.hstack([a, b]), np.hstack([a, -b]), np.empty(0, int), np.empty(0)
    for top in range(0, len(a), 256):
        band = np.triu(np.abs(down[top : top + 256] @ across.T), top + 1).ravel()
        hits = np.flatnonzero(band > (sizes.min() if len(sizes) == count else 0))
        keys, sizes = np.append(keys, top * len(a) + hits), np.append(sizes, band[hits])
        best = np.argpartition(sizes, -min(count, len(sizes)))[-count:]
        keys, sizes = keys[best], sizes[best]
    return keys


def as_keys(rows, columns, size):
    rows, columns = rows.astype(np.int64), columns.astype(np.int64)
    return (np.minimum(rows, columns) * size + np.maximum(rows, columns))[rows != columns]
