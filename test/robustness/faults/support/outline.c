#include "robustness/faults/support/outline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/test.h"

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

const char *outline_entry(const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    const char *text =
        format("%s @%s (%s) %s %s for %s; key %s; config %s; assumed %s; refusal %s; default %d; "
               "source %d",
               info->name, info->id, info->signature, info->abi, or_none(info->launch),
               info->target, or_none(info->key), or_none(info->config), or_none(info->assumed),
               or_none(info->refusal), info->is_default, info->has_source);
    const tc_measurement_info *timing;
    for (size_t i = 0; (timing = tc_entry_measurement(entry, i)); i++) {
        text = format("%s; %" PRId64 " ns on %s at %zu sizes, %s", text, timing->latency_ns,
                      or_none(timing->gpu_model), timing->point_size, or_none(timing->details));
    }
    return text;
}

static tc_status add_line(const tc_entry *entry, void *context)
{
    const char **text = context;
    char *source = NULL;
    tc_status status = tc_check_load(entry);
    if (status == TC_OK && tc_entry_describe(entry)->has_source) {
        status = tc_entry_source(entry, &source);
    }
    free(source);
    *text = format("%s%s: %s\n", *text, outline_entry(entry), tc_status_name(status));
    return TC_OK;
}

const char *outline_name(tc_cache *cache, const char *name)
{
    const char *text = "";
    tc_status status = tc_list(cache, name, add_line, &text);
    bool is_whole = status == TC_OK || status == TC_ERROR_NO_MATCH;
    return is_whole ? text : format("%s%s: %s\n", text, name, tc_status_name(status));
}
