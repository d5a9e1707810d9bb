#include "model/entry.h"

#include <string.h>

#include "base/utf8.h"
#include "model/implied.h"

enum { MANY_MEASUREMENTS = 32 };

tc_entry *entry_new(void)
{
    struct arena arena = {0};
    tc_entry *entry = arena_array(&arena, 1, sizeof *entry);
    if (entry) {
        entry->arena = arena;
    }
    return entry;
}

void entry_free(tc_entry *entry)
{
    if (entry) {
        arena_free(&entry->arena);
    }
}

tc_status entry_set_signature(tc_entry *entry, const char *text, const char *refinement)
{
    return signature_parse(text, refinement, &entry->arena, &entry->signature);
}

tc_status entry_check_launch(const char *launch)
{
    if (launch && strnlen(launch, MAX_LAUNCH_TEXT + 1) > MAX_LAUNCH_TEXT) {
        return fail(TC_ERROR_ARGUMENT, "launch: longer than %d bytes", MAX_LAUNCH_TEXT);
    }
    return TC_OK;
}

static bool same_conditions(const struct measurement *a, const struct measurement *b)
{
    return a->arch == b->arch && same_text(a->info.gpu_model, b->info.gpu_model) &&
           a->info.point_size == b->info.point_size &&
           memcmp(a->info.point, b->info.point, a->info.point_size * sizeof(int64_t)) == 0;
}

/* A power of two, and more than the count, so that a search always ends at an empty slot. */
static size_t table_size_for(size_t count)
{
    return (size_t)1 << (65 - __builtin_clzll(count));
}

static struct hash hash_conditions(const struct measurement *measurement)
{
    const tc_measurement_info *info = &measurement->info;
    const char *model = info->gpu_model;
    const struct hash parts[] = {hash_of(info->point, info->point_size * sizeof *info->point),
                                 hash_of(model ? model : "", model ? strlen(model) + 1 : 0),
                                 hash_of(&measurement->arch, sizeof measurement->arch)};
    return hash_of(parts, sizeof parts);
}

/* A slot holds the number of a measurement, counting from 1, or 0 if it is empty. */
static uint32_t *find_slot(const tc_entry *entry, const struct measurement *wanted)
{
    size_t at;
    memcpy(&at, hash_conditions(wanted).bytes, sizeof at);
    size_t size = table_size_for(entry->measurement_count);
    for (;; at++) {
        uint32_t *slot = &entry->measurement_table[at % size];
        if (*slot == 0 || same_conditions(&entry->measurements[*slot - 1], wanted)) {
            return slot;
        }
    }
}

/* NULL if there is none with those conditions. */
static struct measurement *find_measurement(const tc_entry *entry, const struct measurement *wanted)
{
    if (entry->measurement_table) {
        uint32_t number = *find_slot(entry, wanted);
        return number == 0 ? NULL : &entry->measurements[number - 1];
    }
    for (size_t i = 0; i < entry->measurement_count; i++) {
        if (same_conditions(&entry->measurements[i], wanted)) {
            return &entry->measurements[i];
        }
    }
    return NULL;
}

bool entry_has_measurement(const tc_entry *entry, const struct measurement *like)
{
    return find_measurement(entry, like) != NULL;
}

/* Enters the newest measurement. The table is made anew whenever the count has doubled. */
static void update_table(tc_entry *entry)
{
    size_t count = entry->measurement_count;
    size_t first = count - 1;
    if (count >= MANY_MEASUREMENTS && (count & (count - 1)) == 0) {
        entry->measurement_table =
            arena_array(&entry->arena, table_size_for(count), sizeof(uint32_t));
        first = 0;
    }
    for (size_t i = first; entry->measurement_table && i < count; i++) {
        *find_slot(entry, &entry->measurements[i]) = (uint32_t)i + 1;
    }
}

static tc_status check_measurement(const tc_measurement_info *info, int *arch)
{
    if (!info->target || info->latency_ns <= 0) {
        return fail(TC_ERROR_ARGUMENT, "a measurement needs a target and a positive latency");
    }
    if (info->point_size > MAX_POINT_SIZE || (info->point_size > 0 && !info->point)) {
        return fail(TC_ERROR_ARGUMENT, "a measurement's point is NULL or has over %d values",
                    MAX_POINT_SIZE);
    }
    if (info->gpu_model && !utf8_is_printable(info->gpu_model)) {
        return fail(TC_ERROR_ARGUMENT, "a measurement's GPU model must be printable UTF-8");
    }
    return target_parse_arch(info->target, arch);
}

tc_status entry_add_measurement(tc_entry *entry, const tc_measurement_info *info)
{
    struct arena *arena = &entry->arena;
    struct measurement added = {.info = *info};
    TRY(check_measurement(info, &added.arch));
    added.info.gpu_model = arena_string(arena, info->gpu_model);
    added.info.target = arena_string(arena, arch_name(added.arch).text);
    added.info.point = arena_copy(arena, info->point, info->point_size, sizeof(int64_t));
    added.info.details = arena_string(arena, info->details);
    if (arena->failed || !added.info.point) {
        return fail_no_memory();
    }
    struct measurement *earlier = find_measurement(entry, &added);
    if (earlier) {
        *earlier = added;
        return TC_OK;
    }
    if (entry->measurement_count == MAX_MEASUREMENTS) {
        return fail(TC_ERROR_ARGUMENT, "an entry has at most %d measurements", MAX_MEASUREMENTS);
    }
    struct measurement *measurements =
        arena_grow(arena, entry->measurements, entry->measurement_count, sizeof added);
    if (!measurements) {
        return fail_no_memory();
    }
    measurements[entry->measurement_count++] = added;
    entry->measurements = measurements;
    update_table(entry);
    return arena_status(arena);
}

tc_status entry_copy_measurements(tc_entry *to, const tc_entry *from)
{
    for (size_t i = 0; i < from->measurement_count; i++) {
        TRY(entry_add_measurement(to, &from->measurements[i].info));
    }
    return TC_OK;
}

/* All of a parameter that has a say in a call's point. */
static void print_layout(const tc_param_info *param, struct text *text)
{
    char dtype[TC_DTYPE_NAME_SIZE];
    tc_dtype_name(param->dtype, dtype);
    text_add(text, "%d %s %s", param->kind, dtype, param->kind == TC_PARAM_INT ? param->name : "");
    for (int axis = 0; axis < param->ndim; axis++) {
        text_add(text, ",%s,%s", param->shape[axis],
                 param->strides[axis] ? param->strides[axis] : "");
    }
}

static tc_status prepare_measurements(tc_entry *entry)
{
    struct measurement_groups *groups = &entry->measurement_groups;
    TRY(nearest_prepare(entry->measurements, entry->measurement_count, &entry->arena, groups));

    struct text layouts = {0};
    for (size_t i = 0; i < entry->signature->param_count; i++) {
        print_layout(&entry->signature->params[i].info, &layouts);
        text_add(&layouts, entry->signature->params[i].is_workspace ? " workspace\n" : "\n");
    }
    struct hash parts[2] = {hash_of(text_view(&layouts), layouts.length)};
    entry->arena.failed |= layouts.failed;
    text_free(&layouts);
    for (size_t group = 0; group < groups->count; group++) {
        for (size_t i = 0; i < groups->items[group].count; i++) {
            parts[1] = hash_conditions(groups->items[group].items[i]);
            parts[0] = hash_of(parts, sizeof parts);
        }
    }
    entry->measured_conditions = parts[0];
    return arena_status(&entry->arena);
}

const char *entry_stored_abi(const tc_entry *entry, struct arena *arena)
{
    const tc_entry_info *info = &entry->info;
    return target_text_is_amd(info->target)
               ? arena_format(arena, "%s" ABI_TARGET_SEPARATOR "%s", info->abi, info->target)
               : info->abi;
}

tc_status entry_seal(tc_entry *entry)
{
    if (entry->arena.failed) {
        return fail_no_memory();
    }
    tc_entry_info *info = &entry->info;
    info->signature = entry->signature->text;
    info->binary_path = entry->binary.path;
    info->binary_offset = entry->binary.packed.offset;
    info->binary_size = entry->binary.size;
    info->has_source = entry->source.path != NULL;
    if (!info->target) {
        info->target = target_print(&entry->target, &entry->arena);
    }
    const char *abi = info->target ? entry_stored_abi(entry, &entry->arena) : NULL;
    if (!abi) {
        return fail_no_memory();
    }

    char digits[HASH_TEXT_SIZE];
    hash_format(&entry->binary.hash, digits);
    struct text identity = {0};
    text_add(&identity, "%s\n%s\n%s\n%s\n", abi, info->signature, info->launch, digits);
    entry->id = hash_of(identity.data, identity.length);
    entry->arena.failed |= identity.failed;
    text_free(&identity);

    hash_format(&entry->id, digits);
    info->id = arena_string(&entry->arena, digits);
    TRY(implied_apply(entry->implied, &entry->arena, &entry->signature));
    TRY(entry->measurement_count > 0 ? prepare_measurements(entry) : TC_OK);
    return fast_check_make(entry->signature, !target_is_host(&entry->target), &entry->arena,
                           &entry->fast_check);
}

size_t entry_point(const tc_entry *entry, const int64_t *words, int64_t point[MAX_POINT_SIZE])
{
    size_t size = 0;
    for (size_t i = 0; i < entry->signature->positional_count; i++) {
        const struct param *param = entry->signature->positional[i];
        if (param->info.kind == TC_PARAM_INT) {
            point[size++] = words[param->slot];
        }
        for (int axis = 0; axis < param->info.ndim; axis++, size++) {
            if (!expr_evaluate(param->shape[axis], words, &point[size])) {
                point[size] = 0;
            }
        }
    }
    return size;
}
