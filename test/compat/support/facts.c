#include "compat/support/facts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tilecache/inspect.h>

#include "support/test.h"

struct page {
    FILE *file;
    char *text;
    size_t size;
};

static void start_page(struct page *page)
{
    page->file = open_memstream(&page->text, &page->size);
    assert_non_null(page->file);
}

static const char *finish_page(struct page *page)
{
    assert_int_equal(fclose(page->file), 0);
    const char *text = format("%s", page->text);
    free(page->text);
    return text;
}

static void print_field(FILE *file, const char *label, const char *value)
{
    if (value) {
        fprintf(file, "  %s: %s\n", label, value);
    }
}

static void print_param(FILE *file, const tc_param_info *param)
{
    fprintf(file, "  param %s: kind %d, role %d, dtype %d.%d.%d, optional %d, zeroed %d",
            param->name, param->kind, param->role, param->dtype.code, param->dtype.bits,
            param->dtype.lanes, param->is_optional, param->is_zeroed);
    for (int axis = 0; axis < param->ndim; axis++) {
        const char *stride = param->strides[axis];
        fprintf(file, ", [%s : %s]", param->shape[axis], stride ? stride : "compact");
    }
    fputc('\n', file);
}

static void print_measurement(FILE *file, const tc_measurement_info *measurement)
{
    fprintf(file, "  measured: %" PRId64 " ns on %s, %s, at", measurement->latency_ns,
            measurement->target, measurement->gpu_model ? measurement->gpu_model : "no model");
    for (size_t i = 0; i < measurement->point_size; i++) {
        fprintf(file, " %" PRId64, measurement->point[i]);
    }
    fputc('\n', file);
    print_field(file, "details", measurement->details);
}

static void print_entry(FILE *file, const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    fprintf(file, "%s @%s\n", info->name, info->id);
    print_field(file, "signature", info->signature);
    print_field(file, "assumed", info->assumed);
    print_field(file, "abi", info->abi);
    print_field(file, "launch", info->launch);
    print_field(file, "target", info->target);
    print_field(file, "cpu", info->cpu);
    print_field(file, "producer", info->producer);
    print_field(file, "key", info->key);
    print_field(file, "config", info->config);
    print_field(file, "refusal", info->refusal);
    fprintf(file, "  size %" PRIu64 ", default %d, filed %d\n", info->binary_size, info->is_default,
            info->is_filed);
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        print_param(file, tc_entry_param(entry, i));
    }
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(entry, i);
        fprintf(file, "  symbol %s: %d bits, param %d, free %d\n", symbol->name, symbol->dtype.bits,
                symbol->is_param, symbol->is_free);
    }
    for (size_t i = 0; tc_entry_measurement(entry, i); i++) {
        print_measurement(file, tc_entry_measurement(entry, i));
    }
    if (info->has_source) {
        char *source;
        assert_ok(tc_entry_source(entry, &source));
        print_field(file, "source", source);
        free(source);
    }
}

const char *entry_facts(tc_cache *cache, bool with_times)
{
    struct page page;
    start_page(&page);
    for (const tc_entry **entry = list_entries(cache, NULL); *entry; entry++) {
        print_entry(page.file, *entry);
        if (with_times) {
            fprintf(page.file, "  created %" PRId64 "\n", tc_entry_describe(*entry)->created);
        }
    }
    return finish_page(&page);
}

static tc_status print_revision(const tc_revision_info *revision, void *file)
{
    fprintf(file, "  %" PRId64 ": %s of %" PRId64 ", +%zu -%zu, at %" PRId64 "\n", revision->number,
            revision->action, revision->base, revision->added, revision->removed,
            revision->created);
    return TC_OK;
}

const char *history_facts(tc_cache *cache, const char *const names[])
{
    struct page page;
    start_page(&page);
    for (const char *const *name = names; *name; name++) {
        fprintf(page.file, "%s\n", *name);
        assert_ok(tc_list_revisions(cache, *name, print_revision, page.file));
    }
    return finish_page(&page);
}
