#include "files.h"

#include <ctype.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "memory.h"
#include "report.h"

#define MAX_FILE_SIZE ((size_t)1 << 30)

enum { MAX_GIST = 300 };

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

const char *program_find(const char *name)
{
    const char *search = getenv("PATH");
    if (strchr(name, '/') || !search) {
        return name[0] == '/' ? name : NULL;
    }
    for (char *rest = format("%s", search); rest;) {
        const char *path = format("%s/%s", strsep(&rest, ":"), name);
        if (file_is_regular(path) && access(path, X_OK) == 0) {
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
    char staged[PATH_MAX];
    os_parent(path, directory);
    tc_status status = os_make_directories(directory);
    if (status == TC_OK) {
        status = os_stage(directory, data, size, false, staged);
    }
    if (status == TC_OK && (status = os_rename(staged, path)) != TC_OK) {
        os_discard(staged);
    }
    return status;
}

tc_status file_write_json(const char *path, const json_t *value)
{
    const char *text = format("%s\n", json_text(value));
    return file_write(path, text, strlen(text));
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

tc_status temporary_directory(const char **path)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] == '/' ? parent : "/tmp";
    *path = mkdtemp(format("%s/tilecache-XXXXXX", parent));
    return *path ? TC_OK : fail_errno("cannot make a directory in %s", parent);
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

/* A compiler puts its first error near the top, and Python its exception on the last line. */
const char *log_gist(const char *path)
{
    struct bytes log = {0};
    const char *gist = "it printed nothing";
    if (os_read_file(path, MAX_FILE_SIZE, &log) != TC_OK) {
        return gist;
    }
    const char *chosen = NULL;
    char *rest = log.data;
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        line += strspn(line, " \t");
        chosen = line[0] != '\0' ? line : chosen;
        if (strstr(line, "error:") || strstr(line, "error   :") || strstr(line, "undefined ref")) {
            break;
        }
    }
    gist = chosen ? format("%.*s", MAX_GIST, chosen) : gist;
    free(log.data);
    return gist;
}
