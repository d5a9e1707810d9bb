/* A producer's cache as a source of entries. */
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "sources/layer.h"
#include "sources/producers/walk.h"

struct found_entry {
    tc_entry *entry;  /* NULL once a variant set has taken it */
    struct hash code; /* its id before it was annotated, which all its copies share */
};

struct scan {
    struct source *source;
    struct search *search;
    struct arena arena;
    struct found_entry *found;
    size_t count;

    /* By name, what is wrong with an entry whose files are all there. It still has the name. */
    json_t *unreadable;
    json_t *notes;   /* by name, an array of what other folders say of its entries */
    json_t *folders; /* NULL, or gets for each name an array of the paths that bear it */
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
static tc_status annotate(const struct scan *scan, const struct producer *producer,
                          const struct folder *folder, tc_entry *entry)
{
    struct search *search = scan->search;
    const struct signature *plain = entry->signature;
    tc_status status = producer->annotate(folder, entry);
    if (error_is_transient(status)) {
        return status;
    }
    if (status != TC_OK) {
        error_prefix("a file of %s", folder->path);
        if (search->is_thorough) {
            search->damaged(search, folder->path, TC_ERROR_CORRUPT);
        } else {
            log_message(scan->source->layer->logger, TC_LOG_WARNING, "skipped %s", tc_last_error());
        }
    }
    return entry->signature == plain && entry->measurement_count == 0 ? TC_OK : entry_seal(entry);
}

/* Release 0.1 listed an entry for an AMD GPU with no way to launch it. */
static tc_status describe_hip_as_formerly(tc_entry *former)
{
    former->info.abi = "hip";
    former->info.launch = "";
    former->info.target = "unknown";
    return entry_seal(former);
}

/* Programs may know an entry by the id that release 0.1 gave it. */
static tc_status find_former_id(const struct producer *producer, const struct folder *folder,
                                tc_entry *entry)
{
    struct folder former_folder = *folder;
    former_folder.is_read_as_formerly = true;
    tc_entry *former = entry_new();
    tc_status status =
        former ? describe(producer, &former_folder, entry->info.name, former) : fail_no_memory();
    if (status == TC_OK && producer->annotate) {
        status = producer->annotate(folder, former);
        status = error_is_transient(status) ? status : entry_seal(former);
    }
    if (status == TC_OK && target_text_is_amd(former->info.target)) {
        status = describe_hip_as_formerly(former);
    }
    if (status == TC_OK) {
        entry->former_id = arena_string(&entry->arena, former->info.id);
        status = arena_status(&entry->arena);
    }
    entry_free(former);
    return error_is_transient(status) ? status : TC_OK;
}

static tc_status collect(struct scan *scan, const struct producer *producer,
                         const struct folder *folder, const char *name)
{
    struct found_entry *found = arena_grow(&scan->arena, scan->found, scan->count, sizeof *found);
    tc_entry *entry = found ? entry_new() : NULL;
    if (!entry) {
        return fail_no_memory();
    }
    scan->found = found;
    const char *prefix = scan->search->prefix;
    tc_status status = describe(producer, folder, name, entry);
    struct found_entry item = {entry, entry->id};
    if (status == TC_OK && producer->annotate) {
        status = annotate(scan, producer, folder, entry);
    }
    if (status == TC_OK && prefix &&
        (entry->may_have_former_id || target_text_is_amd(entry->info.target)) &&
        (prefix[0] == '\0' || !entry_answers_to(entry, prefix))) {
        status = find_former_id(producer, folder, entry);
    }
    if (status == TC_OK && (!prefix || entry_answers_to(entry, prefix))) {
        found[scan->count++] = item;
    } else {
        entry_free(entry);
    }
    return status;
}

/* Whatever is found under a prefix has as rivals the unreadable entries whose key starts so. */
static const char *group_of(const struct search *search, const char *name)
{
    return search->prefix ? search->prefix : name;
}

/* `name` is NULL if it is not known. */
static tc_status note_failure(struct scan *scan, const struct folder *folder, const char *name,
                              tc_status status)
{
    struct search *search = scan->search;
    /* To go on without the folder could hide a rival of the same name, or uncover a lower layer. */
    if (error_is_transient(status) && !search->is_thorough) {
        return status;
    }
    bool is_whole = status != TC_ERROR_NO_MATCH;
    bool was_asked_for = search->prefix ? starts_with(folder->key, search->prefix)
                         : search->name ? is_whole && name
                                        : true;
    if (!was_asked_for) {
        log_message(scan->source->layer->logger, TC_LOG_WARNING, "skipped %s", tc_last_error());
        return TC_OK;
    }
    const char *group = group_of(search, name);
    if (is_whole && group &&
        json_object_set_new_nocheck(scan->unreadable, group,
                                    json_string_nocheck(tc_last_error())) != 0) {
        return fail_no_memory();
    }
    search->damaged(search, folder->path, is_whole ? status : TC_ERROR_CORRUPT);
    return TC_OK;
}

static tc_status note_unlisted(const struct folder *folder, void *scan)
{
    error_prefix("a directory");
    return note_failure(scan, folder, NULL, TC_ERROR_IO);
}

/* The entries are sound without a note, so one that is damaged is only logged. */
static tc_status pass_over_note(const struct scan *scan, tc_status status, const char *path)
{
    if (status != TC_OK && !error_is_transient(status)) {
        log_message(scan->source->layer->logger, TC_LOG_WARNING, "skipped a note for %s: %s", path,
                    tc_last_error());
        return TC_OK;
    }
    return status;
}

/* Adds to the array that `groups` has for the name. Takes the item over. */
static tc_status add_to_group(json_t *groups, const char *name, json_t *item)
{
    if (!json_object_get(groups, name)) {
        json_object_set_new_nocheck(groups, name, json_array());
    }
    return json_array_append_new(json_object_get(groups, name), item) == 0 ? TC_OK
                                                                           : fail_no_memory();
}

static tc_status note_folder(const struct scan *scan, const char *name, const struct folder *folder)
{
    return scan->folders ? add_to_group(scan->folders, name, json_string_nocheck(folder->path))
                         : TC_OK;
}

static tc_status hand_out_notes(const struct scan *scan)
{
    for (size_t i = 0; i < scan->count; i++) {
        tc_entry *entry = scan->found[i].entry;
        const struct producer *producer = producer_named(entry->info.producer);
        const json_t *notes = json_object_get(scan->notes, entry->info.name);
        if (notes && producer->take_notes) {
            TRY(pass_over_note(scan, producer->take_notes(notes, entry), entry->binary.path));
        }
    }
    return TC_OK;
}

static tc_status visit_folder(const struct producer *producer, const struct folder *folder,
                              void *context)
{
    struct scan *scan = context;
    scan->source->has_had_entries = true;
    const char *wanted = scan->search->name;
    const char *name = NULL;
    json_t *note = NULL;
    tc_status status = producer->read_note ? producer->read_note(folder, &name, &note) : TC_OK;
    if (note) {
        TRY(add_to_group(scan->notes, name, note));
        return note_folder(scan, name, folder);
    }
    if (status != TC_OK) {
        return pass_over_note(scan, status, folder->path);
    }
    status = producer->read_name(folder, &name);
    if (status == TC_OK) {
        status = note_folder(scan, name, folder);
    }
    if (status == TC_OK && (!wanted || strcmp(name, wanted) == 0)) {
        status = collect(scan, producer, folder, name);
    }
    if (status == TC_OK || status == TC_ERROR_NO_MEMORY) {
        return status;
    }
    error_prefix("%s", folder->path);
    return note_failure(scan, folder, name, status);
}

/* Of several copies of one entry, the one that says most comes first. */
static int compare_copies(const void *a_pointer, const void *b_pointer)
{
    const struct found_entry *a = a_pointer;
    const struct found_entry *b = b_pointer;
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
    return hash_compare(&((const struct found_entry *)a)->entry->id,
                        &((const struct found_entry *)b)->entry->id);
}

/* Moves the first of each run of copies to the front, in order of id, and counts them. */
static size_t set_copies_aside(struct found_entry *found, size_t count)
{
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        struct found_entry item = found[i];
        if (!hash_equal(&item.code, &found[kept - 1].code)) {
            found[i] = found[kept];
            found[kept++] = item;
        }
    }
    qsort(found, kept, sizeof *found, compare_ids);
    return kept;
}

/* Takes over the entries, which share a name. */
static tc_status yield_variant_set(struct scan *scan, struct found_entry *found, size_t count)
{
    struct variant_list variants;
    struct variant_set *set;
    TRY(variant_list_reserve(&variants, count));
    variants.count = count;
    TRY(variant_set_new(scan->source, found[0].entry->info.name, &variants, &set));
    for (size_t i = 0; i < count; i++) {
        tc_entry *entry = found[i].entry;
        set->variants.refs[i].id = entry->id;
        variant_ref_summarise(&set->variants.refs[i], entry);
        variant_set_adopt(set, entry);
        set->entries[i] = entry;
        found[i].entry = NULL;
    }
    const char *group = group_of(scan->search, set->name);
    set->unreadable = arena_string(&set->arena, json_get_string(scan->unreadable, group));
    if (set->arena.failed) {
        variant_set_free(set);
        return fail_no_memory();
    }
    return scan->search->found(scan->search, set);
}

static tc_status yield_variant_sets(struct scan *scan)
{
    struct found_entry *found = scan->found;
    if (scan->count > 1) {
        qsort(found, scan->count, sizeof *found, compare_copies);
    }
    tc_status status = TC_OK;
    size_t first = 0;
    while (status == TC_OK && first < scan->count) {
        size_t end = first + 1;
        while (end < scan->count &&
               same_text(found[end].entry->info.name, found[first].entry->info.name)) {
            end++;
        }
        status =
            yield_variant_set(scan, found + first, set_copies_aside(found + first, end - first));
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

/* Of searches that share what they learn, only the first walks the whole tree. */
static tc_status visit_folders(struct scan *scan, const struct walk *walk)
{
    const char *root = scan->source->path;
    json_t *shared = scan->search->name && !walk->key_prefix ? scan->search->folders : NULL;
    const json_t *known = json_object_get(shared, root);
    if (known) {
        const json_t *paths = json_object_get(known, scan->search->name);
        for (size_t i = 0; i < json_array_size(paths); i++) {
            tc_status status = walk_tree(json_string_value(json_array_get(paths, i)), walk);
            TRY(os_is_absence(status) ? TC_OK : status);
        }
        return TC_OK;
    }
    scan->folders = shared ? json_object() : NULL;
    tc_status status = shared && !scan->folders ? fail_no_memory() : walk_tree(root, walk);
    if (status == TC_OK && shared && json_object_set_nocheck(shared, root, scan->folders) != 0) {
        status = fail_no_memory();
    }
    json_decref(scan->folders);
    return status;
}

static tc_status search_tree(struct source *source, struct search *search)
{
    struct scan scan = {
        .source = source, .search = search, .unreadable = json_object(), .notes = json_object()};
    struct walk walk = {
        .logger = source->layer->logger,
        .visit = visit_folder,
        .stumble = note_unlisted,
        .context = &scan,
    };
    if (search->prefix && !could_start_id(search->prefix)) {
        walk.key_prefix = search->prefix;
    }
    tc_status status =
        scan.unreadable && scan.notes ? visit_folders(&scan, &walk) : fail_no_memory();
    if (status == TC_OK) {
        status = hand_out_notes(&scan);
    }
    if (status == TC_OK) {
        status = yield_variant_sets(&scan);
    }
    for (size_t i = 0; i < scan.count; i++) {
        entry_free(scan.found[i].entry);
    }
    json_decref(scan.unreadable);
    json_decref(scan.notes);
    arena_free(&scan.arena);
    return status;
}

const struct source_type producer_source = {.search = search_tree};
