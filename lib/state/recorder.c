#include "state/recorder.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/os.h"
#include "base/text.h"
#include "state/cache.h"
#include "state/recorder_line.h"

void recorder_start(struct recorder *recorder)
{
    *recorder = (struct recorder){PTHREAD_MUTEX_INITIALIZER, NULL, 0, 0};
}

void recorder_free(struct recorder *recorder)
{
    json_decref(recorder->calls);
    pthread_mutex_destroy(&recorder->lock);
}

static bool make_key(const struct choice_request *request, const char *why,
                     char key[HASH_TEXT_SIZE])
{
    struct arena arena = {0};
    json_t *outline = call_to_json(request, why, false);
    const char *text = json_to_text(outline, &arena);
    bool is_made = text != NULL;
    if (is_made) {
        struct hash hash = hash_of(text, strlen(text));
        hash_format(&hash, key);
    }
    json_decref(outline);
    arena_free(&arena);
    return is_made;
}

static bool is_hit(const char *why)
{
    return same_text(why, RECORDED_HIT);
}

/* A call that found no kernel matters more than one that ran unmeasured. */
static void drop_oldest_hit(struct recorder *recorder)
{
    const char *key;
    json_t *call;
    json_object_foreach (recorder->calls, key, call) {
        if (is_hit(json_get_string(call, "why"))) {
            json_object_del(recorder->calls, key);
            recorder->hit_count--;
            recorder->overflow++;
            return;
        }
    }
}

static bool keep(struct recorder *recorder, const char *key, const struct choice_request *request,
                 const char *why)
{
    json_t *kept = json_object_get(recorder->calls, key);
    if (kept) {
        call_keep_least(kept, request);
        return true;
    }
    if (!recorder->calls) {
        recorder->calls = json_object();
    }
    bool is_full = json_object_size(recorder->calls) == MAX_RECORDED_CALLS;
    if ((is_full && (is_hit(why) || recorder->hit_count == 0)) ||
        json_object_set_new(recorder->calls, key, call_to_json(request, why, true)) != 0) {
        return false;
    }
    recorder->hit_count += is_hit(why);
    if (is_full) {
        drop_oldest_hit(recorder);
    }
    return true;
}

void recorder_note(struct recorder *recorder, const struct choice_request *request, const char *why)
{
    char key[HASH_TEXT_SIZE];
    bool has_key = make_key(request, why, key);
    pthread_mutex_lock(&recorder->lock);
    if (!has_key || !keep(recorder, key, request, why)) {
        recorder->overflow++;
    }
    pthread_mutex_unlock(&recorder->lock);
}

static int add_to_text(const char *part, size_t size, void *text)
{
    text_add(text, "%.*s", (int)size, part);
    return 0;
}

static void print_record(struct recorder *recorder, struct text *text)
{
    const char *key;
    json_t *call;
    locale_t locale = json_avoid_long_decimal_point();
    pthread_mutex_lock(&recorder->lock);
    text_add(text, "{\"record\":1,\"overflow\":%" PRIu64 "}\n", recorder->overflow);
    json_object_foreach (recorder->calls, key, call) {
        if (json_dump_callback(call, add_to_text, text, JSON_COMPACT) != 0) {
            text->failed = true;
        }
        text_add(text, "\n");
    }
    pthread_mutex_unlock(&recorder->lock);
    c_locale_leave(locale);
}

/* A rename would put the file in place of a link or a device. */
static tc_status find_destination(const char *path, char destination[PATH_MAX])
{
    struct stat info;
    tc_status status = os_stat(path, &info);
    if (status != TC_OK) {
        return os_is_absence(status) ? os_path(destination, "%s", path) : status;
    }
    if (!S_ISREG(info.st_mode)) {
        return fail(TC_ERROR_ARGUMENT, "%s is not a regular file; give the path of one", path);
    }
    return os_resolve(path, destination);
}

static tc_status replace_file(const char *path, const struct text *text)
{
    char destination[PATH_MAX];
    char directory[PATH_MAX];
    TRY(find_destination(path, destination));
    os_parent(destination, directory);
    return os_replace(directory, destination, text->data, text->length, true);
}

tc_status tc_save_shapes(tc_cache *cache, const char *path)
{
    if (!cache || !path) {
        return fail(TC_ERROR_ARGUMENT, "tc_save_shapes: the cache or the path is NULL");
    }
    if (!(cache->flags & TC_OPEN_RECORD_SHAPES)) {
        return fail(TC_ERROR_ARGUMENT, "tc_save_shapes: this cache records nothing; open it with "
                                       "TC_OPEN_RECORD_SHAPES");
    }
    struct text text = {0};
    print_record(&cache->recorder, &text);
    tc_status status = text.failed ? fail_no_memory() : replace_file(path, &text);
    text_free(&text);
    return status;
}
