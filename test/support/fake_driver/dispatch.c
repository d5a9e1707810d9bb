/* Hands out the fake functions, counts their calls and makes them fail on request. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fake_driver/internal.h"

FAKE_API cu_result cuGetProcAddress_v2(const char *name, void **address, int version,
                                       uint64_t flags, int *outcome);

enum { LEGACY_STREAM_ENTRY_POINTS = 1, SYMBOL_FOUND = 0, SYMBOL_NOT_FOUND = 1 };

static struct fake_function *const areas[] = {
    error_functions, device_functions,    context_functions,    memory_functions,
    event_functions, module_functions,    tensor_map_functions, stream_functions,
    graph_functions, executable_functions};

static atomic_long total_calls;
static atomic_bool is_initialised;
static const char *hidden_function;
static fake_interceptor current_interceptor;

static struct fake_function *find(const char *name)
{
    for (size_t i = 0; i < sizeof areas / sizeof areas[0]; i++) {
        for (struct fake_function *function = areas[i]; function->name; function++) {
            if (strcmp(function->name, name) == 0) {
                return function;
            }
        }
    }
    return NULL;
}

/* A misspelt name must not pass for a function that was never called. */
static struct fake_function *require(const char *name)
{
    struct fake_function *function = find(name);
    if (!function) {
        fprintf(stderr, "the fake driver has no %s\n", name);
        abort();
    }
    return function;
}

static cu_result intercept(const char *function)
{
    return current_interceptor ? current_interceptor(function) : DRIVER_SUCCESS;
}

cu_result cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags,
                              int *outcome)
{
    total_calls++;
    cu_result result = intercept(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (flags != LEGACY_STREAM_ENTRY_POINTS) {
        return FAKE_ERROR_INVALID_VALUE;
    }
    /* A second version of a function has that version in its name. */
    char versioned[FAKE_NAME_SIZE];
    snprintf(versioned, sizeof versioned, "%s_%d", name, version);
    const struct fake_function *function = find(find(versioned) ? versioned : name);
    bool is_hidden = function && function->name == hidden_function;
    *address = NULL;
    if (function && function->version == version && !is_hidden) {
        memcpy(address, &function->address, sizeof *address);
    }
    if (outcome) {
        *outcome = *address ? SYMBOL_FOUND : SYMBOL_NOT_FOUND;
    }
    /* The real driver, too, reports an unknown name as success. */
    return DRIVER_SUCCESS;
}

cu_result enter(const char *function)
{
    struct fake_function *entered = require(function);
    entered->calls++;
    total_calls++;
    if (entered->scripted_result != DRIVER_SUCCESS) {
        return entered->scripted_result;
    }
    cu_result result = intercept(function);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (strcmp(function, "cuInit") == 0) {
        is_initialised = true;
    }
    return is_initialised ? DRIVER_SUCCESS : FAKE_ERROR_NOT_INITIALIZED;
}

void fake_fail(const char *function, cu_result result)
{
    require(function)->scripted_result = result;
}

void fake_intercept(fake_interceptor interceptor)
{
    current_interceptor = interceptor;
}

void fake_hide(const char *function)
{
    hidden_function = function ? require(function)->name : NULL;
}

long fake_calls(const char *function)
{
    return function ? require(function)->calls : total_calls;
}
