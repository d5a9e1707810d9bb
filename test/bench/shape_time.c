/*
 * What shapes cost that a thread does not remember.
 *
 *     shape_time CACHE               fills the cache, and times many live shapes against few
 *     shape_time CACHE NAME COUNT    looks up so many new shapes, for launch_cost.sh to count
 *
 * Every name has 8 variants of a matrix product, each timed at the same shapes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/support/samples.h"
#include "support/test.h"

enum { VARIANTS = 8, NAMES = 200, SHAPES_OF_A_NAME = 100, ROUNDS = 11, DISPATCHES = 400000 };
enum { MAX_ROWS = 1 << 16, WIDTH_STEP = 1024 };

#define GPU_TARGET "sm_90"
#define GPU_MODEL "NVIDIA H200"

struct product {
    int64_t m;
    int64_t n;
    int64_t k;
};

/* Ten widths by five depths, or a single weight; each at row counts that lie ever further apart. */
static struct product timed_shape(int64_t index, bool has_one_weight)
{
    int64_t weights = has_one_weight ? 1 : 50;
    int64_t row = index / weights + 1;
    int64_t weight = index % weights;
    return (struct product){has_one_weight ? row + row * row / 16 : 8 * row * row * row,
                            WIDTH_STEP * (weight % 10 + 1), WIDTH_STEP * (weight / 10 + 1)};
}

/* Entries for a GPU are only looked up, so the host's kernel will do. */
static void publish_timed(const char *cache, const char *name, int shapes, bool has_one_weight,
                          bool on_gpu)
{
    tc_change *change;
    assert_ok(tc_begin_change(cache, name, TC_WRITE_NEW, &change));
    tc_kernel_file file = {sizeof file, .path = build_path("test/bench/kernels/three.so"),
                           .target = on_gpu ? GPU_TARGET : "host"};
    for (int variant = 0; variant < VARIANTS; variant++) {
        char id[TC_ID_SIZE];
        file.signature = format("a: f32[m, k], b%d: f32[k, n], out c: f32[m, n]", variant);
        assert_ok(tc_change_add_file(change, &file, id));
        for (int index = 0; index < shapes; index++) {
            struct product at = timed_shape(index, has_one_weight);
            const int64_t point[] = {at.m, at.k, at.k, at.n, at.m, at.n};
            const tc_measurement timing = {sizeof timing,
                                           .target = file.target,
                                           .gpu_model = on_gpu ? GPU_MODEL : NULL,
                                           .point = point,
                                           .point_size = COUNT_OF(point),
                                           .latency_ns = 1000 + lrand48() % 1000};
            assert_ok(tc_change_measure(change, id, &timing));
        }
    }
    assert_ok(tc_commit_change(change, NULL));
    tc_free_change(change);
}

/* The kernel touches only the first few elements of the memory that these claim. */
static tc_status multiply(tc_cache *cache, const char *name, struct product size, bool launches)
{
    static _Alignas(16) float data[MAX_ROWS];
    const int64_t shapes[][2] = {{size.m, size.k}, {size.k, size.n}, {size.m, size.n}};
    tc_tensor a = tc_host_tensor(data, TC_F32, 2, shapes[0]);
    tc_tensor b = tc_host_tensor(data, TC_F32, 2, shapes[1]);
    tc_tensor c = tc_host_tensor(data, TC_F32, 2, shapes[2]);
    a.device.device_type = b.device.device_type = c.device.device_type =
        launches ? TC_DEVICE_HOST : TC_DEVICE_CUDA;
    const tc_arg args[] = {tc_arg_tensor(&a), tc_arg_tensor(&b), tc_arg_tensor(&c)};
    const tc_entry *entry;
    return launches ? tc_dispatch(cache, name, args, 3, NULL)
                    : tc_lookup(cache, name, args, 3, &entry);
}

static double time_live_shapes(tc_cache *cache, char (*names)[16], int shapes_of_a_name)
{
    static uint32_t order[DISPATCHES];
    for (int i = 0; i < DISPATCHES; i++) {
        order[i] = (uint32_t)(lrand48() % ((long)NAMES * shapes_of_a_name));
    }
    int failures = 0;
    double start = now_ns();
    for (int i = 0; i < DISPATCHES; i++) {
        const struct product size = {order[i] / NAMES + 1, WIDTH_STEP, WIDTH_STEP};
        failures += multiply(cache, names[order[i] % NAMES], size, true) != TC_OK;
    }
    double elapsed = now_ns() - start;
    assert_int_equal(failures, 0);
    return elapsed / DISPATCHES;
}

static void fill_and_time(const char *path)
{
    static char names[NAMES][16];
    for (int i = 0; i < NAMES; i++) {
        snprintf(names[i], sizeof names[i], "matmul_%03d", i);
        publish_timed(path, names[i], SHAPES_OF_A_NAME, true, false);
    }
    for (int shapes = 100; shapes <= 1000; shapes *= 10) {
        publish_timed(path, format("one_weight_%d", shapes), shapes, true, true);
        publish_timed(path, format("many_weights_%d", shapes), shapes, false, true);
    }
    const char *work = "tc_dispatch among 200 names, in random order";
    print_method(work, "A host kernel; 8 variants of each name, timed at 100 shapes");
    tc_cache *cache = open_cache(path);
    for (int round = 0; round < ROUNDS; round++) {
        print_sample(work, "200 live shapes", time_live_shapes(cache, names, 1), "ns");
        print_sample(work, "20,000 live shapes", time_live_shapes(cache, names, SHAPES_OF_A_NAME),
                     "ns");
    }
    tc_close_cache(cache);
}

static void look_up_new_shapes(const char *path, const char *name, long count)
{
    const tc_options options = {sizeof options, .target = GPU_TARGET, .gpu_model = GPU_MODEL};
    tc_cache *cache;
    assert_ok(tc_open_cache(path, &options, &cache));
    for (long i = 0; i < count; i++) {
        struct product size = timed_shape(lrand48() % 50, strstr(name, "one_weight") != NULL);
        size.m = i * 40503 % MAX_ROWS + 1; /* The factor is odd, so none repeats. */
        assert_ok(multiply(cache, name, size, false));
    }
    tc_close_cache(cache);
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        fill_and_time(argv[1]);
    } else if (argc == 4) {
        look_up_new_shapes(argv[1], argv[2], strtol(argv[3], NULL, 10));
    } else {
        fprintf(stderr, "usage: shape_time CACHE [NAME COUNT]\n");
        return 2;
    }
    return EXIT_SUCCESS;
}
