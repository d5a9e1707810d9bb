/* Says why no variant fits. */
#include <string.h>

#include "base/elf.h"
#include "model/choice.h"

enum { MAX_SHOWN = 8, SIGNATURE_WIDTH = 200 };

struct near_miss {
    const tc_entry *entry;
    enum verdict verdict;
};

struct near_misses {
    struct near_miss items[MAX_SHOWN + 1]; /* nearest first */
    size_t count;
    size_t runnable_count;
};

static void consider(struct near_misses *misses, struct near_miss miss)
{
    size_t at = misses->count;
    for (; at > 0 && misses->items[at - 1].verdict < miss.verdict; at--) {
        misses->items[at] = misses->items[at - 1];
    }
    misses->items[at] = miss;
    misses->count += misses->count < MAX_SHOWN;
    misses->runnable_count++;
}

static void describe_placement(const struct placement *placement, struct text *text)
{
    if (placement->arch == 0) {
        text_add(text, "the host (%s)", elf_own_cpu());
    } else {
        text_add(text, "%s", arch_name(placement->arch).text);
    }
}

static void list_other_targets(const struct choice_request *request, struct text *text)
{
    const tc_entry_info *shown[MAX_SHOWN];
    size_t count = 0;
    for (size_t i = 0; i < request->variant_count && count < MAX_SHOWN; i++) {
        const tc_entry_info *info = &request->variants[i]->info;
        bool is_new = !choice_runs_there(request->variants[i], &request->placement);
        for (size_t j = 0; is_new && j < count; j++) {
            is_new =
                !same_text(shown[j]->target, info->target) || !same_text(shown[j]->cpu, info->cpu);
        }
        if (!is_new) {
            continue;
        }
        text_add(text, "%s%s", count > 0 ? "; " : "", info->target);
        if (info->cpu && !same_text(info->cpu, elf_own_cpu())) {
            text_add(text, " on %s", info->cpu);
        }
        shown[count++] = info;
    }
}

static void explain_targets(const struct choice_request *request, struct text *text)
{
    text_add(text, "no variant of '%s' runs on ", request->name);
    describe_placement(&request->placement, text);
    text_add(text, "; the targets present are ");
    list_other_targets(request, text);
    text_add(text, ". Compile one for this target, or move the tensors to one of those");
}

static void explain_arguments(const struct choice_request *request,
                              const struct near_misses *misses, struct text *text)
{
    text_add(text, "no variant of '%s' fits these arguments on ", request->name);
    describe_placement(&request->placement, text);
    for (size_t i = 0; i < misses->count; i++) {
        const tc_entry_info *info = &misses->items[i].entry->info;
        struct frame frame;
        choice_match(request, misses->items[i].entry, true, &frame);
        text_add(text, "\n  @%.12s (%.*s%s): %s", info->id, SIGNATURE_WIDTH, info->signature,
                 strlen(info->signature) > SIGNATURE_WIDTH ? "..." : "", tc_last_error());
    }
    size_t further = misses->runnable_count - misses->count + request->unseen_count;
    if (further > 0) {
        text_add(text, "\n  and %zu more that are no nearer", further);
    }
    if (misses->runnable_count < request->variant_count) {
        text_add(text, "\n  others are built for ");
        list_other_targets(request, text);
    }
}

static tc_status status_of(enum verdict nearest)
{
    switch (nearest) {
    case MISFIT_LAYOUT:
        return TC_ERROR_LAYOUT;
    case MISFIT_CALL:
    case MISFIT_DEVICE:
    case MISFIT_SYMBOLS:
    case MISFIT_NO_DATA:
        return TC_ERROR_ARGUMENT;
    default:
        return TC_ERROR_NO_MATCH;
    }
}

tc_status choice_explain_miss(const struct choice_request *request)
{
    struct near_misses misses = {0};
    for (size_t i = 0; i < request->variant_count; i++) {
        const tc_entry *entry = request->variants[i];
        struct frame frame;
        if (choice_runs_there(entry, &request->placement)) {
            consider(&misses,
                     (struct near_miss){entry, choice_match(request, entry, false, &frame)});
        }
    }

    struct text text = {0};
    tc_status status = TC_ERROR_NO_MATCH;
    if (misses.count == 0 && request->unseen_count == 0) {
        explain_targets(request, &text);
    } else {
        explain_arguments(request, &misses, &text);
        status = misses.count > 0 ? status_of(misses.items[0].verdict) : status;
    }
    status = text.failed ? fail_no_memory() : fail(status, "%s", text_view(&text));
    text_free(&text);
    return status;
}
