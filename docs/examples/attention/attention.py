"""Has TileLang compile one config of attention, with heads of width 128. It needs no GPU."""

import argparse
import math
from typing import Any

import tilelang
import tilelang.language as T

WIDTH = 128
SCALE = math.log2(math.e) / math.sqrt(WIDTH)  # for powers of 2, which are cheaper than those of e


def make_attention(queries: int, keys: int, causal: bool) -> Any:
    """A block takes `queries` queries, and goes through the keys `keys` at a time."""
    batch, heads, tokens = T.dynamic("batch"), T.dynamic("heads"), T.dynamic("tokens")
    shape = (batch, heads, tokens, WIDTH)

    def attention(
        Q: T.Tensor(shape, "float16"),  # type: ignore[valid-type]
        K: T.Tensor(shape, "float16"),  # type: ignore[valid-type]
        V: T.Tensor(shape, "float16"),  # type: ignore[valid-type]
        Out: T.Tensor(shape, "float16"),  # type: ignore[valid-type]
    ) -> None:
        tiles = T.ceildiv(tokens, queries)
        with T.Kernel(tiles, heads, batch, threads=2 * queries) as (tile, head, item):
            q = T.alloc_shared((queries, WIDTH), "float16")
            k = T.alloc_shared((keys, WIDTH), "float16")
            v = T.alloc_shared((keys, WIDTH), "float16")
            scores = T.alloc_fragment((queries, keys), "float32")
            weights = T.alloc_fragment((queries, keys), "float16")
            total = T.alloc_fragment((queries, WIDTH), "float32")
            peak = T.alloc_fragment((queries,), "float32")
            decay = T.alloc_fragment((queries,), "float32")
            mass = T.alloc_fragment((queries,), "float32")
            new_mass = T.alloc_fragment((queries,), "float32")
            by_rows = T.GemmWarpPolicy.FullRow

            first = tile * queries
            steps = T.ceildiv(T.min(first + queries, tokens) if causal else tokens, keys)
            T.copy(Q[item, head, first : first + queries, :], q)
            T.clear(total)
            T.clear(mass)
            T.fill(peak, -T.infinity("float32"))
            for step in T.Pipelined(steps, num_stages=2):
                T.copy(K[item, head, step * keys : (step + 1) * keys, :], k)
                for i, j in T.Parallel(queries, keys):
                    is_visible = step * keys + j <= (first + i if causal else tokens - 1)
                    scores[i, j] = T.if_then_else(is_visible, 0, -T.infinity("float32"))
                T.gemm(q, k, scores, transpose_B=True, policy=by_rows)

                # The softmax is relative to the highest score so far. A new one shrinks the past.
                T.copy(peak, decay)
                T.reduce_max(scores, peak, dim=1, clear=False)
                for i in T.Parallel(queries):
                    decay[i] = T.exp2((decay[i] - peak[i]) * SCALE)
                for i, j in T.Parallel(queries, keys):
                    scores[i, j] = T.exp2((scores[i, j] - peak[i]) * SCALE)
                T.reduce_sum(scores, new_mass, dim=1)
                for i in T.Parallel(queries):
                    mass[i] = mass[i] * decay[i] + new_mass[i]
                for i, j in T.Parallel(queries, WIDTH):
                    total[i, j] *= decay[i]

                T.copy(scores, weights)
                T.copy(V[item, head, step * keys : (step + 1) * keys, :], v)
                T.gemm(weights, v, total, policy=by_rows)
            for i, j in T.Parallel(queries, WIDTH):
                total[i, j] /= mass[i]
            T.copy(total, Out[item, head, first : first + queries, :])

    return T.prim_func(attention)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, required=True)
    parser.add_argument("--keys", type=int, required=True)
    parser.add_argument("--causal", action="store_true")
    parser.add_argument("--target", required=True, help="such as sm_90a")
    options = parser.parse_args()
    tilelang.compile(
        make_attention(options.queries, options.keys, options.causal),
        target={"kind": "cuda", "arch": options.target},
    )


if __name__ == "__main__":
    main()
