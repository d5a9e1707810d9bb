#include "readers/listing/support/survey.h"

static void note_message(tc_log_level level, const char *message, void *context)
{
    struct survey *survey = context;
    const char **log = level == TC_LOG_WARNING ? &survey->warnings : &survey->remarks;
    *log = format("%s%s\n", *log, message);
}

static tc_status note_entry(const tc_entry *entry, void *context)
{
    struct survey *survey = context;
    survey->names = format("%s%s ", survey->names, tc_entry_describe(entry)->name);
    return TC_OK;
}

struct survey survey_cache(const char *path)
{
    struct survey survey = {"", "", ""};
    tc_options options = TC_OPTIONS_INIT;
    options.log = note_message;
    options.log_context = &survey;
    tc_cache *cache = NULL;
    assert_ok(tc_open_cache(path, &options, &cache));
    assert_ok(tc_list(cache, NULL, note_entry, &survey));
    tc_close_cache(cache);
    return survey;
}

tc_status try_listing(const char *path, const char *name)
{
    struct survey survey = {"", "", ""};
    tc_cache *cache = open_cache(path);
    tc_status status = tc_list(cache, name, note_entry, &survey);
    tc_close_cache(cache);
    return status;
}

tc_status try_lookup(const char *path, const char *name)
{
    const tc_entry *entry = NULL;
    tc_cache *cache = open_cache_with(path, 0, "sm_90");
    tc_status status = tc_lookup(cache, name, NULL, 0, &entry);
    tc_close_cache(cache);
    return status;
}

tc_status try_verifying(const char *path)
{
    tc_cache *cache = open_cache(path);
    tc_status status = tc_verify(cache, NULL, NULL);
    tc_close_cache(cache);
    return status;
}
