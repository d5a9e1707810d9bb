/* Parameter files that no TileLang wrote. They are data, and cost a bounded effort to refuse. */
#include <string.h>
#include <unistd.h>

#include "readers/listing/support/fixture.h"
#include "readers/listing/support/survey.h"

#define PROTOCOL "\x80\x05"
#define BYTES(literal) literal, sizeof(literal) - 1

/* An entry of saxpy with neither a manifest nor parameters. */
static const char *entry;

static int prepare_entry(void **state)
{
    (void)state;
    entry = directory_named(copy_two_entries("tilelang-0.1.13-cython"), "saxpy");
    return 0;
}

static tc_status read_as(const char *file, const char *bytes, size_t size)
{
    unlink(format("%s/params.json", entry));
    write_file(format("%s/%s", entry, file), bytes, size);
    return try_listing(entry, "saxpy");
}

static tc_status read_pickle(const char *bytes, size_t size)
{
    return read_as("params.pkl", bytes, size);
}

static const char *repeat(const char *text, size_t count)
{
    size_t length = strlen(text);
    char *repeated = scratch_memory(length * count + 1);
    for (size_t i = 0; i < count; i++) {
        memcpy(repeated + i * length, text, length + 1);
    }
    return repeated;
}

static tc_status read_repetition(const char *start, const char *step, size_t count, const char *end)
{
    const char *pickle = format(PROTOCOL "%s%s%s", start, repeat(step, count), end);
    return read_pickle(pickle, strlen(pickle));
}

static void a_pickle_calls_nothing(void **state)
{
    (void)state;
    const char *witness = scratch_path("ran");
    const char *command = format("touch %s", witness);
    const char *modern = format(PROTOCOL "\x8c\x02os\x8c\x06system\x93\x8c%c%s\x85R.",
                                (int)strlen(command), command);
    assert_error(read_pickle(modern, strlen(modern)), TC_ERROR_CORRUPT, "no list of parameters");
    const char *classic = format(PROTOCOL "cos\nsystem\n(S'%s'\ntR.", command);
    assert_error(read_pickle(classic, strlen(classic)), TC_ERROR_UNSUPPORTED, "opcode 0x63");
    assert_false(file_exists(witness));
}

static void every_opcode_is_survived_on_any_stack(void **state)
{
    (void)state;
    static const char *const stacks[] = {"", "(", "]", "}(", "N(N", "]NN"};
    for (int opcode = 1; opcode < 256; opcode++) {
        for (size_t i = 0; i < COUNT_OF(stacks); i++) {
            const char *pickle = format(PROTOCOL "%s%c.", stacks[i], opcode);
            assert_int_not_equal(read_pickle(pickle, strlen(pickle)), TC_OK);
        }
    }
}

static void a_pickle_may_contain_itself(void **state)
{
    (void)state;
    /* A list that holds itself, and an object that is its own dtype and dimension. */
    assert_error(read_pickle(BYTES(PROTOCOL "]\x94h\0a.")), TC_ERROR_CORRUPT, "no dtype");
    assert_error(read_pickle(BYTES(PROTOCOL "]N\x8c\x03"
                                            "f32\x85\x81\x94}(\x8c\x05"
                                            "dtypeh\0\x8c\x05shape]h\0auba.")),
                 TC_ERROR_UNSUPPORTED, "neither an integer nor an expression");
}

static void a_pickle_cannot_claim_more_than_it_has(void **state)
{
    (void)state;
    assert_error(read_pickle(BYTES(PROTOCOL "X\xff\xff\xff\xffx.")), TC_ERROR_CORRUPT, "byte 2");
    assert_error(read_pickle(BYTES(PROTOCOL "j\xff\xff\xff\x7f.")), TC_ERROR_CORRUPT, "byte 2");
    assert_error(read_pickle(BYTES(PROTOCOL "\x8a\xffx.")), TC_ERROR_CORRUPT, "byte 2");
}

static void a_pickle_is_bounded_in_depth_and_length(void **state)
{
    (void)state;
    assert_error(read_repetition("", "(", 100000, "."), TC_ERROR_UNSUPPORTED, "1024 values");
    assert_error(read_repetition(")", "\x85", 100000, "."), TC_ERROR_CORRUPT, "no dtype");
    assert_error(read_repetition("]", "Na", 50000, "."), TC_ERROR_UNSUPPORTED, "50000 parameters");
    assert_error(read_repetition("]", "\x94", 1000000, "."), TC_ERROR_UNSUPPORTED, "opcodes");
}

/* One parameter, whose dimensions are the given nodes. Further nodes count from 6. */
static tc_status read_graph(const char *dtype, const char *dimensions, const char *nodes)
{
    const char *graph =
        format("{\"root_index\": 0, \"nodes\": [{\"type\": \"ffi.Array\", \"data\": [1]},"
               "{\"type\": \"ffi.Map\", \"data\": [2, 3, 4, 5]},"
               "{\"type\": \"ffi.String\", \"data\": \"dtype\"},"
               "{\"type\": \"ffi.String\", \"data\": \"%s\"},"
               "{\"type\": \"ffi.String\", \"data\": \"shape\"},"
               "{\"type\": \"ffi.Array\", \"data\": [%s]}, %s]}",
               dtype, dimensions, nodes);
    return read_as("params.json", graph, strlen(graph));
}

static const char *sum_of(int node)
{
    return format("{\"type\": \"tirx.Add\", \"data\": {\"a\": %d, \"b\": %d}}", node, node);
}

#define FOUR "{\"type\": \"int\", \"data\": 4}"

static void a_graph_may_be_circular_or_explosive(void **state)
{
    (void)state;
    assert_error(read_graph("float32", "6", sum_of(6)), TC_ERROR_UNSUPPORTED, "too large");
    assert_error(read_graph("float32", "6", "{\"type\": \"tirx.Cast\", \"data\": {\"value\": 6}}"),
                 TC_ERROR_UNSUPPORTED, "too large");
    const char *nodes = FOUR;
    for (int node = 6; node < 6 + 30; node++) {
        nodes = format("%s, %s", nodes, sum_of(node));
    }
    assert_error(read_graph("float32", "36", nodes), TC_ERROR_UNSUPPORTED, "too large");
}

static void a_graph_is_bounded_in_depth_and_counts(void **state)
{
    (void)state;
    assert_error(read_graph("float32", "6", repeat("[", 100000)), TC_ERROR_CORRUPT, "params.json");
    assert_error(read_graph("float32", format("%s6", repeat("6, ", 9999)), FOUR),
                 TC_ERROR_UNSUPPORTED, "rank 10000");
    assert_error(read_graph("float32", "-1", FOUR), TC_ERROR_CORRUPT, "does not exist");
    assert_error(read_graph("float32", "9223372036854775807", FOUR), TC_ERROR_CORRUPT,
                 "does not exist");
}

static void a_graph_cannot_write_the_signature(void **state)
{
    (void)state;
    assert_error(read_graph("f32[4], out z: f32", "6", FOUR), TC_ERROR_UNSUPPORTED, "dtype");
    assert_error(read_graph("float32", "6", "{\"type\": \"tirx.Call\"}"), TC_ERROR_UNSUPPORTED,
                 "'Call'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pickle_calls_nothing),
        cmocka_unit_test(every_opcode_is_survived_on_any_stack),
        cmocka_unit_test(a_pickle_may_contain_itself),
        cmocka_unit_test(a_pickle_cannot_claim_more_than_it_has),
        cmocka_unit_test(a_pickle_is_bounded_in_depth_and_length),
        cmocka_unit_test(a_graph_may_be_circular_or_explosive),
        cmocka_unit_test(a_graph_is_bounded_in_depth_and_counts),
        cmocka_unit_test(a_graph_cannot_write_the_signature),
    };
    return cmocka_run_group_tests(tests, prepare_entry, NULL);
}
