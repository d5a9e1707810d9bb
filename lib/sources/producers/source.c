/* A producer's cache as a source of entries. */
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "sources/producers/walk.h"
#include "sources/source.h"

struct find {
    tc_entry *entry;  /* NULL once a family has taken it */
    struct hash code; /* its id before it was annotated, which all its copies share */
};

struct harvest {
    const struct source *source;
    struct search *search;
    struct arena arena;
    struct find *finds;
    size_t count;

    /* By name, what is wrong with an entry whose files are all there. It still bears the name. */
    json_t *casualties;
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
    /* A reader that went on without some allocation may have blamed the files. */
    if (folder->arena->failed || entry->arena.failed) {
        return fail_no_memory();
    }
    /* No caller of ours is to blame for what a producer's files say. */
    if (status == TC_ERROR_ARGUMENT) {
        status = TC_ERROR_UNSUPPORTED;
    }
    return status == TC_OK ? entry_seal(entry) : status;
}

/* The kernel is sound without what this adds, so a failure is reported and no more. */
static tc_status annotate(const struct harvest *harvest, const struct producer *producer,
                          const struct folder *folder, tc_entry *entry)
{
    struct search *search = harvest->search;
    const struct signature *plain = entry->signature;
    tc_status status = producer->annotate(folder, entry);
    if (error_may_pass(status)) {
        return status;
    }
    if (status != TC_OK) {
        error_prefix("a file of %s", folder->path);
        if (search->is_thorough) {
            search->damaged(search, folder->path, TC_ERROR_CORRUPT);
        } else {
            log_message(harvest->source->logger, TC_LOG_WARNING, "skipped %s", tc_last_error());
        }
    }
    return entry->signature == plain ? TC_OK : entry_seal(entry);
}

static tc_status collect(struct harvest *harvest, const struct producer *producer,
                         const struct folder *folder, const char *name)
{
    struct find *finds = arena_grow(&harvest->arena, harvest->finds, harvest->count, sizeof *finds);
    tc_entry *entry = finds ? entry_new() : NULL;
    if (!entry) {
        return fail_no_memory();
    }
    harvest->finds = finds;
    const char *prefix = harvest->search->prefix;
    tc_status status = describe(producer, folder, name, entry);
    struct find find = {entry, entry->id};
    if (status == TC_OK && producer->annotate) {
        status = annotate(harvest, producer, folder, entry);
    }
    if (status == TC_OK && (!prefix || entry_answers_to(entry, prefix))) {
        finds[harvest->count++] = find;
    } else {
        entry_free(entry);
    }
    return status;
}

/* Whatever is found under a prefix has as rivals the casualties whose key starts so. */
static const char *rivalry_of(const struct search *search, const char *name)
{
    return search->prefix ? search->prefix : name;
}

/* `name` is NULL if it is not known. */
static tc_status note_failure(struct harvest *harvest, const struct folder *folder,
                              const char *name, tc_status status)
{
    struct search *search = harvest->search;
    /* To go on without the folder could hide a rival of the same name, or uncover a lower layer. */
    if (error_may_pass(status) && !search->is_thorough) {
        return status;
    }
    bool is_whole = status != TC_ERROR_NO_MATCH;
    bool was_asked_for = search->name     ? is_whole && name
                         : search->prefix ? starts_with(folder->key, search->prefix)
                                          : true;
    if (!was_asked_for) {
        log_message(harvest->source->logger, TC_LOG_WARNING, "skipped %s", tc_last_error());
        return TC_OK;
    }
    const char *rivalry = rivalry_of(search, name);
    if (is_whole && rivalry &&
        json_object_set_new_nocheck(harvest->casualties, rivalry,
                                    json_string_nocheck(tc_last_error())) != 0) {
        return fail_no_memory();
    }
    search->damaged(search, folder->path, is_whole ? status : TC_ERROR_CORRUPT);
    return TC_OK;
}

static tc_status note_unlisted(const struct folder *folder, void *harvest)
{
    error_prefix("a directory");
    return note_failure(harvest, folder, NULL, TC_ERROR_IO);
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
    error_prefix("%s", folder->path);
    return note_failure(harvest, folder, name, status);
}

/* Of several copies of one entry, the one that says most comes first. */
static int compare_copies(const void *a_pointer, const void *b_pointer)
{
    const struct find *a = a_pointer;
    const struct find *b = b_pointer;
    int order = strcmp(a->entry->info.name, b->entry->info.name);
    if (order == 0) {
        order = hash_compare(&a->code, &b->code);
    }
    if (order == 0) {
        order = (b->entry->info.config != NULL) - (a->entry->info.config != NULL);
    }
    return order != 0 ? order : strcmp(a->entry->binary.path, b->entry->binary.path);
}

static int compare_ids(const void *a, const void *b)
{
    return hash_compare(&((const struct find *)a)->entry->id, &((const struct find *)b)->entry->id);
}

/* Moves the first of each run of copies to the front, in order of id, and counts them. */
static size_t set_copies_aside(struct find *finds, size_t count)
{
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        struct find find = finds[i];
        if (!hash_equal(&find.code, &finds[kept - 1].code)) {
            finds[i] = finds[kept];
            finds[kept++] = find;
        }
    }
    qsort(finds, kept, sizeof *finds, compare_ids);
    return kept;
}

/* Takes over the entries, which share a name. */
static tc_status yield_family(struct harvest *harvest, struct find *finds, size_t count)
{
    struct roster roster;
    struct family *family;
    tc_status status = roster_reserve(&roster, count);
    if (status != TC_OK) {
        return status;
    }
    roster.count = count;
    status = family_new(harvest->source, finds[0].entry->info.name, &roster, &family);
    if (status != TC_OK) {
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        tc_entry *entry = finds[i].entry;
        family->roster.members[i].id = entry->id;
        member_summarise(&family->roster.members[i], entry);
        entry->cache = harvest->source->cache;
        entry->layer = harvest->source;
        family->entries[i] = entry;
        finds[i].entry = NULL;
    }
    const char *rivalry = rivalry_of(harvest->search, family->name);
    family->unreadable =
        arena_string(&family->arena, json_get_string(harvest->casualties, rivalry));
    if (family->arena.failed) {
        family_free(family);
        return fail_no_memory();
    }
    return harvest->search->found(harvest->search, family);
}

static tc_status yield_families(struct harvest *harvest)
{
    struct find *finds = harvest->finds;
    if (harvest->count > 1) {
        qsort(finds, harvest->count, sizeof *finds, compare_copies);
    }
    tc_status status = TC_OK;
    size_t first = 0;
    while (status == TC_OK && first < harvest->count) {
        size_t end = first + 1;
        while (end < harvest->count &&
               same_text(finds[end].entry->info.name, finds[first].entry->info.name)) {
            end++;
        }
        status = yield_family(harvest, finds + first, set_copies_aside(finds + first, end - first));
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
    struct harvest harvest = {.source = source, .search = search, .casualties = json_object()};
    struct walk walk = {
        .logger = source->logger,
        .visit = visit_folder,
        .stumble = note_unlisted,
        .context = &harvest,
    };
    if (search->prefix && !could_start_id(search->prefix)) {
        walk.key_prefix = search->prefix;
    }
    tc_status status = harvest.casualties ? walk_tree(source->path, &walk) : fail_no_memory();
    if (status == TC_OK) {
        status = yield_families(&harvest);
    }
    for (size_t i = 0; i < harvest.count; i++) {
        entry_free(harvest.finds[i].entry);
    }
    json_decref(harvest.casualties);
    arena_free(&harvest.arena);
    return status;
}

const struct source_type producer_source = {.search = search_tree};
