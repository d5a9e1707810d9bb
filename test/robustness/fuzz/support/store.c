#include "robustness/fuzz/support/store.h"

#include <string.h>

#include "base/json.h"
#include "robustness/fuzz/support/disk.h"
#include "robustness/fuzz/support/properties.h"
#include "sources/store/index.h"
#include "sources/store/name.h"
#include "sources/store/objects.h"
#include "sources/store/record.h"
#include "sources/store/root.h"
#include "support/assertions.h"

enum { ENTRY_COUNT = 3 };

static struct variant_ref refs[ENTRY_COUNT];

static struct hash put_object(const char *text)
{
    const struct bytes bytes = copy_bytes(text, strlen(text));
    struct hash hash = hash_of(bytes.data, bytes.size);
    char path[PATH_MAX];
    char parent[PATH_MAX];
    assert_ok(object_path(disk_root(), &hash, path));
    os_parent(path, parent);
    mkdir(parent, 0755);
    disk_write(parent, basename(path), &bytes);
    return hash;
}

static struct variant_ref put_entry(const char *signature, const struct artifact *binary)
{
    tc_entry *entry = entry_new();
    entry->info = (tc_entry_info){.abi = "call", .launch = "int call(void *x)"};
    entry->binary = *binary;
    assert_ok(entry_set_signature(entry, signature, NULL));
    assert_ok(entry_seal(entry));
    const char *record;
    assert_ok(record_print(entry, &input_arena, &record));
    struct variant_ref ref = {.id = entry->id, .record = put_object(record)};
    entry_free(entry);
    return ref;
}

const char *store_create(void)
{
    static const char *const signatures[ENTRY_COUNT] = {"x: f32[n]", "x: f32[16]", "x: f16[n, 2]"};
    char directory[PATH_MAX];
    disk_clear();
    assert_ok(root_create(disk_root()));
    assert_ok(os_make_directories(path_in(disk_root(), "objects")));
    const struct artifact binary = {"code", strlen("code"), .hash = put_object("code")};
    for (size_t i = 0; i < ENTRY_COUNT; i++) {
        refs[i] = put_entry(signatures[i], &binary);
    }
    assert_ok(name_directory(disk_root(), STORE_NAME, directory));
    assert_ok(os_make_directories(directory));
    return arena_string(&input_arena, directory);
}

static const char *digits_of(struct hash hash)
{
    char digits[HASH_TEXT_SIZE];
    hash_format(&hash, digits);
    return arena_string(&input_arena, digits);
}

static const char *expand(const char *body)
{
    struct text text = {0};
    for (const char *mark; (mark = strchr(body, '$')) != NULL && mark[1] != '\0'; body = mark + 2) {
        const struct variant_ref *ref = &refs[((mark[1] & 0x1f) + ENTRY_COUNT - 1) % ENTRY_COUNT];
        text_add(&text, "%.*s%s", (int)(mark - body), body,
                 digits_of(mark[1] < 'a' ? ref->id : ref->record));
    }
    text_add(&text, "%s", body);
    return text_finish(&text, &input_arena);
}

static const char *file_of(const json_t *number)
{
    return arena_format(&input_arena, "%lld.json", json_integer_value(number));
}

/* The records by id after a revision, worked out apart from the library. */
static json_t *holdings_after(const json_t *body, const json_t *holdings_by_file)
{
    json_t *before = json_object_get(holdings_by_file, file_of(json_object_get(body, "from")));
    json_t *after = before ? json_copy(before) : json_object();
    const char *id;
    json_t *record;
    json_object_foreach (json_object_get(body, "entries"), id, record) {
        if (json_is_string(record)) {
            json_object_set(after, id, record);
        } else {
            json_object_del(after, id);
        }
    }
    return after;
}

static int compare_hashes(const void *a, const void *b)
{
    return hash_compare(a, b);
}

static struct hash fingerprint_of(json_t *holdings, const char *default_id)
{
    size_t count = 0;
    struct hash *hashes =
        arena_array(&input_arena, 2 * json_object_size(holdings) + 1, sizeof *hashes);
    const char *id;
    json_t *record;
    json_object_foreach (holdings, id, record) {
        hash_parse(id, &hashes[count++]);
        hash_parse(json_string_value(record), &hashes[count++]);
    }
    qsort(hashes, count / 2, 2 * sizeof *hashes, compare_hashes);
    hash_parse(default_id, &hashes[count++]);
    return hash_of(hashes, count * sizeof *hashes);
}

static struct bytes seal_revision(const struct part *part, json_t *holdings_by_file)
{
    json_t *body = json_loads(expand(part->bytes.data), 0, NULL);
    if (!json_is_object(body)) {
        json_decref(body);
        return part->bytes;
    }
    json_t *holdings = holdings_after(body, holdings_by_file);
    if (!json_object_get(body, "state")) {
        struct hash state = fingerprint_of(holdings, json_get_string(body, "default"));
        json_set_string(body, "state", digits_of(state));
    }
    json_object_set_new_nocheck(holdings_by_file, part->name, holdings);
    const char *text = json_to_text(body, &input_arena);
    json_decref(body);
    char *file = arena_format(&input_arena, "{\"xxh128\":\"%s\",\"revision\":%s}\n",
                              digits_of(hash_of(text, strlen(text))), text);
    return (struct bytes){file, strlen(file)};
}

void store_write_revisions(const char *directory, const struct parts *parts)
{
    json_t *holdings_by_file = json_object();
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        if (part->name[0] >= '0' && part->name[0] <= '9') {
            const struct bytes file = seal_revision(part, holdings_by_file);
            disk_write(directory, part->name, &file);
        }
    }
    json_decref(holdings_by_file);
}

const char *store_create_indexed(void)
{
    static const char history[] =
        "\n--- 1.json\n"
        "{\"name\": \"scale\", \"number\": 1, \"from\": 0, \"action\": \"add\","
        " \"entries\": {\"$A\": \"$a\"}}"
        "\n--- 2.json\n"
        "{\"name\": \"scale\", \"number\": 2, \"from\": 1, \"action\": \"append\","
        " \"entries\": {\"$B\": \"$b\", \"$C\": \"$c\"}, \"default\": \"$A\"}"
        "\n--- 3.json\n"
        "{\"name\": \"scale\", \"number\": 3, \"from\": 2, \"action\": \"remove\","
        " \"entries\": {\"$B\": null}}";
    const char *directory = store_create();
    const struct bytes text = copy_bytes(history, strlen(history));
    const struct parts parts = split_parts(&text);
    store_write_revisions(directory, &parts);
    struct state state;
    assert_ok(state_read_at(directory, 2, &state));
    index_write(disk_root(), directory, &state);
    variant_list_free(&state.variants);
    return directory;
}

tc_cache *open_for_hopper(const char *path, const char *trusted_keys, int refusals)
{
    tc_options options = TC_OPTIONS_INIT;
    options.target = "sm_90";
    options.trusted_keys = trusted_keys;
    tc_cache *cache;
    return accepted(tc_open_cache(path, &options, &cache), refusals) ? cache : NULL;
}
