"""Small kernels, each of which needs something of its own from whatever launches it."""

import tilelang.language as T
import torch

from cases import Case, exactly, given, small_integers
from tilelang_kernels import RELEASE, Kernel, floats, make_gemm, symbol

ALLOCATES = dict.fromkeys(["cython", "nvrtc"], "its wrapper cannot pass a T.alloc_global buffer")


def gemm_cases():
    a = small_integers(torch.float16, 100, 1024)
    b = small_integers(torch.float16, 1024, 1024)
    yield Case([given(a), given(b), exactly((a.double() @ b.double()).half())], "out C")


def make_extremes(dtype):
    """Two outputs on either side of the input. If alike, their order is lost when allocated."""
    m = symbol("m")

    @T.prim_func
    def extremes(Least: floats(m), X: floats(m, 2), Most: T.Tensor((m,), dtype)):
        with T.Kernel(m, threads=1) as row:
            Least[row] = T.min(X[row, 0], X[row, 1])
            Most[row] = T.max(X[row, 0], X[row, 1])

    return extremes


def extremes_cases():
    x = torch.randn(77, 2)
    yield Case([exactly(x.amin(1)), given(x), exactly(x.amax(1).half())], "out Least, out Most")


def make_strided_planes():
    """One of its strides is a product."""
    b, m, pitch = symbol("b"), symbol("m"), symbol("pitch")

    @T.prim_func
    def strided_planes(
        X: T.StridedTensor((b, m, 32), (m * pitch, pitch, 1), "float32"), Y: floats(b, m, 32)
    ):
        with T.Kernel(b, m, threads=32) as (plane, row):
            for j in T.Parallel(32):
                Y[plane, row, j] = X[plane, row, j]

    return strided_planes


def strided_planes_cases():
    x = torch.randn(3, 5, 48)[:, :, :32]
    refinement = "X: strides [m * pitch, pitch, 1], out Y"
    yield Case([given(x), exactly(x)], refinement, symbols={"pitch": 48})


def make_cluster_ranks():
    """Without a cluster launch, every block's rank is 0."""
    frame = T.ClusterKernel if RELEASE >= (0, 1, 13) else T.Kernel

    @T.prim_func
    def cluster_ranks(X: floats(8, 32), Y: floats(8, 32)):
        with frame(8, threads=32, cluster_dims=4) as row:
            T.cluster_sync()
            for j in T.Parallel(32):
                Y[row, j] = X[row, j] + T.block_rank_in_cluster()

    return cluster_ranks


def cluster_ranks_cases():
    x = small_integers(torch.float32, 8, 32)
    yield Case([given(x), exactly(x + torch.arange(8)[:, None] % 4)], "out Y")


def make_grid_sync():
    """Its barrier traps unless the launch is cooperative."""

    @T.prim_func
    def grid_sync(X: floats(64, 32), Doubled: floats(64, 32), Y: floats(64, 32)):
        with T.Kernel(64, threads=32) as row:
            for j in T.Parallel(32):
                Doubled[row, j] = X[row, j] * 2
            T.sync_grid()
            for j in T.Parallel(32):
                Y[row, j] = Doubled[63 - row, j]

    return grid_sync


def exchange_cases():
    x = torch.randn(64, 32)
    yield Case([given(x), exactly(x * 2), exactly(x.flip(0) * 2)], "out Doubled, out Y")


def make_dependent_launch():
    """The second kernel may start early, and waits for what the first writes."""

    @T.prim_func
    def dependent_launch(X: floats(64, 32), Doubled: floats(64, 32), Y: floats(64, 32)):
        with T.Kernel(64, threads=32) as row:
            T.pdl_trigger()
            for j in T.Parallel(32):
                Doubled[row, j] = X[row, j] * 2
        with T.Kernel(64, threads=32) as row:
            T.pdl_sync()
            for j in T.Parallel(32):
                Y[row, j] = Doubled[63 - row, j]

    return dependent_launch


def make_global_scratch():
    """Its host code allocates two buffers, one of a size that depends on the call."""
    m = symbol("m")

    @T.prim_func
    def global_scratch(X: floats(m, 32), Y: floats(m, 32)):
        doubled = T.alloc_global((m, 32), "float32")
        first = T.alloc_global((32,), "float32")
        with T.Kernel(m, threads=32) as row:
            for j in T.Parallel(32):
                doubled[row, j] = X[row, j] * 2
                if row == 0:
                    first[j] = X[0, j]
        with T.Kernel(m, threads=32) as row:
            for j in T.Parallel(32):
                Y[row, j] = doubled[m - 1 - row, j] + first[j]

    return global_scratch


def global_scratch_cases():
    for m in (3, 500):
        x = small_integers(torch.float32, m, 32)
        yield Case([given(x), exactly(x.flip(0) * 2 + x[0])], "out Y")


def make_l2_window():
    """Asks for its input to be kept in the L2 cache. The cython backend drops the request."""

    @T.prim_func
    def l2_window(X: floats(64, 32), Y: floats(64, 32)):
        with T.Kernel(64, threads=32) as row:
            T.annotate_l2_hit_ratio({X: 0.5})
            for j in T.Parallel(32):
                Y[row, j] = X[row, j] * 2

    return l2_window


def l2_window_cases():
    x = torch.randn(64, 32)
    yield Case([given(x), exactly(x * 2)], "out Y")


KERNELS = [
    Kernel(
        "gemm_returning",
        lambda: make_gemm(symbol("m")),
        cases=gemm_cases,
        outputs=(2,),
        basic=True,
    ),
    Kernel("extremes", lambda: make_extremes("float32"), outputs=(2, 0)),
    Kernel(
        "mixed_extremes", lambda: make_extremes("float16"), cases=extremes_cases, outputs=(2, 0)
    ),
    Kernel("strided_planes", make_strided_planes, cases=strided_planes_cases, basic=True),
    Kernel(
        "cluster_ranks", make_cluster_ranks, cases=cluster_ranks_cases, since=(0, 1, 9), basic=True
    ),
    Kernel("grid_sync", make_grid_sync, cases=exchange_cases, since=(0, 1, 8), basic=True),
    Kernel(
        "dependent_launch", make_dependent_launch, cases=exchange_cases, since=(0, 1, 8), basic=True
    ),
    Kernel(
        "global_scratch",
        make_global_scratch,
        cases=global_scratch_cases,
        since=(0, 1, 9),
        basic=True,
        impossible=ALLOCATES,
    ),
    Kernel("l2_window", make_l2_window, cases=l2_window_cases),
]
