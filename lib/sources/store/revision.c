#include "sources/store/revision.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "sources/store/name.h"
#include "sources/store/root.h"

/* The file is OPENING, the checksum of the body, MIDDLE, the body, and CLOSING. */
#define OPENING "{\"xxh128\":\""
#define MIDDLE "\",\"revision\":"
#define CLOSING "}\n"

enum {
    CHECKSUM_OFFSET = sizeof OPENING - 1,
    BODY_OFFSET = CHECKSUM_OFFSET + HASH_DIGITS + sizeof MIDDLE - 1,
    CLOSING_SIZE = sizeof CLOSING - 1,
    MAX_REVISION_SIZE = 32 << 20,
    MAX_NUMBER_DIGITS = 18
};

/* So no writer need check: a change can at most remove one full state and add another. */
_Static_assert(2 * MAX_VARIANTS * (2 * HASH_DIGITS + 8) < MAX_REVISION_SIZE - 4096 &&
                   2 * MAX_VARIANTS < MAX_JSON_VALUES - 100,
               "every revision that can be written can be read");

tc_status revision_path(const char *directory, int64_t number, char path[PATH_MAX])
{
    return os_path(path, "%s/%" PRId64 ".json", directory, number);
}

tc_status revision_written_ns(const char *directory, int64_t number, int64_t *written_ns)
{
    enum { NS_PER_SECOND = 1000000000 };
    char path[PATH_MAX];
    struct stat file;
    TRY(revision_path(directory, number, path));
    TRY(os_stat(path, &file));
    *written_ns =
        (int64_t)((uint64_t)file.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)file.st_mtim.tv_nsec);
    return TC_OK;
}

static bool parse_checksum(const struct bytes *file, struct hash *checksum)
{
    if (file->size < BODY_OFFSET || !starts_with(file->data, OPENING) ||
        !starts_with(file->data + CHECKSUM_OFFSET + HASH_DIGITS, MIDDLE)) {
        return false;
    }
    char digits[HASH_TEXT_SIZE] = "";
    memcpy(digits, file->data + CHECKSUM_OFFSET, HASH_DIGITS);
    return hash_parse(digits, checksum);
}

static bool parse_edits(json_t *entries, struct arena *arena, struct revision *revision)
{
    revision->edits = arena_array(arena, json_object_size(entries), sizeof *revision->edits);
    if (!revision->edits) {
        return false;
    }
    for (void *item = json_object_iter(entries); item;
         item = json_object_iter_next(entries, item)) {
        struct variant_edit *edit = &revision->edits[revision->edit_count++];
        const json_t *record = json_object_iter_value(item);
        edit->order = revision->info.number;
        if (!hash_parse(json_object_iter_key(item), &edit->ref.id) ||
            !(json_is_null(record) || hash_parse(json_string_value(record), &edit->ref.record))) {
            return false;
        }
    }
    return true;
}

static int64_t get_integer(const json_t *body, const char *key, int64_t otherwise)
{
    const json_t *value = json_object_get(body, key);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

static bool parse_fields(json_t *body, int64_t number, struct arena *arena,
                         struct revision *revision)
{
    tc_revision_info *info = &revision->info;
    revision->name = arena_string(arena, json_get_string(body, "name"));
    revision->from = get_integer(body, "from", -1);
    revision->undo = get_integer(body, "undo", NOTHING_TO_UNDO);
    info->number = get_integer(body, "number", -1);
    info->created = get_integer(body, "created", 0);
    info->action = arena_string(arena, json_get_string(body, "action"));
    info->base = same_text(info->action, "rollback") ? revision->from : number - 1;
    info->added = (size_t)get_integer(body, "added", 0);
    info->removed = (size_t)get_integer(body, "removed", 0);

    const char *default_id = json_get_string(body, "default");
    const char *previous = json_get_string(body, "previous");
    revision->names_previous = json_object_get(body, "previous") != NULL;
    json_t *entries = json_object_get(body, "entries");
    bool numbers_agree = info->number == number && revision->from >= 0 && revision->from < number &&
                         revision->undo >= NOTHING_TO_UNDO && revision->undo < number;
    return numbers_agree && info->action && name_check(revision->name) == TC_OK &&
           (!default_id || hash_parse(default_id, &revision->default_id)) &&
           (!previous || hash_parse(previous, &revision->previous)) &&
           hash_parse(json_get_string(body, "state"), &revision->fingerprint) &&
           json_is_object(entries) && parse_edits(entries, arena, revision);
}

static tc_status parse(const struct bytes *file, int64_t number, struct arena *arena,
                       struct revision *revision)
{
    if (ends_with(file->data, "}\r\n")) {
        return fail(TC_ERROR_CORRUPT, "its line ending has been changed to CRLF, as git and some "
                                      "transfers do to text; copy the cache as binary files");
    }
    if (!parse_checksum(file, &revision->checksum) || file->size < BODY_OFFSET + CLOSING_SIZE ||
        strcmp(file->data + file->size - CLOSING_SIZE, CLOSING) != 0) {
        return fail(TC_ERROR_CORRUPT, "it is cut short or altered");
    }
    const char *text = file->data + BODY_OFFSET;
    size_t size = file->size - BODY_OFFSET - CLOSING_SIZE;
    struct hash actual = hash_of(text, size);
    if (!hash_equal(&actual, &revision->checksum)) {
        return fail(TC_ERROR_CORRUPT, "its checksum does not hold");
    }
    json_t *body;
    tc_status status = json_parse_object(text, size, &body);
    if (status == TC_OK && !parse_fields(body, number, arena, revision)) {
        status = fail(TC_ERROR_CORRUPT, "a field is missing or out of range");
    }
    json_decref(body);
    return arena->failed ? fail_no_memory() : status;
}

tc_status revision_read(const char *directory, int64_t number, struct arena *arena,
                        struct revision *revision)
{
    char path[PATH_MAX];
    struct bytes file = {0};
    *revision = (struct revision){0};
    tc_status status = revision_path(directory, number, path);
    if (status == TC_OK) {
        status = os_read_file(path, MAX_REVISION_SIZE, &file);
    }
    if (status != TC_OK) {
        return os_is_absence(status) ? fail(TC_ERROR_CORRUPT, "%s is missing", path) : status;
    }
    status = parse(&file, number, arena, revision);
    free(file.data);
    return status == TC_ERROR_CORRUPT ? fail_within(status, "%s is corrupt", path) : status;
}

tc_status revision_peek(const char *directory, int64_t number, bool *exists, struct hash *checksum)
{
    char path[PATH_MAX];
    int fd = -1;
    struct stat info;
    *checksum = (struct hash){0};
    tc_status status = revision_path(directory, number, path);
    if (status == TC_OK) {
        status = os_open(path, &fd, &info);
    }
    *exists = status == TC_OK;
    if (status != TC_OK) {
        return os_is_absence(status) ? TC_OK : status;
    }
    struct bytes start;
    status = os_read_open_file(fd, path, BODY_OFFSET, &start);
    os_close(fd);
    if (status == TC_OK && !parse_checksum(&start, checksum)) {
        *checksum = (struct hash){0};
    }
    free(start.data);
    return status;
}

static int compare_numbers(const void *a_pointer, const void *b_pointer)
{
    int64_t a = *(const int64_t *)a_pointer;
    int64_t b = *(const int64_t *)b_pointer;
    return (a > b) - (a < b);
}

/* 0 for a file that is not named as a revision. */
static int64_t number_of(const char *file)
{
    size_t digits = strspn(file, "0123456789");
    bool is_revision =
        digits <= MAX_NUMBER_DIGITS && file[0] != '0' && same_text(file + digits, ".json");
    return is_revision ? strtoll(file, NULL, 10) : 0;
}

tc_status revision_list(const char *directory, struct arena *arena,
                        struct revision_numbers *numbers)
{
    struct directory files;
    *numbers = (struct revision_numbers){0};
    tc_status status = os_list(directory, arena, &files);
    if (status != TC_OK) {
        return os_is_absence(status) ? TC_OK : status;
    }
    numbers->items = arena_array(arena, files.count, sizeof *numbers->items);
    if (!numbers->items) {
        return fail_no_memory();
    }
    for (size_t i = 0; i < files.count; i++) {
        int64_t number = number_of(files.names[i]);
        if (number > 0) {
            numbers->items[numbers->count++] = number;
        }
    }
    qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_numbers);
    return TC_OK;
}

tc_status revision_find_latest(const char *directory, int64_t *number)
{
    struct arena arena = {0};
    struct revision_numbers numbers;
    tc_status status = revision_list(directory, &arena, &numbers);
    *number = numbers.count > 0 ? numbers.items[numbers.count - 1] : 0;
    arena_free(&arena);
    return status;
}

static json_t *hash_json(const struct hash *hash)
{
    char digits[HASH_TEXT_SIZE];
    hash_format(hash, digits);
    return hash_is_zero(hash) ? json_null() : json_string(digits);
}

static const char *print_body(const struct revision *revision, struct arena *arena)
{
    const tc_revision_info *info = &revision->info;
    json_t *body = json_pack(
        "{s:s, s:I, s:I, s:s, s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:{}}", "name", revision->name,
        "number", (json_int_t)info->number, "created", (json_int_t)info->created, "action",
        info->action, "added", (json_int_t)info->added, "removed", (json_int_t)info->removed,
        "from", (json_int_t)revision->from, "undo", (json_int_t)revision->undo, "default",
        hash_json(&revision->default_id), "state", hash_json(&revision->fingerprint), "previous",
        hash_json(&revision->previous), "entries");
    json_t *entries = json_object_get(body, "entries");
    bool succeeded = body != NULL;
    for (size_t i = 0; succeeded && i < revision->edit_count; i++) {
        const struct variant_ref *ref = &revision->edits[i].ref;
        char id[HASH_TEXT_SIZE];
        hash_format(&ref->id, id);
        succeeded = json_object_set_new(entries, id, hash_json(&ref->record)) == 0;
    }
    const char *text = succeeded ? json_to_text(body, arena) : NULL;
    json_decref(body);
    return text;
}

static const char *print(struct revision *revision, struct arena *arena)
{
    const char *body = print_body(revision, arena);
    if (!body) {
        return NULL;
    }
    char digits[HASH_TEXT_SIZE];
    revision->checksum = hash_of(body, strlen(body));
    hash_format(&revision->checksum, digits);
    return arena_format(arena, OPENING "%s" MIDDLE "%s" CLOSING, digits, body);
}

tc_status revision_claim(const char *root, const char *directory, struct revision *revision,
                         bool *taken)
{
    struct arena arena = {0};
    char path[PATH_MAX];
    *taken = false;
    const char *text = print(revision, &arena);
    tc_status status = text ? os_make_directories(directory) : fail_no_memory();
    if (status == TC_OK) {
        status = revision_path(directory, revision->info.number, path);
    }
    if (status == TC_OK && number_of(basename(path)) == 0) {
        status = fail(TC_ERROR_CORRUPT,
                      "no revision can follow %s/%" PRId64 ".json; move that stray file away",
                      directory, revision->info.number - 1);
    }
    if (status == TC_OK) {
        status = root_claim(root, path, text, taken);
    }
    arena_free(&arena);
    return status;
}
