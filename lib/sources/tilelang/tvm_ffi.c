/* The default backend: host code for TVM's runtime, whose source has the parameters' names. */
#include <string.h>

#include "abi/abi.h"
#include "sources/tilelang/backend.h"
#include "sources/tilelang/c_expression.h"
#include "sources/tilelang/host_code.h"

enum { MAX_SEARCH_STEPS = 20000 };

/* Of the dimensions, worked out once since the search compares them many times. */
struct fingerprints {
    int64_t of_value[TC_MAX_RANK];
    int64_t of_param[TC_MAX_RANK];
};

/*
 * The host code takes its arguments in the declared order, but nothing records where among them the
 * outputs that it allocates were declared. Only their types and shapes can tell.
 */
struct order_search {
    struct kernel_params *params;
    const struct host_code *code;
    struct arena *arena;
    bool is_as_formerly;
    struct fingerprints *fingerprints;
    const struct host_value *trial[MAX_PARAMS];
    const struct host_value *first[MAX_PARAMS];
    bool is_placed[MAX_PARAMS];
    int solutions;
    int steps;
};

static bool same_dtype(const char *a, const char *b)
{
    tc_dtype parsed[2];
    return params_parse_dtype(a, &parsed[0]) && params_parse_dtype(b, &parsed[1]) &&
           dtype_equal(parsed[0], parsed[1]);
}

static tc_status take_fingerprints(struct order_search *search)
{
    struct arena *arena = search->arena;
    search->fingerprints = arena_array(arena, search->params->count, sizeof *search->fingerprints);
    for (size_t i = 0; search->fingerprints && i < search->params->count; i++) {
        struct fingerprints *prints = &search->fingerprints[i];
        for (size_t axis = 0; axis < TC_MAX_RANK; axis++) {
            const char *of_value = search->code->values[i].shape[axis];
            const char *of_param = search->params->items[i].shape[axis];
            prints->of_value[axis] = of_value ? expression_fingerprint(of_value, 0, arena) : 0;
            prints->of_param[axis] = of_param ? expression_fingerprint(of_param, 0, arena) : 0;
        }
    }
    return search->fingerprints ? arena_status(arena) : fail_no_memory();
}

static bool could_be(const struct order_search *search, size_t value_index, size_t position)
{
    const struct host_value *value = &search->code->values[value_index];
    const struct kernel_param *param = &search->params->items[position];
    if ((!value->is_memory && param->ndim > 0) ||
        (value->ndim >= 0 && (size_t)value->ndim != param->ndim) ||
        (value->dtype && !same_dtype(value->dtype, param->dtype))) {
        return false;
    }
    /* The host code sees a sub-byte tensor packed. */
    size_t comparable =
        params_is_sub_byte(param) && param->ndim > 0 ? param->ndim - 1 : param->ndim;
    for (size_t axis = 0; axis < comparable; axis++) {
        if (value->shape[axis] && search->code->twins.count == 0 &&
            search->fingerprints[value_index].of_value[axis] !=
                search->fingerprints[position].of_param[axis]) {
            return false;
        }
    }
    return true;
}

/* Tries arguments first, so that the first solution has the outputs as late as can be. */
static void place_from(struct order_search *search, size_t position, size_t next_argument)
{
    const struct host_code *code = search->code;
    if (position == search->params->count) {
        if (search->solutions++ == 0) {
            memcpy(search->first, search->trial, sizeof search->first);
        }
        return;
    }
    for (size_t i = next_argument; i < code->value_count && search->solutions < 2; i++) {
        bool is_argument = i < code->argument_count;
        if ((is_argument && i != next_argument) || search->is_placed[i] ||
            search->steps++ > MAX_SEARCH_STEPS || !could_be(search, i, position)) {
            continue;
        }
        search->trial[position] = &code->values[i];
        search->is_placed[i] = true;
        place_from(search, position + 1, next_argument + is_argument);
        search->is_placed[i] = false;
    }
}

static tc_status place_values(struct order_search *search)
{
    const struct host_code *code = search->code;
    if (code->value_count != search->params->count) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "its host source shows %zu parameters, but %zu are recorded; compile it with "
                    "execution_backend=\"cython\"",
                    code->value_count, search->params->count);
    }
    if (code->argument_count == code->value_count) {
        for (size_t i = 0; i < code->value_count; i++) {
            search->first[i] = &code->values[i];
        }
        search->solutions = 1;
        return TC_OK;
    }
    TRY(take_fingerprints(search));
    place_from(search, 0, 0);
    return search->solutions > 0
               ? TC_OK
               : fail(TC_ERROR_UNSUPPORTED, "its outputs match none of the recorded parameters; "
                                            "compile it without out_idx");
}

/*
 * A stride that the host code never reads, as when it was declared 0, may be anything. For a
 * sub-byte tensor, we know the unit of a stride only if the host code converts it.
 */
static const char *stride_of(const struct order_search *search, const struct host_value *value,
                             const struct kernel_param *param, size_t axis, const char *compact)
{
    if (search->is_as_formerly || value->read_strides == 0) {
        return params_is_sub_byte(param) ? NULL : value->strides[axis];
    }
    bool is_read = value->read_strides >> axis & 1;
    if (!is_read && same_text(param->shape[axis], "1")) {
        return compact;
    }
    if (params_is_sub_byte(param)) {
        bool has_unit = axis + 1 == param->ndim || (value->packed_strides >> axis & 1);
        return has_unit ? value->strides[axis] : NULL;
    }
    return is_read ? value->strides[axis]
                   : arena_format(search->arena, "%s_stride%zu", value->name, axis);
}

/* Strides are stated only if all are known, and some are not the compact ones. */
static void take_strides(const struct order_search *search, const struct host_value *value,
                         struct kernel_param *param)
{
    struct arena *arena = search->arena;
    const char *strides[TC_MAX_RANK] = {0};
    const char *compact = "1";
    bool is_compact = true;
    for (size_t axis = param->ndim; axis-- > 0;) {
        strides[axis] = compact ? stride_of(search, value, param, axis, compact) : NULL;
        if (!strides[axis]) {
            return;
        }
        for (int point = 0; point < (search->is_as_formerly ? 1 : FINGERPRINT_POINTS); point++) {
            is_compact &= expression_fingerprint(strides[axis], point, arena) ==
                          expression_fingerprint(compact, point, arena);
        }
        compact = arena_format(arena, "(%s) * %s", param->shape[axis], compact);
    }
    if (!is_compact) {
        memcpy(param->strides, strides, sizeof param->strides);
    }
}

/* The params file calls twins by one name, so the host code has to say which is meant. */
static void part_twins(const struct order_search *search, const struct host_value *value,
                       struct kernel_param *param)
{
    size_t unpacked = params_is_sub_byte(param) && param->ndim > 0 ? param->ndim - 1 : param->ndim;
    for (size_t axis = 0; search->code->twins.count > 0 && axis < unpacked; axis++) {
        param->shape[axis] = value->shape[axis] ? value->shape[axis] : param->shape[axis];
    }
}

static bool is_in_strides(const struct kernel_params *params, const char *name)
{
    for (size_t i = 0; i < params->count; i++) {
        for (size_t axis = 0; axis < params->items[i].ndim; axis++) {
            if (same_text(params->items[i].strides[axis], name)) {
                return true;
            }
        }
    }
    return false;
}

static void complete_params(const struct order_search *search)
{
    const struct host_code *code = search->code;
    struct kernel_params *params = search->params;
    for (size_t i = 0; i < params->count; i++) {
        const struct host_value *value = search->first[i];
        params->items[i].name = value->name;
        params->items[i].is_memory = value->is_memory;
        params->items[i].is_output |= value >= code->values + code->argument_count;
        params->items[i].is_optional = value->may_be_none;
        part_twins(search, value, &params->items[i]);
        take_strides(search, value, &params->items[i]);
    }
    for (size_t i = 0; i < code->twins.count; i++) {
        const struct variable *twin = &code->twins.items[i];
        variables_set(&params->variables, twin->name, twin->dtype, search->arena);
    }
    for (size_t i = 0; i < code->stride_variables.count; i++) {
        const struct variable *variable = &code->stride_variables.items[i];
        if (is_in_strides(params, variable->name)) {
            variables_set(&params->variables, variable->name, variable->dtype, search->arena);
        }
    }
    params->scratch_bytes = code->scratch_is_obscure ? NULL : code->scratch_bytes;
}

/* One that signatures cannot express is left for the host code to check. */
static void take_assumptions(const struct host_code *code, struct arena *arena, tc_entry *entry)
{
    const char *text = entry->signature->text;
    for (size_t i = 0; i < code->assumption_count; i++) {
        struct arena scratch = {0};
        const struct signature *refined;
        const char *refinement = arena_format(&scratch, "where %s", code->assumptions[i]);
        if (refinement && signature_parse(text, refinement, &scratch, &refined) == TC_OK &&
            refined->symbol_count == entry->signature->symbol_count) {
            const char *copy = arena_string(arena, refined->text);
            text = copy ? copy : text;
        }
        arena->failed |= scratch.failed;
        arena_free(&scratch);
    }
    if (text != entry->signature->text) {
        entry->arena.failed |= entry_set_signature(entry, text, NULL) != TC_OK;
    }
}

static const char *launch_description(const struct host_code *code, struct arena *arena)
{
    struct text text = {0};
    text_add(&text, "main(");
    for (size_t i = 0; i < code->value_count; i++) {
        const char *separator = i > 0 ? ", " : "";
        text_add(&text, "%s%s", i == code->argument_count ? ") returns (" : separator,
                 code->values[i].name);
    }
    text_add(&text, ")%s", code->scratch_bytes ? " allocates " SCRATCH_NAME : "");
    size_t pinned_count = 0;
    for (size_t i = 0; i < code->argument_count; i++) {
        if (code->values[i].is_pinned) {
            text_add(&text, "%s%s", pinned_count++ == 0 ? " pinned (" : ", ", code->values[i].name);
        }
    }
    text_add(&text, "%s", pinned_count > 0 ? ")" : "");
    return text_finish(&text, arena);
}

/* What we cannot run is still listed. */
static tc_status describe_binary(struct tilelang_files *files, const struct host_code *code,
                                 tc_entry *entry)
{
    const char *launch = launch_description(code, &entry->arena);
    if (!launch) {
        return fail_no_memory();
    }
    tc_status status =
        code->scratch_is_obscure
            ? fail(TC_ERROR_UNSUPPORTED, "we cannot tell how much scratch it allocates; pass the "
                                         "buffers as parameters, in place of T.alloc_global")
            : abi_describe(entry, &files->binary, launch);
    /* Release 0.1 had one name for this ABI, and the name is part of the id. */
    if (files->is_read_as_formerly) {
        entry->info.abi = ffi_abi.name;
    }
    if (status != TC_ERROR_UNSUPPORTED) {
        return status;
    }
    entry->info.abi = ffi_abi.name;
    entry->info.launch = launch;
    entry->info.target = "unknown";
    entry->info.refusal = arena_string(&entry->arena, tc_last_error());
    return arena_status(&entry->arena);
}

/* Part of a source would give a wrong signature. Only a function's last brace is not indented. */
static bool is_cut_short(const char *source)
{
    const char *last_mention = NULL;
    for (const char *at = source; (at = strstr(at, "num_args")) != NULL; at++) {
        last_mention = at;
    }
    return !last_mention || !(strstr(last_mention, "\n}") || strstr(last_mention, "\r}"));
}

tc_status describe_tvm_ffi_entry(struct tilelang_files *files, tc_entry *entry)
{
    if (is_cut_short(files->host_source.data)) {
        return fail(TC_ERROR_CORRUPT, "its host source is cut short; delete the entry and have "
                                      "TileLang compile it again");
    }
    struct host_code code;
    struct order_search search = {.params = &files->params,
                                  .code = &code,
                                  .arena = files->arena,
                                  .is_as_formerly = files->is_read_as_formerly};
    enum host_reading reading = search.is_as_formerly ? HOST_READ_AS_FORMERLY : HOST_READ_SIGNATURE;
    tc_status status = host_code_read(files->host_source.data, &files->params.variables, reading,
                                      files->arena, &code);
    entry->may_have_former_id = true;
    if (status == TC_OK) {
        status = place_values(&search);
    }
    if (status == TC_OK) {
        complete_params(&search);
        status = arena_status(files->arena);
    }
    if (status == TC_OK) {
        status = params_to_signature(&files->params, entry);
    }
    if (status == TC_OK) {
        take_assumptions(&code, files->arena, entry);
        status = arena_status(files->arena);
    }
    if (search.solutions > 1 || search.steps > MAX_SEARCH_STEPS) {
        entry->info.assumed = "the order of parameters that are alike, since TileLang does not "
                              "record where outputs were declared";
    }
    return status == TC_OK ? describe_binary(files, &code, entry) : status;
}
