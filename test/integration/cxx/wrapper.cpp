/* tilecache.hpp, on host kernels. */
#include <cstdlib>

#include <tilecache.hpp>

extern "C" {
#include "support/test.h"
}

using tilecache::Cache;
using tilecache::Entry;
using tilecache::Kernel;
using tilecache::Sequence;
using tilecache::Tensor;

static size_t allocations;

[[gnu::noinline]] void *operator new(size_t size)
{
    allocations++;
    return std::malloc(size);
}

[[gnu::noinline]] void operator delete(void *memory) noexcept
{
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void *memory, size_t) noexcept
{
    std::free(memory);
}

namespace
{

static_assert(!std::is_copy_constructible_v<Cache> && std::is_nothrow_move_assignable_v<Cache>);
static_assert(!std::is_constructible_v<Sequence, Cache>, "a temporary cache would be closed");

/* As dlpack.h has them. */
struct DLTensor {
    void *data;
    tc_device device;
    int32_t ndim;
    tc_dtype dtype;
    int64_t *shape;
    int64_t *strides;
    uint64_t byte_offset;
};

struct DLManagedTensorVersioned {
    struct {
        uint32_t major;
        uint32_t minor;
    } version;
    void *context_and_deleter[2];
    uint64_t flags;
    DLTensor dl_tensor;
};

const char *path;

struct Operands {
    float input[4] = {1, 2, 3, 4};
    float output[4] = {};
    Tensor x = Tensor::host(input, TC_F32, {4});
    Tensor y = Tensor::host(output, TC_F32, {4});
};

int set_up(void **)
{
    path = scratch_path("cache");
    publish(path, "affine",
            compile_kernel("int call(float *x, float *y, float a, float *b, int n, void *stream) {"
                           "    for (int i = 0; i < n; i++) y[i] = a * x[i] + (b ? b[i] : 0);"
                           "    return a < 0;"
                           "}"),
            "x: f32[n], out y: f32[n], a: f32, optional b: f32[n]");
    publish(path, "double", scale_kernel(2), SCALE_SIGNATURE);
    publish(path, "scratch", scale_kernel(1), "x: f32[n], workspace w: f32[n]");
    return 0;
}

template <class Action> void assert_throws(tc_status status, const char *fragment, Action action)
{
    try {
        action();
    } catch (const tilecache::Error &error) {
        assert_int_equal(error.status(), status);
        assert_contains(error.what(), fragment);
        return;
    }
    fail_test("nothing was thrown, but \"%s\" was expected", fragment);
}

void every_kind_of_argument_reaches_the_kernel(void **)
{
    const Cache cache(path);
    Operands o;
    const Kernel kernel = cache.lookup("affine", o.x, o.y, 0.5F, nullptr).load(TC_NO_GPU);
    const auto last_result = [&](const auto &...values) {
        o.output[3] = 0;
        kernel(nullptr, values...);
        return static_cast<int>(o.output[3]);
    };
    int64_t shape[] = {4};
    DLTensor plain = {o.input, {TC_DEVICE_HOST, 0}, 1, TC_F32, shape, nullptr, 0};
    const DLManagedTensorVersioned managed = {{1, 3}, {}, 0, plain};
    const float *raw = o.input;

    assert_int_equal(last_result(o.x, o.y, 0.5F, nullptr), 2);
    assert_int_equal(last_result(o.x.get(), &o.y, 2.0, std::nullopt), 8);
    assert_int_equal(last_result(plain, &o.y.get(), 3, &plain), 16);
    assert_int_equal(last_result(managed, o.y, true, &managed), 8);
    assert_int_equal(last_result(o.x, o.y, 1, static_cast<DLTensor *>(nullptr)), 4);
    assert_int_equal(last_result(o.x, o.y, 1, std::optional<Tensor>()), 4);
    assert_int_equal(last_result(o.x, o.y, tc_arg_float(4), std::optional<Tensor>(o.x)), 20);
    assert_int_equal(last_result(raw, o.output, 5, nullptr, size_t{4}), 20);
}

void a_dlpack_tensor_that_we_would_misread_is_refused(void **)
{
    const Cache cache(path);
    Operands o;
    int64_t shape[] = {4};
    DLManagedTensorVersioned x = {
        {2, 0}, {}, 0, {o.input, {TC_DEVICE_HOST, 0}, 1, TC_I4, shape, nullptr, 0}};
    const auto look_up = [&] { (void)cache.lookup("affine", x, o.y, 1, nullptr); };
    assert_throws(TC_ERROR_UNSUPPORTED, "DLPack 1.x", look_up);
    x.version.major = 1;
    x.flags = 1U << 2U;
    assert_throws(TC_ERROR_ARGUMENT, "padded", look_up);
}

void a_tensor_owns_its_shape_and_strides(void **)
{
    Tensor original = Tensor::cuda(nullptr, 1, TC_F16, {2, 3}).with_strides({8, 1});
    const Tensor copied = original;
    Tensor assigned = Tensor::host(nullptr, TC_I8, {});
    assigned = original;
    original = Tensor::host(nullptr, TC_I8, {7, 7}).with_strides({7, 7});
    for (const tc_tensor &tensor : {copied.get(), assigned.get()}) {
        assert_int_equal(tensor.device.device_id, 1);
        assert_int_equal(tensor.shape[1], 3);
        assert_int_equal(tensor.strides[0], 8);
    }
    assert_throws(TC_ERROR_ARGUMENT, "one stride", [&] { return copied.with_strides({1}); });
    assert_throws(TC_ERROR_ARGUMENT, "8 dimensions", [] {
        return Tensor::host(nullptr, TC_I8, {1, 1, 1, 1, 1, 1, 1, 1, 1});
    });
}

void failures_throw_with_the_status_and_the_message(void **)
{
    const Cache cache{std::string(path)};
    const Operands o;
    const Kernel kernel = cache.lookup("affine", o.x, o.y, 1, nullptr).load(TC_NO_GPU);
    assert_throws(TC_ERROR_IO, "absent", [] { return Cache(scratch_path("absent")); });
    assert_throws(TC_ERROR_NO_MATCH, "absent", [&] { cache.lookup("absent"); });
    assert_throws(TC_ERROR_NO_MATCH, "absent", [&] { cache.dispatch("absent", nullptr); });
    assert_throws(TC_ERROR_ARGUMENT, "affine", [&] { kernel(nullptr, o.x); });
    assert_throws(TC_ERROR_KERNEL, "affine", [&] { kernel(nullptr, o.x, o.y, -1, nullptr); });
    assert_throws(TC_ERROR_ARGUMENT, "NULL", [] { Kernel()(nullptr); });
}

void a_miss_needs_no_exception_but_a_mistake_throws(void **)
{
    const Cache cache(path);
    Operands o;
    assert_false(cache.try_lookup("absent", o.x).has_value());
    assert_contains(tc_last_error(), "absent");
    assert_false(cache.try_dispatch("double", nullptr, o.x.with_strides({2}), o.y));
    assert_true(cache.try_lookup(std::string("double"), o.x, o.y).has_value());
    assert_true(cache.try_dispatch("double", nullptr, o.x, o.y));
    assert_true(o.output[3] == 8);
    assert_throws(TC_ERROR_ARGUMENT, "double", [&] { return cache.try_lookup("double", o.x); });
}

void preloading_prepares_the_names_given_or_all(void **)
{
    const Cache cache(path, TC_OPEN_PREPARED_ONLY);
    const Operands o;
    cache.preload(TC_NO_GPU, {});
    assert_false(cache.try_dispatch("double", nullptr, o.x, o.y));
    cache.preload(TC_NO_GPU, {"double", "scratch"});
    assert_true(cache.try_dispatch("double", nullptr, o.x, o.y));
    assert_false(cache.try_dispatch("affine", nullptr, o.x, o.y, 1, nullptr));
    cache.preload(TC_NO_GPU);
    assert_true(cache.try_dispatch("affine", nullptr, o.x, o.y, 1, nullptr));
}

void a_refresh_reports_changes_and_passes_exceptions_on(void **)
{
    const char *changing = scratch_directory();
    const Cache cache(changing);
    Operands o;
    assert_false(cache.try_dispatch("late", nullptr, o.x, o.y));
    publish(changing, "late", scale_kernel(2), SCALE_SIGNATURE);
    assert_throws(TC_ERROR_IO, "late", [&] {
        cache.refresh([](const char *name, tc_status, const char *) {
            throw tilecache::Error(TC_ERROR_IO, name);
        });
    });
    assert_true(cache.try_dispatch("late", nullptr, o.x, o.y));
    cache.refresh();
}

void an_entry_says_what_to_allocate(void **)
{
    const Cache cache(path);
    Operands o;
    const Entry entry = cache.lookup("double", o.x, nullptr);
    const tc_shape shape = entry.output_shape(1, o.x, nullptr);
    assert_string_equal(entry.info().name, "double");
    assert_int_equal(shape.bytes, sizeof o.output);
    entry.load(TC_NO_GPU)(nullptr, o.x, Tensor(o.output, o.x.get().device, shape));
    assert_true(o.output[3] == 8);

    const tc_arg any = tc_arg_workspace(nullptr, SIZE_MAX);
    const size_t bytes = cache.lookup("scratch", o.x, any).workspace_size(o.x, any);
    assert_true(bytes >= sizeof o.input);
    assert_int_equal(cache.max_workspace_size("scratch", o.x), bytes);
}

void a_moved_cache_keeps_its_kernels_and_its_record(void **)
{
    Cache first(path, TC_OPEN_RECORD_SHAPES);
    Operands o;
    const Kernel kernel = first.lookup("double", o.x, o.y).load(TC_NO_GPU);
    const Cache second = std::move(first);
    first = Cache(path);
    kernel(nullptr, o.x, o.y);
    assert_true(o.output[3] == 8);
    const char *record = scratch_path("record");
    second.save_shapes(record);
    assert_contains(read_file(record, nullptr), "double");
}

void a_sequence_runs_its_steps_in_order(void **)
{
    const Cache cache(path);
    Operands o;
    Sequence sequence(cache);
    sequence.add("double", o.x, o.y);
    sequence.add("affine", o.y, o.y, 10, o.x);
    assert_throws(TC_ERROR_NO_MATCH, "absent", [&] { sequence.add("absent"); });
    sequence.launch(nullptr);
    assert_true(o.output[3] == 84);

    sequence.set(0, "affine", o.x, o.y, 3, nullptr);
    assert_int_equal(sequence.size(), 2);
    sequence.launch(nullptr);
    assert_true(o.output[3] == 124);

    sequence.clear();
    sequence.add("double", o.x, o.y);
    sequence.launch(nullptr);
    assert_true(o.output[3] == 8);
}

void counters_are_read_for_a_cache_a_name_or_an_entry(void **)
{
    const Cache cache(path, TC_OPEN_COUNT);
    const Operands o;
    cache.dispatch("double", nullptr, o.x, o.y);
    cache.dispatch("affine", nullptr, o.x, o.y, 1, nullptr);
    assert_int_equal(cache.counters().launches, 2);
    assert_int_equal(cache.counters("double").launches, 1);
    assert_int_equal(cache.lookup("double", o.x, o.y).counters().hits, 2);
}

/* The library's own half of this is in test/lib/launch_cost.c. */
void launching_allocates_nothing(void **)
{
    const Cache cache(path);
    Operands o;
    Sequence sequence(cache);
    const size_t before = allocations;
    cache.lookup("double", o.x, o.y).load(TC_NO_GPU)(nullptr, o.x, o.y);
    cache.dispatch("double", nullptr, Tensor::host(o.input, TC_F32, {4}), o.y);
    assert_false(cache.try_dispatch("a name that is too long for a small string", nullptr));
    sequence.add("double", o.x, o.y);
    sequence.launch(nullptr);
    assert_int_equal(allocations, before);

    cache.preload(TC_NO_GPU, {"double"});
    assert_true(allocations > before);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_argument_reaches_the_kernel),
        cmocka_unit_test(a_dlpack_tensor_that_we_would_misread_is_refused),
        cmocka_unit_test(a_tensor_owns_its_shape_and_strides),
        cmocka_unit_test(failures_throw_with_the_status_and_the_message),
        cmocka_unit_test(a_miss_needs_no_exception_but_a_mistake_throws),
        cmocka_unit_test(preloading_prepares_the_names_given_or_all),
        cmocka_unit_test(a_refresh_reports_changes_and_passes_exceptions_on),
        cmocka_unit_test(an_entry_says_what_to_allocate),
        cmocka_unit_test(a_moved_cache_keeps_its_kernels_and_its_record),
        cmocka_unit_test(a_sequence_runs_its_steps_in_order),
        cmocka_unit_test(counters_are_read_for_a_cache_a_name_or_an_entry),
        cmocka_unit_test(launching_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, nullptr);
}
