#include "model/choice.h"

#include <string.h>

#include "base/elf.h"

/* A shape is far from another if some dimension differs by more than this factor. */
enum { FAR_FACTOR = 256 };

enum evidence { UNMEASURED, MEASURED_ON_OTHER_MODEL, MEASURED_ON_THIS_MODEL };

/* The best that a variant's measurements say for it. */
struct best_measurement {
    enum evidence evidence;
    size_t group;
    struct nearest nearest;
    const tc_measurement_info *measurement;
};

struct candidate {
    tc_entry *entry;
    struct best_measurement standing;
};

bool choice_runs_there(const tc_entry *entry, const struct placement *placement)
{
    bool suits_cpu = !entry->info.cpu || strcmp(entry->info.cpu, elf_own_cpu()) == 0;
    return suits_cpu && target_affinity(&entry->target, placement->arch) > 0;
}

/* Of a fast check that was sure. */
static enum verdict conclude(const struct choice_request *request, const tc_entry *entry,
                             enum fast_verdict verdict, const struct frame *frame)
{
    bool fits = verdict == FAST_FITS && !match_shared_memory(entry->signature, frame->words,
                                                             request->placement.max_shared_memory);
    return fits ? FITS : MISFIT_CONSTRAINT;
}

static enum verdict match_fully(const struct choice_request *request, const tc_entry *entry,
                                bool explain, struct frame *frame)
{
    struct match_request match = {
        .signature = entry->signature,
        .args = request->args,
        .nargs = request->nargs,
        .device = request->placement.device,
        .purpose = request->purpose,
        .explain = explain,
        .max_shared_memory = request->placement.max_shared_memory,
    };
    return match_arguments(&match, frame);
}

/* The frame in which one variant after another is matched. */
struct shared_frame {
    const struct fast_check *filled_by; /* NULL unless a fast check was sure of it */
    struct frame *frame;
};

static enum verdict match_next(const struct choice_request *request, const tc_entry *entry,
                               struct shared_frame *shared)
{
    const struct fast_check *plan = entry->fast_check;
    enum fast_verdict verdict = shared->filled_by
                                    ? fast_check_rerun(plan, shared->filled_by, request->args,
                                                       request->nargs, shared->frame)
                                    : FAST_UNSURE;
    if (verdict == FAST_UNSURE) {
        verdict = fast_check_run(plan, request->args, request->nargs, shared->frame,
                                 request->placement.device);
    }
    shared->filled_by = verdict == FAST_UNSURE ? NULL : plan;
    return verdict == FAST_UNSURE ? match_fully(request, entry, false, shared->frame)
                                  : conclude(request, entry, verdict, shared->frame);
}

enum verdict choice_match(const struct choice_request *request, const tc_entry *entry, bool explain,
                          struct frame *frame)
{
    return explain ? match_fully(request, entry, true, frame)
                   : match_next(request, entry, &(struct shared_frame){.frame = frame});
}

/* Each comparison is positive if `a` is the better, and 0 for a tie. */
static int prefer_larger(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Latencies compare only at one point on one model, so ties in distance must settle on one. */
static int compare_conditions(const tc_measurement_info *a, const tc_measurement_info *b)
{
    int order = nearest_compare_points(a, b);
    if (order == 0) {
        order = strcmp(a->gpu_model ? a->gpu_model : "", b->gpu_model ? b->gpu_model : "");
    }
    return order;
}

static int compare_standings(const struct best_measurement *a, const struct best_measurement *b)
{
    if (a->evidence != b->evidence || !a->measurement || !b->measurement) {
        return prefer_larger(a->evidence, b->evidence);
    }
    if (a->nearest.distance != b->nearest.distance) {
        return a->nearest.distance < b->nearest.distance ? 1 : -1;
    }
    int order = compare_conditions(a->measurement, b->measurement);
    return order != 0 ? order
                      : prefer_larger(b->measurement->latency_ns, a->measurement->latency_ns);
}

static enum evidence evidence_of(const struct measurement_group *group,
                                 const struct placement *placement)
{
    if (group->arch != placement->arch) {
        return UNMEASURED;
    }
    bool is_same_model = group->gpu_model && same_text(group->gpu_model, placement->gpu_model);
    return is_same_model ? MEASURED_ON_THIS_MODEL : MEASURED_ON_OTHER_MODEL;
}

static enum evidence best_evidence_of(const tc_entry *entry, const struct placement *placement)
{
    enum evidence best = UNMEASURED;
    for (size_t i = 0; i < entry->measurement_groups.count; i++) {
        enum evidence evidence = evidence_of(&entry->measurement_groups.items[i], placement);
        best = evidence > best ? evidence : best;
    }
    return best;
}

static const tc_measurement_info *measurement_at(const tc_entry *entry,
                                                 const struct best_measurement *standing)
{
    return &entry->measurement_groups.items[standing->group].items[standing->nearest.place]->info;
}

static struct best_measurement standing_of(const tc_entry *entry, const struct placement *placement,
                                           const struct frame *frame)
{
    const struct measurement_groups *groups = &entry->measurement_groups;
    struct best_measurement best = {.evidence = UNMEASURED};
    enum evidence evidence = best_evidence_of(entry, placement);
    if (evidence == UNMEASURED) {
        return best;
    }
    int64_t point[MAX_POINT_SIZE];
    size_t point_size = entry_point(entry, frame->words, point);
    for (size_t i = 0; i < groups->count; i++) {
        if (evidence_of(&groups->items[i], placement) != evidence) {
            continue;
        }
        struct best_measurement standing = {
            evidence, i, .nearest = nearest_find(&groups->items[i], point, point_size)};
        standing.measurement = measurement_at(entry, &standing);
        if (compare_standings(&standing, &best) > 0) {
            best = standing;
        }
    }
    return best;
}

/*
 * Variants tend to be measured alike. Then the search that was made for `best` serves for the
 * other too, and this gives the other's standing, should it fit.
 */
static bool borrow_standing(const struct candidate *best, struct candidate *other)
{
    if (!best->standing.measurement ||
        !hash_equal(&best->entry->measured_conditions, &other->entry->measured_conditions)) {
        return false;
    }
    other->standing = best->standing;
    other->standing.measurement = measurement_at(other->entry, &best->standing);
    return true;
}

/* Then the measurement says little. */
static bool is_far(const struct choice_request *request, const struct candidate *candidate)
{
    const tc_measurement_info *nearest = candidate->standing.measurement;
    struct frame frame;
    if (!nearest || candidate->standing.nearest.distance <= FAR_FACTOR ||
        choice_match(request, candidate->entry, false, &frame) != FITS) {
        return false;
    }
    int64_t point[MAX_POINT_SIZE];
    size_t point_size = entry_point(candidate->entry, frame.words, point);
    bool is_far = false;
    for (size_t i = 0; nearest->point_size == point_size && i < point_size; i++) {
        is_far |= nearest_ratio(point[i], nearest->point[i]) > FAR_FACTOR;
    }
    return is_far;
}

enum trait { STATIC_DIMENSIONS, CONSTRAINTS, COMPACT_TENSORS, ALIGNMENT, AFFINITY, TRAIT_COUNT };

/* How much a variant assumes, most telling first. */
static void count_traits(const tc_entry *entry, int arch, int64_t traits[TRAIT_COUNT])
{
    const struct signature *signature = entry->signature;
    for (size_t i = 0; i < signature->positional_count; i++) {
        const struct param *param = signature->positional[i];
        for (int axis = 0; axis < param->info.ndim; axis++) {
            traits[STATIC_DIMENSIONS] += param->shape[axis]->operation == EXPR_NUMBER;
        }
        traits[COMPACT_TENSORS] += param->info.kind == TC_PARAM_TENSOR && !param->strides[0];
        traits[ALIGNMENT] += (int64_t)layout_alignment(param, arch != 0);
    }
    for (size_t i = 0; i < signature->constraint_count; i++) {
        traits[CONSTRAINTS] += !signature->constraints[i].is_about_strides;
    }
    traits[AFFINITY] = target_affinity(&entry->target, arch);
}

static int compare_specificity(const tc_entry *a, const tc_entry *b, int arch)
{
    int64_t a_traits[TRAIT_COUNT] = {0};
    int64_t b_traits[TRAIT_COUNT] = {0};
    count_traits(a, arch, a_traits);
    count_traits(b, arch, b_traits);
    int order = 0;
    for (size_t i = 0; order == 0 && i < TRAIT_COUNT; i++) {
        order = prefer_larger(a_traits[i], b_traits[i]);
    }
    return order != 0 ? order
                      : prefer_larger((int64_t)a->signature->constraint_count,
                                      (int64_t)b->signature->constraint_count);
}

static bool is_better(const struct candidate *a, const struct candidate *b, int arch)
{
    int order = compare_standings(&a->standing, &b->standing);
    if (order == 0) {
        order = prefer_larger(a->entry->info.is_default, b->entry->info.is_default);
    }
    if (order == 0) {
        order = compare_specificity(a->entry, b->entry, arch);
    }
    return order != 0 ? order > 0 : hash_compare(&a->entry->id, &b->entry->id) < 0;
}

static bool same_memory(const tc_param_info *a, const tc_param_info *b)
{
    bool same = a->kind == b->kind && a->ndim == b->ndim && dtype_equal(a->dtype, b->dtype);
    for (int axis = 0; same && axis < a->ndim; axis++) {
        same = same_text(a->shape[axis], b->shape[axis]) &&
               same_text(a->strides[axis], b->strides[axis]);
    }
    return same;
}

/* A raw pointer does not say what it points to, so it cannot tell such variants apart. */
static tc_status check_raw_pointers(const struct choice_request *request, const tc_entry *a,
                                    const tc_entry *b)
{
    size_t count = a->signature->positional_count;
    for (size_t i = 0; i < count && i < b->signature->positional_count; i++) {
        const tc_param_info *param = &a->signature->positional[i]->info;
        if (request->args[i].kind == TC_ARG_POINTER &&
            !same_memory(param, &b->signature->positional[i]->info)) {
            return fail(TC_ERROR_AMBIGUOUS,
                        "a raw pointer for %s cannot choose between these variants of '%s'; pass "
                        "a tensor, or look one up by its id\n  @%.12s (%s)\n  @%.12s (%s)",
                        param->name, request->name, a->info.id, a->info.signature, b->info.id,
                        b->info.signature);
        }
    }
    return TC_OK;
}

/* Whether only what follows the parameters, or where they lie, could speak against a variant. */
static bool is_plausible(enum verdict verdict)
{
    return verdict == MISFIT_SYMBOLS || verdict >= MISFIT_CONSTRAINT;
}

tc_status choice_make(const struct choice_request *request, tc_entry **chosen)
{
    const struct placement *placement = &request->placement;
    struct candidate best = {0};
    tc_entry *fitting_default = NULL;
    const tc_entry *first_plausible = NULL;
    bool could_be_ambiguous =
        request->variant_count > 1 && has_raw_pointer(request->args, request->nargs);
    struct frame frame;
    struct shared_frame shared = {.frame = &frame};
    for (size_t i = 0; i < request->variant_count; i++) {
        tc_entry *entry = request->variants[i];
        struct candidate candidate = {entry, {.evidence = UNMEASURED}};
        bool has_standing = borrow_standing(&best, &candidate);
        if (has_standing && !entry->info.is_default &&
            candidate.standing.measurement->latency_ns > best.standing.measurement->latency_ns) {
            continue;
        }
        enum verdict verdict = choice_runs_there(entry, placement)
                                   ? match_next(request, entry, &shared)
                                   : MISFIT_DEVICE;
        if (!is_plausible(verdict)) {
            continue;
        }
        if (first_plausible && could_be_ambiguous) {
            TRY(check_raw_pointers(request, first_plausible, entry));
        }
        first_plausible = first_plausible ? first_plausible : entry;
        if (verdict != FITS) {
            continue;
        }
        fitting_default = entry->info.is_default ? entry : fitting_default;
        if (!has_standing && request->variant_count > 1) {
            candidate.standing = standing_of(entry, placement, &frame);
        }
        if (!best.entry || is_better(&candidate, &best, placement->arch)) {
            best = candidate;
        }
    }
    *chosen = fitting_default && is_far(request, &best) ? fitting_default : best.entry;
    return best.entry ? TC_OK : choice_explain_miss(request);
}

bool choice_is_guess(const struct choice_request *request, const tc_entry *chosen)
{
    const struct placement *placement = &request->placement;
    struct frame frame;
    if (choice_match(request, chosen, false, &frame) != FITS || frame.writes_nothing) {
        return false;
    }
    int64_t point[MAX_POINT_SIZE];
    struct measurement like = {.arch = placement->arch, .info.point = point};
    like.info.point_size = entry_point(chosen, frame.words, point);
    for (size_t i = 0; i < chosen->measurement_groups.count; i++) {
        like.info.gpu_model = chosen->measurement_groups.items[i].gpu_model;
        if ((!placement->gpu_model || same_text(like.info.gpu_model, placement->gpu_model)) &&
            entry_has_measurement(chosen, &like)) {
            return false;
        }
    }
    return true;
}

const char *choice_borrowed_model(const struct choice_request *request, const tc_entry *chosen)
{
    const struct placement *placement = &request->placement;
    struct frame frame;
    if (!placement->gpu_model || best_evidence_of(chosen, placement) != MEASURED_ON_OTHER_MODEL ||
        choice_match(request, chosen, false, &frame) != FITS) {
        return NULL;
    }
    const tc_measurement_info *nearest = standing_of(chosen, placement, &frame).measurement;
    return nearest ? nearest->gpu_model : NULL;
}

tc_status choice_max_workspace(const struct choice_request *request, size_t *bytes)
{
    bool found = false;
    *bytes = 0;
    for (size_t i = 0; i < request->variant_count; i++) {
        const tc_entry *entry = request->variants[i];
        struct match_request match = {entry->signature, request->args, request->nargs,
                                      .purpose = MATCH_DESCRIBE};
        struct frame frame;
        struct workspace_need need;
        if (choice_runs_there(entry, &request->placement) &&
            match_arguments(&match, &frame) == FITS &&
            layout_workspace(entry->signature, true, NULL, frame.words, &need)) {
            found = true;
            *bytes = need.bytes > *bytes ? need.bytes : *bytes;
        }
    }
    return found ? TC_OK : choice_explain_miss(request);
}
