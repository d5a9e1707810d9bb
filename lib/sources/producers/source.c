/* A producer's cache as a source of entries. */
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "sources/producers/walk.h"
#include "sources/source.h"

/* An entry whose files are all there but could not be read. It still bears its name. */
struct casualty {
    const char *name;
    const char *problem;
    struct casualty *next;
};

struct harvest {
    const struct source *source;
    struct search *search;
    struct arena arena;
    tc_entry **entries; /* those that no family has taken yet; the others are NULL */
    size_t count;
    struct casualty *casualties;
};

static tc_status describe(const struct producer *producer, const struct folder *folder,
                          const char *name, tc_entry *entry)
{
    entry->info.name = arena_string(&entry->arena, name);
    entry->info.producer = producer->name;
    if (utf8_is_printable(folder->key)) {
        entry->info.key = arena_string(&entry->arena, folder->key);
    }
    tc_status status = arena_status(&entry->arena);
    if (status == TC_OK) {
        status = producer->describe(folder, entry);
    }
    /* No caller of ours is to blame for what a producer's files say. */
    if (status == TC_ERROR_ARGUMENT) {
        status = TC_ERROR_UNSUPPORTED;
    }
    return status == TC_OK ? entry_seal(entry) : status;
}

static tc_status collect(struct harvest *harvest, const struct producer *producer,
                         const struct folder *folder, const char *name)
{
    tc_entry **entries =
        arena_grow(&harvest->arena, harvest->entries, harvest->count, sizeof(tc_entry *));
    tc_entry *entry = entries ? entry_new() : NULL;
    if (!entry) {
        return fail_no_memory();
    }
    harvest->entries = entries;
    const char *prefix = harvest->search->prefix;
    tc_status status = describe(producer, folder, name, entry);
    if (status == TC_OK && (!prefix || entry_answers_to(entry, prefix))) {
        entries[harvest->count++] = entry;
    } else {
        entry_free(entry);
    }
    return status;
}

static tc_status note_failure(struct harvest *harvest, const struct folder *folder,
                              const char *name, tc_status status)
{
    struct search *search = harvest->search;
    bool is_whole = status != TC_ERROR_NO_MATCH;
    error_prefix("%s", folder->path);
    if (is_whole && name) {
        struct casualty casualty = {arena_string(&harvest->arena, name),
                                    arena_string(&harvest->arena, tc_last_error()),
                                    harvest->casualties};
        harvest->casualties = arena_copy(&harvest->arena, &casualty, 1, sizeof casualty);
    }
    bool was_asked_for = search->name     ? is_whole && name
                         : search->prefix ? starts_with(folder->key, search->prefix)
                                          : true;
    if (was_asked_for) {
        search->damaged(search, folder->path, is_whole ? status : TC_ERROR_CORRUPT);
    } else {
        log_message(harvest->source->logger, TC_LOG_WARNING, "skipped %s", tc_last_error());
    }
    return arena_status(&harvest->arena);
}

static tc_status visit_folder(const struct producer *producer, const struct folder *folder,
                              void *context)
{
    struct harvest *harvest = context;
    const char *wanted = harvest->search->name;
    const char *name = NULL;
    tc_status status = producer->read_name(folder, &name);
    if (status == TC_OK && (!wanted || strcmp(name, wanted) == 0)) {
        status = collect(harvest, producer, folder, name);
    }
    if (status == TC_OK || status == TC_ERROR_NO_MEMORY) {
        return status;
    }
    return note_failure(harvest, folder, name, status);
}

/* Of several copies of one entry, the one that says most comes first. */
static int compare_entries(const void *a_pointer, const void *b_pointer)
{
    const tc_entry *a = *(tc_entry *const *)a_pointer;
    const tc_entry *b = *(tc_entry *const *)b_pointer;
    int order = strcmp(a->info.name, b->info.name);
    if (order == 0) {
        order = hash_compare(&a->id, &b->id);
    }
    if (order == 0) {
        order = (b->info.config != NULL) - (a->info.config != NULL);
    }
    return order != 0 ? order : strcmp(a->binary.path, b->binary.path);
}

static const char *find_casualty(const struct harvest *harvest, const char *name)
{
    const struct casualty *casualty = harvest->casualties;
    while (casualty && strcmp(casualty->name, name) != 0) {
        casualty = casualty->next;
    }
    return casualty ? casualty->problem : NULL;
}

/* Takes over the entries, which are sorted and share a name, but leaves any second copies. */
static tc_status yield_family(struct harvest *harvest, tc_entry **entries, size_t count)
{
    struct roster roster;
    struct family *family;
    tc_status status = roster_reserve(&roster, count);
    if (status != TC_OK) {
        return status;
    }
    roster.count = count;
    status = family_new(harvest->source, entries[0]->info.name, &roster, &family);
    if (status != TC_OK) {
        return status;
    }
    family->roster.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!roster_find(&family->roster, &entries[i]->id)) {
            struct member *member = &family->roster.members[family->roster.count];
            member->id = entries[i]->id;
            member_summarise(member, entries[i]);
            entries[i]->cache = harvest->source->cache;
            family->entries[family->roster.count++] = entries[i];
            entries[i] = NULL;
        }
    }
    if (!harvest->search->prefix) {
        family->unreadable = arena_string(&family->arena, find_casualty(harvest, family->name));
    }
    if (family->arena.failed) {
        family_free(family);
        return fail_no_memory();
    }
    return harvest->search->found(harvest->search, family);
}

static tc_status yield_families(struct harvest *harvest)
{
    tc_entry **entries = harvest->entries;
    if (harvest->count > 1) {
        qsort(entries, harvest->count, sizeof(tc_entry *), compare_entries);
    }
    tc_status status = TC_OK;
    size_t first = 0;
    while (status == TC_OK && first < harvest->count) {
        size_t end = first + 1;
        while (end < harvest->count &&
               same_text(entries[end]->info.name, entries[first]->info.name)) {
            end++;
        }
        status = yield_family(harvest, entries + first, end - first);
        first = end;
    }
    return status;
}

/* An id is known only once the entry has been read; a key is the directory's name. */
static bool could_start_id(const char *prefix)
{
    size_t length = strlen(prefix);
    return length <= HASH_DIGITS && strspn(prefix, "0123456789abcdef") == length;
}

static tc_status search_tree(const struct source *source, struct search *search)
{
    struct harvest harvest = {.source = source, .search = search};
    struct walk walk = {.logger = source->logger, .visit = visit_folder, .context = &harvest};
    if (search->prefix && !could_start_id(search->prefix)) {
        walk.key_prefix = search->prefix;
    }
    tc_status status = walk_tree(source->path, &walk);
    if (status == TC_OK) {
        status = yield_families(&harvest);
    }
    for (size_t i = 0; i < harvest.count; i++) {
        entry_free(harvest.entries[i]);
    }
    arena_free(&harvest.arena);
    return status;
}

const struct source_type producer_source = {.search = search_tree};
