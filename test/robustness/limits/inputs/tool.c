/* What only the tool reads. Each input is a command for it. */
#include <string.h>

#include "robustness/limits/inputs/inputs.h"
#include "tool/support/npy_files.h"

static const char *command(const char *arguments)
{
    const char *cache = scratch_path("cache");
    publish(cache, "k", any_kernel(), "x: u8[n]");
    return format("exec '%s' --cache '%s' %s", build_path("tilecache"), cache, arguments);
}

/* A failure with the message `later` comes after the input has been accepted. */
static tc_status run_until(const char *line, const char *later)
{
    struct outcome outcome = run_shell(line);
    assert_in_range(outcome.status, 0, 2);
    if (outcome.status == 0 || (later && strstr(outcome.err, later))) {
        return TC_OK;
    }
    size_t length = strlen(outcome.err);
    return fail(TC_ERROR_ARGUMENT, "%s", outcome.err + (length > KIB ? length - KIB : 0));
}

static tc_status run(const char *line)
{
    return run_until(line, NULL);
}

static const char *text_file(const char *text)
{
    return file_of(text, strlen(text));
}

static const char *spec_text(const char *members)
{
    return format("{\"name\": \"k\", \"source\": \"k.c\", \"signature\": \"x: u8[n]\", %s}",
                  members);
}

/* bench reads a spec, and builds nothing. */
static const char *bench_with(const char *text)
{
    return command(format("bench absent --spec '%s'", text_file(text)));
}

static tc_status read_spec(const char *line)
{
    return run_until(line, "no kernel called 'absent'");
}

static const char *spec_with(const char *members)
{
    return bench_with(spec_text(members));
}

static const char *padded_spec(size_t size)
{
    return bench_with(pad(spec_text("\"seed\": 0"), size));
}

static const char *deep_spec(size_t depth)
{
    return spec_with(
        format("\"description\": %s%s", repeat("[", "", depth - 1), repeat("]", "", depth - 1)));
}

static const char *flags(size_t count)
{
    return spec_with(format("\"flags\": [%s]", repeat("\"-DF#\"", ",", count)));
}

static const char *filled_flag(size_t size)
{
    const char *rest = pad("", size - strlen("host"));
    return spec_with(format("\"flags\": [\"{target}%s\"]", rest));
}

static const char *space_keys(size_t count)
{
    return spec_with(format("\"space\": {%s}", repeat("\"K#\": [1]", ",", count)));
}

static const char *configs(size_t count)
{
    return spec_with(format("\"space\": {\"A\": [%s], \"B\": [1]}", repeat("#", ",", count)));
}

static const char *listed_configs(size_t count)
{
    return spec_with(format("\"space\": [%s]", repeat("{\"A\": #}", ",", count)));
}

static const char *thousands_of_combinations(size_t count)
{
    const char *half =
        format("{\"A\": [%s], \"B\": [%s]}", repeat("#", ",", count), repeat("#", ",", 500));
    return spec_with(format("\"space\": [%s, %s], \"constraints\": [\"B == 1\"]", half, half));
}

static const char *long_config(size_t size)
{
    return spec_with(format("\"space\": {\"A\": \"%s\"}", pad("", size - strlen("{\"A\":\"\"}"))));
}

static const char *space_constraints(size_t count)
{
    return spec_with(format("\"constraints\": [%s]", repeat("\"# > 0\"", ",", count)));
}

static const char *long_constraint(size_t size)
{
    return spec_with(format("\"constraints\": [\"%s\"]", pad("1 > 0", size)));
}

static const char *check_list(const char *text)
{
    return command(format("check k --target host --shapes '%s'", text_file(text)));
}

static tc_status read_list(const char *line)
{
    return run_until(line, "no variant has all of these symbols");
}

static const char *json_shapes(size_t count)
{
    return check_list(format("[%s]", repeat("{\"n\": #}", ",\n", count)));
}

static const char *shape_names(size_t count)
{
    return check_list(format("{%s}", repeat("\"n#\": 1", ",", count)));
}

static const char *shapes_of_twenty_values(size_t count)
{
    return check_list(
        format("{%s, \"n\": [%s]}", repeat("\"n#\": 1", ",", 19), repeat("#", ",", count)));
}

static const char *csv_rows(size_t count)
{
    return check_list(format("layer,n\n%s", repeat("mlp#,#", "\n", count)));
}

static const char *csv_columns(size_t count)
{
    return check_list(format("%sn\n%s4", repeat(",", "", count - 1), repeat(",", "", count - 1)));
}

static const char *rows_of_a_thousand_cells(size_t count)
{
    const char *row = format("%s#", repeat(",", "", 999));
    return check_list(format("%sn\n%s", repeat(",", "", 999), repeat(row, "\n", count - 1)));
}

static const char *title_rows(size_t count)
{
    return check_list(format("%s\nn\n4", repeat("title", "\n", count)));
}

static const char *padded_list(size_t size)
{
    return check_list(pad("{\"n\": 4}", size));
}

#define CALL                                                                                       \
    "{\"name\": \"k\", \"args\": [{\"dtype\": \"u8\", \"device\": \"host\", \"shape\": [#]}]}"

static const char *recorded_calls(size_t count)
{
    return check_list(repeat(CALL, "\n", count));
}

static const char *long_recorded_call(size_t size)
{
    return check_list(pad(repeat(CALL, "", 1), size));
}

static const char *measured_shapes(size_t count)
{
    const char *list = text_file(format("{\"q\": [%s]}", repeat("#", ",", count)));
    return command(format("bench k --shapes '%s'", list));
}

static const char *kernels_at_the_most_shapes(size_t count)
{
    const char *list = text_file(format("{\"q\": [%s]}", repeat("#", ",", 10000)));
    return format("exec '%s' --cache '%s' bench k --shapes '%s'", build_path("tilecache"),
                  cache_of_variants(count), list);
}

static tc_status plan_shapes(const char *line)
{
    return run_until(line, "input:1: ");
}

static const char *npy_header(size_t size)
{
    const char *header = pad("{'descr': '|u1', 'fortran_order': False, 'shape': (1,)}", size);
    return command(format("run k x='%s'", npy_file_with_header(2, header, "", 1)));
}

static const char *npy_elements(size_t count)
{
    const char *path = npy_file("|u1", format("(%zu,)", count), scratch_memory(count), count);
    return command(format("run k x='%s'", path));
}

static const char *shapes_with_one_file(size_t count)
{
    const char *row =
        format("{\"x\": \"%s\"}", npy_file("|u1", "(1048576,)", scratch_memory(MIB), MIB));
    const char *list = text_file(format("[%s]", repeat(row, ",", count)));
    return command(format("bench k --repetitions 1 --shapes '%s'", list));
}

static const char *key_file(size_t size)
{
    const char *key = text_file(pad(read_file("test/fixtures/bundle/release.pub", NULL), size));
    return format("exec '%s' --cache test/fixtures/bundle/saved.tcb verify --trusted-key '%s'",
                  build_path("tilecache"), key);
}

static const char *checked_values(size_t count)
{
    return command(format("check k --target host n=1..%zu", count));
}

static const char *checked_ranges(size_t count)
{
    return command(format("check k --target host n=1..%zu q=0", count));
}

static const char *checked_millions(size_t count)
{
    return command(format("check k --target host n=1..1000000 q=1..%zu", count));
}

const struct input tool_inputs[] = {
    {"spec: bytes", padded_spec, read_spec, 0, 4 * MIB, NULL},
    {"spec: depth", deep_spec, read_spec, 0, 64, NULL},
    {"spec: items of a list of texts", flags, read_spec, 10, 4096, NULL},
    {"spec: bytes of a filled text", filled_flag, read_spec, 0, 128 * KIB, NULL},
    {"space: keys", space_keys, read_spec, 0, 64, NULL},
    {"space: configs", configs, read_spec, 100, 10000, NULL},
    {"space: objects", listed_configs, read_spec, 100, 10000, NULL},
    {"space: thousands of combinations", thousands_of_combinations, read_spec, 1, 1000, "1000000"},
    {"space: bytes of a config", long_config, read_spec, 0, 4 * KIB, NULL},
    {"space: constraints", space_constraints, read_spec, 0, 64, NULL},
    {"space: bytes of a constraint", long_constraint, read_spec, 0, KIB, NULL},
    {"shape list: bytes", padded_list, run, 0, 32 * MIB, NULL},
    {"JSON list: shapes", json_shapes, run, 100, 100000, NULL},
    {"JSON list: names in a shape", shape_names, read_list, 0, 256, NULL},
    {"JSON list: shapes of 20 values", shapes_of_twenty_values, read_list, 100, 50000, "1000000"},
    {"CSV: rows", csv_rows, run, 100, 100000, NULL},
    {"CSV: columns", csv_columns, run, 0, 1024, NULL},
    {"CSV: rows of 1,000 cells", rows_of_a_thousand_cells, run, 20, 2000, "2000000"},
    {"CSV: title rows", title_rows, run, 0, 100, NULL},
    {"server's record: calls", recorded_calls, run, 100, 0, NULL},
    {"server's record: bytes of a line", long_recorded_call, run, 0, 256 * KIB, NULL},
    {"bench and tune: shapes", measured_shapes, plan_shapes, 0, 10000, NULL},
    {"bench: variants at 10,000 shapes", kernels_at_the_most_shapes, plan_shapes, 0, 199,
     "2000000"},
    {".npy: shapes that share a file of 1 MiB", shapes_with_one_file, run, 10, 0, NULL},
    {".npy: bytes of the header", npy_header, run, 0, MIB, NULL},
    {".npy: elements", npy_elements, run, 256 * KIB, 0, NULL},
    {"key file: bytes", key_file, run, 0, MIB, NULL},
    {"check: values tried", checked_values, run, 4096, 0, NULL},
    {"check: values of a symbol", checked_ranges, read_list, 0, 100000000, NULL},
    {"check: millions of combinations", checked_millions, read_list, 0, 1000, "1000000000"},
    {0},
};
