/*
 * Drives a target with no fuzzer, and the same way each time: over its seeds, and then over a fixed
 * number of mutants of them. Given files, it runs only those.
 */
#include <stdio.h>

#include "robustness/fuzz/engines/mutation.h"
#include "robustness/fuzz/support/target.h"

enum { MUTANT_COUNT = 2000, MAX_MUTATIONS = 3 };

static struct arena arena;
static const char *program;
static struct directory seed_paths;
static struct samples seeds;
static struct samples words;
static struct bytes mutant;

static void add_sample(struct samples *samples, const char *data, size_t size)
{
    samples->items = arena_grow(&arena, samples->items, samples->count, sizeof *samples->items);
    assert_non_null(samples->items);
    samples->items[samples->count++] = (struct bytes){arena_substring(&arena, data, size), size};
}

static void read_seeds(void)
{
    assert_ok(os_list_paths(arena_format(&arena, "%s.seeds", program), ".", &arena, &seed_paths));
    for (size_t i = 0; i < seed_paths.count; i++) {
        struct bytes seed;
        assert_ok(os_read_file(seed_paths.names[i], SIZE_MAX, &seed));
        add_sample(&seeds, seed.data, seed.size);
        free(seed.data);
    }
}

/* A dictionary has a word on each line, in quotes. */
static void read_words(void)
{
    struct bytes file;
    assert_ok(os_read_file(arena_format(&arena, "%s.dict", program), SIZE_MAX, &file));
    for (char *rest = file.data; *rest != '\0';) {
        size_t length = strcspn(rest, "\n");
        add_sample(&words, rest + 1, length - 2);
        rest += length + 1;
    }
    free(file.data);
}

static int read_samples(void **state)
{
    (void)state;
    read_seeds();
    read_words();
    return seeds.count > 0 && words.count > 0 ? 0 : -1;
}

/* The mutants of a seed that is refused would test little. */
static void every_seed_is_accepted(void **state)
{
    (void)state;
    for (size_t i = 0; i < seeds.count; i++) {
        if (!run_target(seeds.items[i].data, seeds.items[i].size)) {
            fail_test("%s is refused: %s", seed_paths.names[i], tc_last_error());
        }
    }
}

static void the_properties_hold_for_mutants(void **state)
{
    (void)state;
    size_t sound_count = 0;
    for (size_t i = 0; i < MUTANT_COUNT; i++) {
        const struct bytes *seed = &seeds.items[i % seeds.count];
        mutant = (struct bytes){malloc(seed->size + 1), seed->size};
        assert_non_null(mutant.data);
        memcpy(mutant.data, seed->data, seed->size + 1);
        random_seed(i);
        for (size_t count = 1 + random_below(MAX_MUTATIONS); count > 0; count--) {
            mutate(&mutant, &seeds, &words);
        }
        sound_count += run_target(mutant.data, mutant.size);
        free(mutant.data);
        mutant.data = NULL;
    }
    assert_in_range(sound_count, 1, MUTANT_COUNT - 1);
}

static int save_failed_mutant(void **state)
{
    (void)state;
    if (mutant.data) {
        char directory[PATH_MAX];
        os_parent(program, directory);
        const char *name = arena_format(&arena, "%s.failed", basename(program));
        print_error("the input is in %s\n", disk_write(directory, name, &mutant));
    }
    return 0;
}

static void replay(const char *path)
{
    struct bytes input;
    assert_ok(os_read_file(path, SIZE_MAX, &input));
    bool is_sound = run_target(input.data, input.size);
    printf("%s: %s\n", path, is_sound ? "accepted" : tc_last_error());
    free(input.data);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        for (int i = 1; i < argc; i++) {
            replay(argv[i]);
        }
        return EXIT_SUCCESS;
    }
    program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_seed_is_accepted),
        cmocka_unit_test_teardown(the_properties_hold_for_mutants, save_failed_mutant),
    };
    return cmocka_run_group_tests(tests, read_samples, NULL);
}
