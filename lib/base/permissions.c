#include "base/permissions.h"

#include <string.h>
#include <unistd.h>

#define OPT_IN "or open the cache with TC_OPEN_TRUST_WORLD_WRITABLE"

static tc_status fail_world_writable(const char *path)
{
    return fail(TC_ERROR_UNTRUSTED,
                "%s is writable by everyone, so anyone could have put code there; run chmod o-w "
                "on it, " OPT_IN,
                path);
}

tc_status permissions_check_mode(const char *path, const struct stat *info)
{
    return info->st_mode & S_IWOTH ? fail_world_writable(path) : TC_OK;
}

/* In a sticky directory such as /tmp anyone may create a name, but only its owner can change it. */
static tc_status check_directory(const char *path, const struct stat *directory,
                                 const char *child_path, uid_t child_owner)
{
    if (!(directory->st_mode & S_IWOTH)) {
        return TC_OK;
    }
    if (!(directory->st_mode & S_ISVTX)) {
        return fail_world_writable(path);
    }
    if (child_owner != 0 && child_owner != geteuid() && child_owner != directory->st_uid) {
        return fail(TC_ERROR_UNTRUSTED,
                    "%s belongs to user %u, and anyone could have created it in %s; move the cache "
                    "out of there, " OPT_IN,
                    child_path, (unsigned)child_owner, path);
    }
    return TC_OK;
}

static tc_status check_ancestors(const char *path, const char *checked, bool *has_link)
{
    struct stat child;
    char child_path[PATH_MAX];
    tc_status status = os_path(child_path, "%s", path);
    if (status == TC_OK) {
        status = os_stat_noting_link(path, &child, has_link);
    }
    while (status == TC_OK && strcmp(child_path, checked) != 0 && strcmp(child_path, "/") != 0) {
        struct stat parent;
        char parent_path[PATH_MAX];
        os_parent(child_path, parent_path);
        status = os_stat_noting_link(parent_path, &parent, has_link);
        if (status == TC_OK) {
            status = check_directory(parent_path, &parent, child_path, child.st_uid);
            child = parent;
            memcpy(child_path, parent_path, strlen(parent_path) + 1);
        }
    }
    return status;
}

tc_status permissions_check_place(const char *path, const char *checked)
{
    bool has_link = false;
    TRY(check_ancestors(path, checked, &has_link));
    if (!has_link) {
        return TC_OK;
    }
    /* With a symbolic link on the way, both where it stands and where it leads matter. */
    char resolved[PATH_MAX];
    TRY(os_resolve(path, resolved));
    return check_ancestors(resolved, checked, &has_link);
}

tc_status permissions_check_if_there(const char *path, const char *checked)
{
    struct stat info;
    tc_status status = os_stat(path, &info);
    if (status == TC_OK) {
        status = permissions_check_mode(path, &info);
    }
    if (status == TC_OK) {
        status = permissions_check_place(path, checked);
    }
    return os_is_absence(status) ? TC_OK : status;
}
