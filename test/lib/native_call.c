/* Holds the direct call against libffi, which knows the platform's convention independently. */
#include <ffi.h>
#include <string.h>

#include "abi/call/native_call.h"
#include "lib/harness/harness.h"

enum { ROUNDS = 3000, STACK_ALIGNMENT = 16 };

static ffi_type *const integer_types[] = {
    &ffi_type_sint8,  &ffi_type_uint8,  &ffi_type_sint16, &ffi_type_uint16,  &ffi_type_sint32,
    &ffi_type_uint32, &ffi_type_sint64, &ffi_type_uint64, &ffi_type_pointer,
};

struct trial {
    size_t count;
    ffi_type *types[NATIVE_MAX_ARGUMENTS];
    uint16_t word_indices[NATIVE_MAX_ARGUMENTS];
    int64_t words[NATIVE_MAX_ARGUMENTS];
    int result;
    uint64_t received[NATIVE_MAX_ARGUMENTS];
};

static bool is_real(const ffi_type *type)
{
    return type == &ffi_type_float || type == &ffi_type_double;
}

static int64_t random_word(const ffi_type *type)
{
    uint64_t bits = random_bits();
    size_t unused = 64 - 8 * type->size;
    bool is_signed =
        type == &ffi_type_sint8 || type == &ffi_type_sint16 || type == &ffi_type_sint32;
    return is_signed ? (int64_t)bits >> unused : (int64_t)(bits >> unused);
}

static void make_trial(struct trial *trial, size_t count)
{
    /* From no reals to only reals, so that either kind of register runs out first. */
    size_t reals_in_four = random_below(5);
    size_t rotation = random_below(NATIVE_MAX_ARGUMENTS);
    *trial = (struct trial){.count = count, .result = (int)random_bits()};
    for (size_t i = 0; i < count; i++) {
        if (random_below(4) < reals_in_four) {
            trial->types[i] = one_in(2) ? &ffi_type_float : &ffi_type_double;
        } else {
            trial->types[i] = integer_types[random_below(COUNT_OF(integer_types))];
        }
        trial->word_indices[i] = (uint16_t)((i + rotation) % NATIVE_MAX_ARGUMENTS);
        trial->words[trial->word_indices[i]] = random_word(trial->types[i]);
    }
}

/* The body of a function that libffi has made for the trial's prototype. */
static void receive(ffi_cif *prototype, void *result, void **arguments, void *context)
{
    struct trial *trial = context;
    for (size_t i = 0; i < prototype->nargs; i++) {
        memcpy(&trial->received[i], arguments[i], prototype->arg_types[i]->size);
    }
    *(ffi_sarg *)result = trial->result;
}

static void run_trial(struct trial *trial)
{
    ffi_cif prototype;
    void *function = NULL;
    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &function);
    assert_non_null(closure);
    assert_int_equal(ffi_prep_cif(&prototype, FFI_DEFAULT_ABI, (unsigned)trial->count,
                                  &ffi_type_sint32, trial->types),
                     FFI_OK);
    assert_int_equal(ffi_prep_closure_loc(closure, &prototype, receive, trial, function), FFI_OK);

    struct native_plan plan = {0};
    for (size_t i = 0; i < trial->count; i++) {
        native_plan_add(&plan, trial->word_indices[i], is_real(trial->types[i]));
    }
    assert_int_equal(native_call(function, &plan, trial->words), trial->result);
    for (size_t i = 0; i < trial->count; i++) {
        assert_memory_equal(&trial->received[i], &trial->words[trial->word_indices[i]],
                            trial->types[i]->size);
    }
    ffi_closure_free(closure);
}

static void libffi_receives_what_we_pass(void **state)
{
    (void)state;
    struct trial trial;
    random_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        make_trial(&trial, random_below(one_in(2) ? 24 : NATIVE_MAX_ARGUMENTS));
        run_trial(&trial);
    }
    make_trial(&trial, NATIVE_MAX_ARGUMENTS);
    run_trial(&trial);
}

static int stack_misalignment(void)
{
    return (int)((uintptr_t)__builtin_frame_address(0) % STACK_ALIGNMENT);
}

static void the_stack_is_aligned_for_any_count(void **state)
{
    (void)state;
    int (*function)(void) = stack_misalignment;
    const void *address;
    memcpy(&address, &function, sizeof address);
    const int64_t words[1] = {0};
    struct native_plan plan = {0};
    for (int count = 0; count < NATIVE_MAX_ARGUMENTS; count++) {
        assert_int_equal(native_call(address, &plan, words), 0);
        native_plan_add(&plan, 0, false);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libffi_receives_what_we_pass),
        cmocka_unit_test(the_stack_is_aligned_for_any_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
