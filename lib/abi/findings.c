#include "abi/findings.h"

#include <inttypes.h>

#include "model/coverage/bounds.h"

enum { MAX_GRID_YZ = 65535, MAX_THREADS = 1024, MAX_BLOCK_Z = 64, MAX_CLUSTER = 16 };
enum { FIRST_CLUSTER_ARCH = 90, LAST_KNOWN_ARCH = 129 };

/* A block's warps are spread over four schedulers, each with its own registers. */
enum { WARP_SIZE = 32, SCHEDULERS = 4, REGISTERS_EACH = 16384, REGISTER_UNIT = 8 };

/* Types of tensor map with elements of less than a byte. */
enum { MAP_PACKED_4 = DRIVER_MAP_FIRST_PACKED, MAP_PADDED_4, MAP_PADDED_6 };

#define spell(...) arena_format(&findings->arena, __VA_ARGS__)

/* Takes the bounds of a symbol from a constraint such as n <= 4096. */
static void narrow_by(const struct expr *test, struct range *ranges)
{
    if (!test->left->symbol || test->right->operation != EXPR_NUMBER) {
        return;
    }
    struct range *range = &ranges[test->left->symbol->slot];
    int64_t bound = test->right->number;
    enum operation relation = test->operation;
    if (bound < range->min || bound > range->max) {
        return;
    }
    if (relation == EXPR_AT_MOST || relation == EXPR_LESS || relation == EXPR_EQUAL) {
        range->max = bound;
    }
    if (relation == EXPR_AT_LEAST || relation == EXPR_GREATER || relation == EXPR_EQUAL) {
        range->min = bound;
    }
}

void findings_start(tc_entry *entry, struct findings *findings)
{
    const struct signature *signature = entry->signature;
    *findings = (struct findings){entry, .facts = json_object()};
    findings->arena.failed = !findings->facts;
    for (size_t i = 0; i < signature->symbol_count; i++) {
        findings->ranges[signature->symbols[i]->slot] = signature->symbols[i]->range;
    }
    for (size_t i = 0; i < signature->constraint_count; i++) {
        narrow_by(signature->constraints[i].test, findings->ranges);
    }
}

tc_status findings_finish(struct findings *findings, tc_status status)
{
    tc_entry *entry = findings->entry;
    if (status == TC_OK && !findings->arena.failed) {
        entry->implied = json_to_text(findings->facts, &entry->arena);
        entry->obstacle = arena_string(&entry->arena, findings->obstacle);
    }
    if (status == TC_OK && (findings->arena.failed || entry->arena.failed)) {
        status = fail_no_memory();
    }
    json_decref(findings->facts);
    arena_free(&findings->arena);
    return status;
}

static void note_in(struct findings *findings, const char *key, const char *name, json_t *value)
{
    if (!json_object_get(findings->facts, key)) {
        json_object_set_new(findings->facts, key, json_object());
    }
    findings->arena.failed |=
        json_object_set_new(json_object_get(findings->facts, key), name, value) != 0;
}

void findings_note(struct findings *findings, const char *key, const struct param *param,
                   json_t *value)
{
    if (param) {
        note_in(findings, key, param->info.name, value);
    } else {
        findings->arena.failed |= json_object_set_new(findings->facts, key, value) != 0;
    }
}

/* False if the text does not parse. Else `bounds` is as narrow as can be told. */
static bool find_bounds(struct findings *findings, const char *text, bool is_comparison,
                        struct range *bounds)
{
    const struct expr *expr;
    if (!text || signature_parse_expression(findings->entry->signature, text, is_comparison,
                                            &findings->arena, &expr) != TC_OK) {
        return false;
    }
    if (!expr_bounds(expr, findings->ranges, bounds)) {
        *bounds = (struct range){INT64_MIN, INT64_MAX};
    }
    return true;
}

/* `value` must stand in that relation to 0. */
static void require(struct findings *findings, const char *condition, const char *value,
                    const char *relation, const char *reason)
{
    struct range truth;
    const char *test = value && reason ? spell("%s %s 0", value, relation) : NULL;
    if (!find_bounds(findings, test, true, &truth) || truth.min == 1) {
        return;
    }
    if (truth.max == 0 && !findings->is_conditional && !findings->obstacle) {
        findings->obstacle = reason;
    }
    test = condition ? spell("(%s) * %s %s 0", value, condition, relation) : test;
    if (find_bounds(findings, test, true, &truth)) {
        note_in(findings, IMPLIED_LIMITS, test, json_string(reason));
    }
}

void findings_need_range(struct findings *findings, const char *condition, const char *value,
                         struct range range, const char *subject)
{
    struct range bounds;
    if (!subject || !find_bounds(findings, value, false, &bounds)) {
        return;
    }
    if (range.min == INT64_MIN && range.max == INT64_MAX && bounds.min == INT64_MIN) {
        require(findings, condition, spell("(%s) * 0", value),
                "==", spell("%s must neither overflow nor divide by 0", subject));
    }
    if (bounds.min < range.min) {
        require(findings, condition, spell("%s - (%" PRId64 ")", value, range.min),
                ">=", spell("%s must be at least %" PRId64, subject, range.min));
    }
    if (bounds.max > range.max) {
        require(findings, condition, spell("%s - %" PRId64, value, range.max),
                "<=", spell("%s must be at most %" PRId64, subject, range.max));
    }
}

void findings_need_multiple(struct findings *findings, const char *condition, const char *value,
                            const char *divisor, const char *subject)
{
    if (value && divisor && subject) {
        require(findings, condition, spell("(%s) %% (%s)", value, divisor),
                "==", spell("%s must be a multiple of %s", subject, divisor));
    }
}

const char *findings_both(struct findings *findings, const char *a, const char *b)
{
    if (a && b) {
        return spell("min(%s, %s)", a, b);
    }
    return a ? a : b;
}

/* The condition that a value which is never negative is above `floor`. */
static const char *exceeds(struct findings *findings, const char *value, int floor)
{
    struct range bounds;
    if (!find_bounds(findings, value, false, &bounds) || bounds.min > floor) {
        return NULL;
    }
    return floor == 0 ? spell("min(%s, 1)", value) : spell("min(max(%s - %d, 0), 1)", value, floor);
}

static const char *product_of(struct findings *findings, const char *const axes[3])
{
    return axes[0] && axes[1] && axes[2] ? spell("(%s) * (%s) * (%s)", axes[0], axes[1], axes[2])
                                         : NULL;
}

static int64_t max_threads_of(const struct cubin_kernel *facts)
{
    int64_t most = MAX_THREADS;
    double stated = (double)facts->max_block[0] * facts->max_block[1] * facts->max_block[2];
    if (stated > 0 && stated < MAX_THREADS) {
        most = (int64_t)stated;
    }
    if (facts->registers > 0) {
        int64_t units = ((int64_t)facts->registers + REGISTER_UNIT - 1) / REGISTER_UNIT;
        int64_t fitting =
            REGISTERS_EACH / (units * REGISTER_UNIT * WARP_SIZE) * SCHEDULERS * WARP_SIZE;
        most = fitting < most ? fitting : most;
    }
    return most;
}

static void limit_block(struct findings *findings, const struct launch_outline *launch,
                        const char *works)
{
    const char *const *block = &launch->extents[EXTENT_BLOCK];
    const char *threads = product_of(findings, block);
    for (int axis = 0; axis < 3; axis++) {
        const char *subject = spell("the block's %c of %s", "xyz"[axis], launch -> kernel);
        bool is_short = axis == 2 && !target_is_amd(&findings->entry->target);
        struct range range = {1, is_short ? MAX_BLOCK_Z : MAX_THREADS};
        findings_need_range(findings, works, block[axis], range, subject);

        /* Given a single thread, the driver takes the required block instead. */
        uint32_t required = launch->facts->required_block[axis];
        if (required > 0 && threads && subject) {
            require(findings, works,
                    spell("(%s - %" PRIu32 ") * (%s - 1)", block[axis], required, threads),
                    "==", spell("%s must be %" PRIu32, subject, required));
        }
    }
    findings_need_range(findings, works, threads,
                        (struct range){INT64_MIN, max_threads_of(launch->facts)},
                        spell("the number of threads in a block of %s", launch->kernel));
}

/* An AMD GPU counts the threads along each axis of the whole grid in 32 bits. */
static void limit_threads(struct findings *findings, const struct launch_outline *launch,
                          const char *works)
{
    for (int axis = 0; axis < 3; axis++) {
        const char *const factors[] = {launch->extents[EXTENT_GRID + axis],
                                       launch->extents[EXTENT_BLOCK + axis], "1"};
        findings_need_range(findings, works, product_of(findings, factors),
                            (struct range){INT64_MIN, UINT32_MAX},
                            spell("the threads along %c of %s", "xyz"[axis], launch -> kernel));
    }
}

static bool runs_from(const struct target *target, int first_arch)
{
    for (int arch = first_arch; arch <= LAST_KNOWN_ARCH; arch++) {
        if (target_affinity(target, arch) > 0) {
            return true;
        }
    }
    return !target_is_amd(target) && target->images[0].arch > LAST_KNOWN_ARCH;
}

static void limit_cluster(struct findings *findings, const struct launch_outline *launch,
                          const char *works)
{
    const char *const *stated = &launch->extents[EXTENT_CLUSTER];
    for (int axis = 0; axis < 3; axis++) {
        uint32_t built_in = launch->facts->cluster[axis];
        const char *subject = spell("the cluster's %c of %s", "xyz"[axis], launch -> kernel);
        struct range range =
            built_in > 0 ? (struct range){built_in, built_in} : (struct range){1, INT64_MAX};
        findings_need_range(findings, works, stated[axis], range, subject);
        findings_need_multiple(findings, works, launch->extents[EXTENT_GRID + axis],
                               built_in > 0 ? spell("%" PRIu32, built_in) : stated[axis],
                               spell("the grid's %c of %s", "xyz"[axis], launch -> kernel));
    }
    int64_t most = runs_from(&findings->entry->target, FIRST_CLUSTER_ARCH) ? MAX_CLUSTER : 1;
    findings_need_range(findings, works, product_of(findings, stated),
                        (struct range){INT64_MIN, most},
                        spell("the number of blocks in a cluster of %s", launch->kernel));
}

/* Of any GPU that runs the target. 0 if that is not known. */
static int most_shared_memory(const struct target *target)
{
    int most = 0;
    for (int arch = 1; arch <= LAST_KNOWN_ARCH; arch++) {
        int size = target_affinity(target, arch) > 0 ? arch_max_shared_memory(arch) : 0;
        most = size > most ? size : most;
    }
    for (size_t i = 0; target_is_amd(target) && i < target->image_count; i++) {
        int size = arch_max_shared_memory(target->images[i].arch);
        most = size > most ? size : most;
    }
    return arch_max_shared_memory(target->images[0].arch) > 0 ? most : 0;
}

static void limit_shared_memory(struct findings *findings, const struct launch_outline *launch,
                                const char *works)
{
    const char *dynamic = launch->extents[EXTENT_SHARED];
    const char *subject = spell("the dynamic shared memory of %s", launch->kernel);
    findings_need_range(findings, works, dynamic, (struct range){0, INT32_MAX}, subject);
    const char *bytes =
        dynamic ? spell("%s + %" PRIu64, dynamic, launch->facts->static_shared_bytes) : NULL;
    struct range bounds;
    if (!find_bounds(findings, bytes, false, &bounds) || bounds.max <= LEAST_SHARED_MEMORY) {
        return;
    }
    const char *reason =
        bounds.min == bounds.max
            ? spell("%s needs %" PRId64 " bytes of shared memory", launch->kernel, bounds.min)
            : spell("%s needs %s bytes of shared memory", launch->kernel, bytes);
    int most = most_shared_memory(&findings->entry->target);
    if (reason && most > 0 && bounds.min > most && !findings->is_conditional) {
        findings->obstacle =
            spell("%s, and no GPU that it is built for allows over %d", reason, most);
    }
    /* A size that is fixed is refused when the kernel is loaded, whatever the grid. */
    const char *condition = bounds.min == bounds.max ? launch->condition : works;
    bytes = condition ? spell("(%s) * %s", bytes, condition) : bytes;
    if (reason && find_bounds(findings, bytes, false, &bounds)) {
        note_in(findings, IMPLIED_SHARED_MEMORY, bytes, json_string(reason));
    }
}

const char *findings_add_launch(struct findings *findings, const struct launch_outline *launch)
{
    static const struct cubin_kernel no_facts;
    struct launch_outline whole = *launch;
    whole.facts = launch->facts ? launch->facts : &no_facts;
    const char *const *grid = &launch->extents[EXTENT_GRID];
    const char *works = launch->condition;
    for (int axis = 0; launch->skips_empty_grid && axis < 3; axis++) {
        works = findings_both(findings, works, exceeds(findings, grid[axis], 0));
    }
    findings->is_conditional = launch->condition != NULL;
    bool is_amd = target_is_amd(&findings->entry->target);
    for (int axis = 0; axis < 3; axis++) {
        const char *subject = spell("the grid's %c of %s", "xyz"[axis], launch -> kernel);
        struct range least = {launch->skips_empty_grid ? 0 : 1, INT64_MAX};
        struct range most = {INT64_MIN, axis == 0 || is_amd ? INT32_MAX : MAX_GRID_YZ};
        findings_need_range(findings, launch->condition, grid[axis], least, subject);
        findings_need_range(findings, works, grid[axis], most, subject);
    }
    if (is_amd) {
        limit_threads(findings, launch, works);
    }
    limit_block(findings, &whole, works);
    limit_cluster(findings, &whole, works);
    limit_shared_memory(findings, &whole, works);
    return works;
}

void findings_add_map(struct findings *findings, const struct map_outline *map)
{
    bool is_padded = map->element_type == MAP_PADDED_4 || map->element_type == MAP_PADDED_6;
    const char *is_made = map->condition;
    for (size_t axis = 0; axis < map->rank; axis++) {
        const char *subject =
            spell("for TMA, dimension %zu of %s", map->rank - 1 - axis, map->tensor);
        findings_need_range(findings, map->is_used, map->shape[axis],
                            (struct range){1, INT64_C(1) << 32}, subject);
        is_made = findings_both(findings, is_made, exceeds(findings, map->shape[axis], 0));
        if (axis == 0 && (is_padded || map->element_type == MAP_PACKED_4)) {
            findings_need_multiple(findings, is_made, map->shape[0], is_padded ? "128" : "2",
                                   subject);
        }
    }
    for (size_t axis = 1; axis < map->rank; axis++) {
        const char *subject =
            spell("for TMA, stride %zu of %s in bytes", map->rank - 1 - axis, map->tensor);
        const char *counts = is_made;
        if (map->has_idle_strides_settled) {
            if (!map->shape[axis] || same_text(map->shape[axis], "1")) {
                continue;
            }
            counts = findings_both(findings, is_made, exceeds(findings, map->shape[axis], 1));
        }
        findings_need_multiple(findings, counts, map->strides[axis], is_padded ? "32" : "16",
                               subject);
        findings_need_range(findings, counts, map->strides[axis],
                            (struct range){0, (INT64_C(1) << 40) - 1}, subject);
    }
}
