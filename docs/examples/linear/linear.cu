/*
 * Y = X W^T in bf16 on Hopper, from one token to thousands. It computes Y^T, because the tensor
 * cores take 64 rows at a time but as few as 8 columns, so that a short X wastes little.
 *
 * Blocks stay resident and walk over tiles of TILE_M tokens by TILE_N features. In each, one warp
 * copies slices of X and W into a ring of stages, and a warpgroup multiplies for each 64 features.
 *
 *     TOKENS    those that a block loads
 *     SHARERS   blocks of a cluster that take neighbouring features, and pool their tokens
 *     SPLITS    blocks of a cluster that share a tile, each with a part of k
 *     RESIDENT  blocks on each multiprocessor, which divide its shared memory
 */
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cute/arch/copy_sm90.hpp>
#include <cute/arch/mma_sm90.hpp>
#include <cutlass/arch/barrier.h>

static_assert(SHARERS == 1 || SPLITS == 1, "a cluster has one purpose");

constexpr int TILE_M = TOKENS * SHARERS;
constexpr int TILE_K = 64; /* 128 bytes, the width of the swizzle */
constexpr int WARPGROUPS = TILE_N / 64;
constexpr int MULTIPLIERS = WARPGROUPS * 128; /* threads */
constexpr int SUMS = TILE_M / 2;              /* in each of them */
constexpr int STORED_AT_ONCE = TILE_M > 128 ? TILE_M / 2 : TILE_M;

struct Stage {
    nv_bfloat16 w[TILE_N][TILE_K];
    nv_bfloat16 x[TILE_M][TILE_K];
};

constexpr int SHARED_BYTES = 228 * 1024 / RESIDENT - 1024;
constexpr int OTHER_BYTES = (STORED_AT_ONCE * 2 + (SPLITS - 1) * TILE_M * 4) * TILE_N + 1024;
constexpr int STAGES = (SHARED_BYTES - OTHER_BYTES) / int(sizeof(Stage));
static_assert(STAGES >= 2, "the tile is too large");

struct Shared {
    Stage stages[STAGES];
    cute::uint128_t y[WARPGROUPS][STORED_AT_ONCE][8];
    cutlass::arch::ClusterTransactionBarrier is_full[STAGES];
    cutlass::arch::ClusterBarrier is_empty[STAGES];
    float partial_sums[][SUMS][MULTIPLIERS]; /* from each of the other splits */
};
static_assert(sizeof(Shared) + (SPLITS - 1) * TILE_M * TILE_N * 4 <= SHARED_BYTES);

/* A place in the ring. */
struct Cursor {
    int stage = 0;
    int lap = 0; /* modulo 2 */

    __device__ void advance()
    {
        if (++stage == STAGES) {
            stage = 0;
            lap ^= 1;
        }
    }
};

struct Tile {
    int token, feature;
    int first_step, end_step; /* along k */
};

__device__ int tiles_in(int size, int tile_size)
{
    return (size + tile_size - 1) / tile_size;
}

/* Tiles that run at the same time form a rough square, so that they share lines of the L2 cache. */
__device__ Tile find_tile(int index, int rows, int columns, int k)
{
    constexpr int BAND = 2048 / TILE_M;
    int band_start = index / (BAND * columns) * BAND;
    int band_rows = min(BAND, rows - band_start);
    int within = index % (BAND * columns);
    int sharer = blockIdx.x % SHARERS, split = blockIdx.x % SPLITS;
    int steps = tiles_in(k, TILE_K);
    return {(band_start + within % band_rows) * TILE_M,
            (within / band_rows * SHARERS + sharer) * TILE_N, steps * split / SPLITS,
            steps * (split + 1) / SPLITS};
}

/* The copy engine fills with zeros whatever lies outside a tensor. */
__device__ void load(Shared &shared, Cursor &cursor, Tile tile, const CUtensorMap *x,
                     const CUtensorMap *w)
{
    constexpr auto hint = uint64_t(cute::TMA::CacheHintSm90::EVICT_NORMAL);
    for (int step = tile.first_step; step < tile.end_step; step++, cursor.advance()) {
        Stage &stage = shared.stages[cursor.stage];
        shared.is_empty[cursor.stage].wait(cursor.lap ^ 1);
        shared.is_full[cursor.stage].arrive_and_expect_tx(sizeof stage);
        auto *barrier = reinterpret_cast<uint64_t *>(&shared.is_full[cursor.stage]);
        int column = step * TILE_K;
        cute::SM90_TMA_LOAD::copy(w, barrier, hint, stage.w, column, tile.feature);
        if (SHARERS == 1) {
            cute::SM90_TMA_LOAD::copy(x, barrier, hint, stage.x, column, tile.token);
        } else {
            int row = blockIdx.x * TOKENS;
            cute::SM90_TMA_LOAD_MULTICAST::copy(x, barrier, (1 << SHARERS) - 1, hint, stage.x[row],
                                                column, tile.token + row);
        }
    }
}

__device__ uint64_t describe(const nv_bfloat16 *matrix)
{
    constexpr uint64_t SWIZZLE_128 = 1, BYTES_IN_8_ROWS = 8 * TILE_K * sizeof *matrix;
    return SWIZZLE_128 << 62 | BYTES_IN_8_ROWS / 16 << 32 |
           (cute::cast_smem_ptr_to_uint(matrix) & 0x3ffff) / 16;
}

template <size_t... I>
__device__ void wgmma(uint64_t a, uint64_t b, float (&sums)[SUMS], cute::index_sequence<I...>)
{
    using namespace cute;
    using TileShape = Shape<_64, Int<TILE_M>, _16>;
    SM90::GMMA::ss_op_selector<bfloat16_t, bfloat16_t, float, TileShape>().fma(a, b, sums[I]...);
}

/* Every sharer writes into this block's stage, so each must hear that it is free. */
__device__ void release(Shared &shared, int stage)
{
    unsigned lane = threadIdx.x % 32;
    if (SHARERS > 1) {
        shared.is_empty[stage].arrive(lane, lane < SHARERS);
    } else if (lane == 0) {
        shared.is_empty[stage].arrive();
    }
}

/* Keeps the compiler from moving a use of the sums past the tensor cores' work on them. */
__device__ void pin(float (&sums)[SUMS])
{
#pragma unroll
    for (float &sum : sums) {
        cute::warpgroup_fence_operand(sum);
    }
}

/* One step's products run while the next one's are issued, so a stage is released a step late. */
__device__ void multiply(Shared &shared, Cursor &cursor, Tile tile, int warpgroup,
                         float (&sums)[SUMS])
{
    int previous = 0;
    pin(sums);
    for (int step = tile.first_step; step < tile.end_step; step++, cursor.advance()) {
        const Stage &stage = shared.stages[cursor.stage];
        uint64_t w = describe(stage.w[warpgroup * 64]), x = describe(stage.x[0]);
        shared.is_full[cursor.stage].wait(cursor.lap);
        cute::warpgroup_arrive();
#pragma unroll
        for (int i = 0; i < TILE_K / 8; i += 2) { /* a descriptor counts in 8 elements */
            wgmma(w + i, x + i, sums, cute::make_index_sequence<SUMS>());
        }
        cute::warpgroup_commit_batch();
        cute::warpgroup_wait<1>();
        if (step > tile.first_step) {
            release(shared, previous);
        }
        previous = cursor.stage;
    }
    cute::warpgroup_wait<0>();
    pin(sums);
    release(shared, previous);
}

/* Leaves the whole sums in the cluster's first block. Every thread must call it. */
__device__ void add_splits(Shared &shared, float (&sums)[SUMS])
{
    auto cluster = cooperative_groups::this_cluster();
    if (threadIdx.x < MULTIPLIERS && blockIdx.x > 0) {
        Shared *first = cluster.map_shared_rank(&shared, 0);
#pragma unroll
        for (int i = 0; i < SUMS; i++) {
            first->partial_sums[blockIdx.x - 1][i][threadIdx.x] = sums[i];
        }
    }
    cluster.sync();
    for (int split = 1; threadIdx.x < MULTIPLIERS && blockIdx.x == 0 && split < SPLITS; split++) {
#pragma unroll
        for (int i = 0; i < SUMS; i++) {
            sums[i] += shared.partial_sums[split - 1][i][threadIdx.x];
        }
    }
    cluster.sync();
}

__device__ uint32_t pack(const float *pair)
{
    nv_bfloat162 rounded = __floats2bfloat162_rn(pair[0], pair[1]);
    return reinterpret_cast<uint32_t &>(rounded);
}

/* Transposes into shared memory. The copy engine takes it from there, 8 tokens at a time. */
__device__ void store(Shared &shared, Tile tile, int warpgroup, const float (&sums)[SUMS],
                      const CUtensorMap *y)
{
    int thread = threadIdx.x % 128;
    int row = thread % 8;
    int swizzled_column = (thread / 32 * 2 + thread / 8 % 2) ^ row;
#pragma unroll
    for (int first = 0; first < TILE_M; first += STORED_AT_ONCE) {
        cute::tma_store_wait<0>();
        cutlass::arch::NamedBarrier::sync(128, warpgroup);
#pragma unroll
        for (int token = 0; token < STORED_AT_ONCE; token += 8) {
            const float *four = &sums[(first + token) / 2];
            cute::SM90_U16x4_STSM_T::copy(pack(four), pack(four + 2),
                                          shared.y[warpgroup][token + row][swizzled_column]);
        }
        cute::tma_store_fence();
        cutlass::arch::NamedBarrier::sync(128, warpgroup);
        if (int token = thread * 8; token < STORED_AT_ONCE) {
            cute::SM90_TMA_STORE::copy(y, shared.y[warpgroup][token], tile.feature + warpgroup * 64,
                                       tile.token + first + token);
            cute::tma_store_arrive();
        }
    }
}

__device__ void set_up_barriers(Shared &shared)
{
    if (threadIdx.x < STAGES) {
        shared.is_full[threadIdx.x].init(1);
        shared.is_empty[threadIdx.x].init(SHARERS * MULTIPLIERS / 32);
    }
    cutlass::arch::fence_barrier_init();
    SHARERS *SPLITS > 1 ? cooperative_groups::this_cluster().sync() : __syncthreads();
}

extern "C" __global__ void __launch_bounds__(MULTIPLIERS + 32, RESIDENT)
    linear(const __grid_constant__ CUtensorMap x, const __grid_constant__ CUtensorMap w,
           const __grid_constant__ CUtensorMap y, int m, int n, int k)
{
    extern __shared__ __align__(1024) char memory[];
    Shared &shared = *reinterpret_cast<Shared *>(memory);
    if (threadIdx.x == MULTIPLIERS) {
        cute::prefetch_tma_descriptor(&w);
        cute::prefetch_tma_descriptor(&x);
        cute::prefetch_tma_descriptor(&y);
    }
    set_up_barriers(shared);

    int warpgroup = cutlass::canonical_warp_group_idx();
    int rows = tiles_in(m, TILE_M), columns = tiles_in(n, TILE_N * SHARERS);
    Cursor cursor;
    for (int index = blockIdx.y; index < rows * columns; index += gridDim.y) {
        Tile tile = find_tile(index, rows, columns, k);
        float sums[SUMS] = {};
        if (warpgroup < WARPGROUPS) {
            multiply(shared, cursor, tile, warpgroup, sums);
        } else if (threadIdx.x == MULTIPLIERS) {
            load(shared, cursor, tile, &x, &w);
        }
        __syncwarp();
        if (SPLITS > 1) {
            add_splits(shared, sums);
        }
        if (warpgroup < WARPGROUPS && blockIdx.x % SPLITS == 0) {
            store(shared, tile, warpgroup, sums, &y);
        }
    }

    /* Shared memory must outlast the stores, and the other sharers' releases. */
    cute::tma_store_wait<0>();
    if (SHARERS > 1) {
        cooperative_groups::this_cluster().sync();
    }
}
