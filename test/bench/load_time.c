/*
 * The time and memory that it takes to load 1,000 distinct kernels on a GPU and launch each once.
 *
 *     load_time ABI ROUNDS               makes the kernels, and has fresh processes take turns
 *     load_time ABI CONTENDER DIRECTORY  is one of those
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/support/bare.h"
#include "bench/support/footprint.h"
#include "bench/support/increment.h"
#include "bench/support/samples.h"
#include "support/test.h"

enum { KERNELS = 1000, PAGE_KIB = 4 };

struct trial {
    const struct bare_abi *bare;
    const char *cache_path;
    const char *names[KERNELS];
    const char *paths[KERNELS]; /* of the binaries in that cache */
    tc_tensor x;
    tc_tensor y[KERNELS];

    struct bare_kernel kernels[KERNELS];
    tc_cache *cache;
};

static void load_bare(struct trial *trial)
{
    for (size_t i = 0; i < KERNELS; i++) {
        trial->bare->load(trial->paths[i], &trial->kernels[i]);
    }
}

static void launch_bare(struct trial *trial, size_t index)
{
    trial->bare->launch(&trial->kernels[index], &trial->x, &trial->y[index]);
}

static void preload(struct trial *trial)
{
    trial->cache = open_cache_with(trial->cache_path, TC_OPEN_PREPARED_ONLY, NULL);
    assert_ok(tc_preload(trial->cache, NULL, 0, 0));
}

static void load_one_by_one(struct trial *trial)
{
    trial->cache = open_cache_with(trial->cache_path, TC_OPEN_PREPARED_ONLY, NULL);
    for (size_t i = 0; i < KERNELS; i++) {
        tc_arg args[] = {tc_arg_tensor(&trial->x), tc_arg_none()};
        const tc_entry *entry;
        tc_kernel *kernel;
        assert_ok(tc_lookup(trial->cache, trial->names[i], args, 2, &entry));
        assert_ok(tc_load(entry, 0, &kernel));
    }
}

static void dispatch(struct trial *trial, size_t index)
{
    tc_arg args[] = {tc_arg_tensor(&trial->x), tc_arg_tensor(&trial->y[index])};
    assert_ok(tc_dispatch(trial->cache, trial->names[index], args, 2, NULL));
}

static const struct contender {
    const char *name;
    void (*load)(struct trial *trial);
    void (*launch)(struct trial *trial, size_t index);
} contenders[] = {
    {"bare", load_bare, launch_bare},
    {"tc_preload", preload, dispatch},
    {"tc_load, one by one", load_one_by_one, dispatch},
};

static tc_tensor new_rows(size_t count)
{
    static const int64_t shape[] = {1, BARE_COLUMNS};
    static const int64_t strides[] = {BARE_COLUMNS, 1};
    cu_address address;
    size_t size = count * BARE_COLUMNS * sizeof(float);
    assert_int_equal(driver.cuMemAlloc(&address, size), 0);
    assert_int_equal(driver.cuMemcpyHtoD(address, scratch_memory(size), size), 0);
    tc_tensor tensor = tc_cuda_tensor((void *)(uintptr_t)address, 0, TC_F32, 2, shape);
    tensor.strides = strides;
    return tensor;
}

static struct trial *set_up(const char *abi, const char *directory)
{
    cu_context context;
    assert_ok(driver_open());
    assert_int_equal(driver.cuDevicePrimaryCtxRetain(&context, 0), 0);
    assert_int_equal(driver.cuCtxPushCurrent(context), 0);

    struct trial *trial = scratch_memory(sizeof *trial);
    trial->bare = strcmp(abi, "call") == 0 ? &bare_call : &bare_ffi;
    trial->bare = strcmp(abi, "cubin") == 0 ? &bare_cubin : trial->bare;
    trial->cache_path = format("%s/cache", directory);
    trial->x = new_rows(1);
    tc_tensor outputs = new_rows(KERNELS);
    char *paths = read_file(format("%s/paths", directory), NULL);
    for (size_t i = 0; i < KERNELS; i++) {
        trial->names[i] = format("add_%zu", i + 1);
        trial->paths[i] = strsep(&paths, "\n");
        trial->y[i] = outputs;
        trial->y[i].data = (float *)outputs.data + i * BARE_COLUMNS;
    }
    return trial;
}

static void check_results(const struct trial *trial)
{
    static float results[KERNELS][BARE_COLUMNS];
    assert_int_equal(driver.cuMemcpyDtoH(results, (uintptr_t)trial->y[0].data, sizeof results), 0);
    for (size_t i = 0; i < KERNELS; i++) {
        assert_int_equal((size_t)results[i][BARE_COLUMNS - 1], i + 1);
    }
}

static void run_trial(const char *abi, const struct contender *contender, const char *directory)
{
    struct trial *trial = set_up(abi, directory);
    size_t file_pages = (file_size(trial->paths[0]) + PAGE_KIB * 1024UL - 1) / (PAGE_KIB * 1024UL);
    double memory_before = footprint_kib(0);
    double start = now_ns();
    contender->load(trial);
    double loaded = now_ns();
    for (size_t i = 0; i < KERNELS; i++) {
        contender->launch(trial, i);
    }
    assert_int_equal(driver.cuStreamSynchronize(NULL), 0);
    double done = now_ns();
    double memory = footprint_kib((double)file_pages * PAGE_KIB) - memory_before;
    check_results(trial);

    const char *work = format("Load and first launch, %s", abi);
    print_method(work, "Each of 1,000 kernels; a fresh process with a context; files in memory");
    print_sample(work, contender->name, (done - start) / 1e3 / KERNELS, "us");
    print_sample("  of that, the launch", contender->name, (done - loaded) / 1e3 / KERNELS, "us");
    print_sample("  memory", contender->name, memory / KERNELS, "KiB");
}

/* Kernel i adds i: the 1.0 in the device code is its only one. */
static void make_kernels(const char *abi, const char *directory)
{
    tc_kernel_file file = increment_file(abi);
    size_t size;
    char *bytes = read_file(file.path, &size);
    char *constant = memmem(bytes, size, &(float){1}, sizeof(float));
    const char *cache = format("%s/cache", directory);
    FILE *paths = fopen(format("%s/paths", directory), "w");
    if (!constant || !paths) {
        fail_test("cannot make other kernels from %s", file.path);
    }
    file.path = format("%s/kernel", directory);
    for (int i = 1; i <= KERNELS; i++) {
        const char *name = format("add_%d", i);
        memcpy(constant, &(float){(float)i}, sizeof(float));
        write_file(file.path, bytes, size);
        publish_file(cache, name, TC_WRITE_NEW, file);
        fprintf(paths, "%s\n", stored_binary(cache, name));
    }
    assert_int_equal(fclose(paths), 0);
}

int main(int argc, char **argv)
{
    if (argc == 4) {
        run_trial(argv[1], &contenders[strtoul(argv[2], NULL, 10) % COUNT_OF(contenders)], argv[3]);
        return EXIT_SUCCESS;
    }
    if (argc != 3) {
        fprintf(stderr, "usage: load_time cubin|call|tvm-ffi ROUNDS\n");
        return 2;
    }
    const char *directory = scratch_directory();
    make_kernels(argv[1], directory);
    for (size_t turn = 0; turn < strtoul(argv[2], NULL, 10) * COUNT_OF(contenders); turn++) {
        run_again((const char *[]){argv[0], argv[1], format("%zu", turn), directory, NULL});
    }
    return EXIT_SUCCESS;
}
