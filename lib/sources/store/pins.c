#include "sources/store/pins.h"

#include <stdlib.h>

enum { MAX_PIN_SIZE = 1 << 30 };

tc_status pins_add(struct pins *pins, const char *root, const struct hash *hashes, size_t count)
{
    char directory[PATH_MAX];
    char path[PATH_MAX];
    TRY(os_path(directory, "%s/" PINS_DIRECTORY, root));
    TRY(os_make_directories(directory));
    TRY(os_stage(directory, hashes, count * sizeof *hashes, false, path));
    const char *copy = arena_string(&pins->arena, path);
    const char **paths = arena_grow(&pins->arena, pins->paths, pins->count, sizeof *paths);
    if (!copy || !paths) {
        os_discard(path);
        return fail_no_memory();
    }
    paths[pins->count++] = copy;
    pins->paths = paths;
    return TC_OK;
}

void pins_release(struct pins *pins)
{
    for (size_t i = 0; i < pins->count; i++) {
        os_discard(pins->paths[i]);
    }
    arena_free(&pins->arena);
    *pins = (struct pins){0};
}

tc_status pins_visit(const char *root, void (*visit)(const struct hash *hash, void *context),
                     void *context)
{
    struct arena arena = {0};
    struct directory files;
    tc_status status = os_list_paths(root, PINS_DIRECTORY, &arena, &files);
    for (size_t i = 0; status == TC_OK && i < files.count; i++) {
        struct stat info;
        struct bytes pin = {0};
        status = os_stat(files.names[i], &info);
        if (status == TC_OK && S_ISREG(info.st_mode)) {
            status = os_read_file(files.names[i], MAX_PIN_SIZE, &pin);
        }
        for (size_t j = 0; j < pin.size / HASH_SIZE; j++) {
            visit((const struct hash *)pin.data + j, context);
        }
        status = os_is_absence(status) ? TC_OK : status;
        free(pin.data);
    }
    arena_free(&arena);
    return status;
}
