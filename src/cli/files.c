#include "files.h"

#include <ctype.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "memory.h"
#include "values.h"

#define MAX_FILE_SIZE ((size_t)1 << 30)

const char *path_from(const char *directory, const char *path)
{
    return path[0] == '/' ? path : format("%s/%s", directory, path);
}

tc_status path_resolve(const char *path, const char **resolved)
{
    char found[PATH_MAX];
    tc_status status = os_resolve(path, found);
    *resolved = status == TC_OK ? format("%s", found) : path;
    return status;
}

bool file_is_regular(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

static bool is_executable(const char *path)
{
    return file_is_regular(path) && access(path, X_OK) == 0;
}

const char *program_find(const char *directory, const char *name)
{
    if (strchr(name, '/')) {
        const char *path = path_from(directory, name);
        return is_executable(path) ? path : NULL;
    }
    const char *search = getenv("PATH");
    char *rest = format("%s", search ? search : "/bin:/usr/bin");
    while (rest) {
        const char *path = format("%s/%s", path_from(directory, strsep(&rest, ":")), name);
        if (is_executable(path)) {
            return path;
        }
    }
    return NULL;
}

const char *word_for_file(const char *text)
{
    char *word = format("%s", text);
    for (char *character = word; *character != '\0'; character++) {
        *character = isalnum((unsigned char)*character) ? *character : (char)'_';
    }
    return word;
}

tc_status file_write(const char *path, const void *data, size_t size)
{
    char directory[PATH_MAX];
    os_parent(path, directory);
    TRY(os_make_directories(directory));
    return os_replace(directory, path, data, size, false);
}

tc_status file_write_text(const char *path, const char *text)
{
    return file_write(path, text, strlen(text));
}

tc_status file_write_json(const char *path, const json_t *value)
{
    return file_write_text(path, format("%s\n", json_text(value)));
}

json_t *file_read_json(const char *path)
{
    json_t *object;
    return json_read_object(path, MAX_FILE_SIZE, &object) == TC_OK ? keep_json(object) : NULL;
}

const char *file_hash(const char *path)
{
    /* Every candidate includes the same hundreds of headers. */
    static json_t *known;
    known = known ? known : new_object();
    if (!json_object_get(known, path)) {
        struct bytes file = {0};
        bool is_read = os_read_file(path, MAX_FILE_SIZE, &file) == TC_OK;
        json_object_set_new_nocheck(
            known, path, json_string(is_read ? hash_text(file.data, file.size) : "missing"));
        free(file.data);
    }
    return json_get_string(known, path);
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void directory_remove(const char *path)
{
    if (path) {
        nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    }
}
