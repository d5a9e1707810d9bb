/* Each input is accepted at its limit and refused one past it, with little memory and stack. */
#include <stdio.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "robustness/limits/inputs/inputs.h"
#include "robustness/limits/support/confine.h"

struct attempt {
    const struct input *input;
    size_t size;
    const char *made;
    tc_status status;
    const char *message;
};

static void use(void *context)
{
    struct attempt *attempt = context;
    attempt->status = attempt->input->use(attempt->made);
    attempt->message = format("%s", tc_last_error());
}

static void make_and_use(struct attempt *attempt)
{
    attempt->made = attempt->input->make(attempt->size);
    if (IS_SANITIZED) {
        use(attempt);
        return;
    }
    cap_memory(PROMISED_MEMORY);
    assert_in_range(measure_stack(use, attempt), 0, PROMISED_STACK);
}

static void expect_acceptance(void *attempt_pointer)
{
    struct attempt *attempt = attempt_pointer;
    make_and_use(attempt);
    if (attempt->status != TC_OK) {
        fail_test("%zu is refused: %s", attempt->size, attempt->message);
    }
}

static void expect_refusal(void *attempt_pointer)
{
    struct attempt *attempt = attempt_pointer;
    const struct input *input = attempt->input;
    make_and_use(attempt);
    if (attempt->status == TC_OK) {
        fail_test("%zu is accepted", attempt->size);
    }
    assert_contains(attempt->message,
                    input->refusal ? input->refusal : format(" %zu", input->limit));
}

static void the_limit_is_exact(void **state)
{
    const struct input *input = *state;
    run_in_child(expect_acceptance, &(struct attempt){input, .size = input->limit});
    run_in_child(expect_refusal, &(struct attempt){input, .size = input->limit + 1});
}

static void skip_if_sanitized(void)
{
    if (IS_SANITIZED) {
        skip_because("a sanitizer needs its own memory and stack, so neither is capped here");
    }
}

/* Reading one would take 2 GiB, so it is enough that the refusal is for want of memory. */
static void try_large_binaries(void *context)
{
    (void)context;
    const char *largest = empty_file_of(2 * KIB * MIB);
    const char *too_large = empty_file_of(2 * KIB * MIB + 1);
    cap_memory(PROMISED_MEMORY);
    assert_status(file_and_read((tc_kernel_file){.path = largest}), TC_ERROR_NO_MEMORY);
    assert_error(file_and_read((tc_kernel_file){.path = too_large}), TC_ERROR_UNSUPPORTED,
                 "2147483648");
}

static void a_binary_is_refused_before_it_is_read(void **state)
{
    (void)state;
    skip_if_sanitized();
    run_in_child(try_large_binaries, NULL);
}

static size_t list_tests(struct CMUnitTest *tests, const struct input *inputs)
{
    size_t count = 0;
    for (const struct input *input = inputs; input->name; input++) {
        if (input->limit > 0) {
            tests[count++] = (struct CMUnitTest){input->name, the_limit_is_exact,
                                                 .initial_state = (void *)input};
        }
    }
    return count;
}

int main(void)
{
    static struct CMUnitTest tests[256] = {cmocka_unit_test(a_binary_is_refused_before_it_is_read)};
    size_t count = 1;
    for (const struct input *const *inputs = all_inputs; *inputs; inputs++) {
        count += list_tests(tests + count, *inputs);
    }
    any_kernel(); /* so that the children share it, and the scratch directory */
    return _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
}
