#include "robustness/faults/support/disk_model.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "robustness/faults/support/trees.h"
#include "support/test.h"

enum { MAX_NAME_SIZE = 128, MAX_CHILDREN = 24, MAX_DIRECTORIES = 48, MAX_FILES = 256 };
enum { MAX_UNSYNCED_DIRECTORIES = 12, MAX_FREELY_MIXED = 4 };

struct child {
    char name[MAX_NAME_SIZE];
    ino_t file; /* 0 for a directory */
};

struct listing {
    char path[MAX_NAME_SIZE]; /* below the root, starting with a slash; empty for the root */
    size_t count;
    struct child children[MAX_CHILDREN];
};

struct listings {
    size_t count;
    struct listing items[MAX_DIRECTORIES];
};

struct disk {
    struct listings directories; /* each as it was last synced */
    size_t file_count;
    ino_t files[MAX_FILES]; /* whose content is synced */
};

static const char *root;
static const char *attic; /* has a link to every file, so none is lost and no inode is used again */
static const char *survivor;
static struct disk *synced;

static const char *in_attic(ino_t file)
{
    return format("%s/%llu", attic, (unsigned long long)file);
}

static ino_t keep_in_attic(const char *path)
{
    struct stat info;
    assert_int_equal(lstat(path, &info), 0);
    if (S_ISDIR(info.st_mode)) {
        return 0;
    }
    assert_true(file_exists(in_attic(info.st_ino)) || link(path, in_attic(info.st_ino)) == 0);
    return info.st_ino;
}

/* Adds an empty one if there is none. */
static struct listing *listing_of(struct listings *listings, const char *path)
{
    for (size_t i = 0; i < listings->count; i++) {
        if (strcmp(listings->items[i].path, path) == 0) {
            return &listings->items[i];
        }
    }
    assert_true(listings->count < MAX_DIRECTORIES && strlen(path) < MAX_NAME_SIZE);
    struct listing *listing = memset(&listings->items[listings->count++], 0, sizeof *listing);
    snprintf(listing->path, MAX_NAME_SIZE, "%s", path);
    return listing;
}

static const struct listing *list(struct listings *listings, const char *path)
{
    struct listing *listing = listing_of(listings, path);
    memset(listing->children, 0, sizeof listing->children);
    listing->count = 0;
    for (const char **name = names_in(format("%s%s", root, path)); *name; name++) {
        assert_true(listing->count < MAX_CHILDREN && strlen(*name) < MAX_NAME_SIZE);
        struct child *child = &listing->children[listing->count++];
        snprintf(child->name, MAX_NAME_SIZE, "%s", *name);
        child->file = keep_in_attic(format("%s%s/%s", root, path, *name));
    }
    return listing;
}

static void list_tree(struct listings *listings, const char *path)
{
    const struct listing *listing = list(listings, path);
    for (size_t i = 0; i < listing->count; i++) {
        if (listing->children[i].file == 0) {
            list_tree(listings, format("%s/%s", path, listing->children[i].name));
        }
    }
}

static void sync_file(ino_t file)
{
    assert_true(synced->file_count < MAX_FILES);
    synced->files[synced->file_count++] = file;
}

static bool is_synced(ino_t file)
{
    for (size_t i = 0; i < synced->file_count; i++) {
        if (synced->files[i] == file) {
            return true;
        }
    }
    return false;
}

void start_disk_model(const char *path)
{
    if (!synced) {
        synced = shared_memory(sizeof *synced);
        attic = scratch_directory();
        survivor = scratch_directory();
    }
    root = path;
    clear_directory(attic);
    synced->directories.count = 0;
    synced->file_count = 0;
    list_tree(&synced->directories, "");
    for (size_t i = 0; i < synced->directories.count; i++) {
        const struct listing *listing = &synced->directories.items[i];
        for (size_t j = 0; j < listing->count; j++) {
            sync_file(listing->children[j].file);
        }
    }
}

void note_call(const struct system_call *call)
{
    char path[PATH_MAX];
    if (!call_is(call, "fsync")) {
        return;
    }
    assert_non_null(realpath(format("/proc/self/fd/%d", call->fd), path));
    assert_int_equal(strncmp(path, root, strlen(root)), 0);
    ino_t file = keep_in_attic(path);
    if (file != 0) {
        sync_file(file);
    } else {
        list(&synced->directories, path + strlen(root));
    }
}

static void build(struct listings *listings, const char *path)
{
    const struct listing *listing = listing_of(listings, path);
    for (size_t i = 0; i < listing->count; i++) {
        const struct child *child = &listing->children[i];
        const char *place = format("%s%s/%s", survivor, path, child->name);
        if (child->file == 0) {
            make_directories(place);
            build(listings, place + strlen(survivor));
        } else if (is_synced(child->file)) {
            assert_int_equal(link(in_attic(child->file), place), 0);
        } else {
            write_text(place, "");
        }
    }
}

/* Nobody reads what is being staged, and a pin only spares what is not needed. */
static bool matters(const struct listing *listing)
{
    return !strstr(listing->path, "/.staging") && !strstr(listing->path, "/.pins");
}

/* Of many directories, either at most one reaches the disk, or at most one does not. */
static bool is_worth_building(long reached_disk, size_t count)
{
    size_t reached_count = (size_t)__builtin_popcountl((unsigned long)reached_disk);
    return count <= MAX_FREELY_MIXED || reached_count <= 1 || reached_count >= count - 1;
}

long visit_survivors(void (*visit)(const char *root))
{
    static struct listings present;
    static struct listings chosen;
    const struct listing *unsynced[MAX_UNSYNCED_DIRECTORIES];
    size_t count = 0;
    present.count = 0;
    list_tree(&present, "");
    for (size_t i = 0; i < present.count; i++) {
        const struct listing *now = &present.items[i];
        const struct listing *before = listing_of(&synced->directories, now->path);
        if (matters(now) && memcmp(now->children, before->children, sizeof now->children) != 0) {
            assert_true(count < MAX_UNSYNCED_DIRECTORIES);
            unsynced[count++] = now;
        }
    }
    long built = 0;
    for (long reached_disk = 0; reached_disk < 1L << count; reached_disk++) {
        if (!is_worth_building(reached_disk, count)) {
            continue;
        }
        chosen = synced->directories;
        for (size_t i = 0; i < count; i++) {
            if (reached_disk >> i & 1) {
                *listing_of(&chosen, unsynced[i]->path) = *unsynced[i];
            }
        }
        clear_directory(survivor);
        build(&chosen, "");
        visit(survivor);
        built++;
    }
    return built;
}
