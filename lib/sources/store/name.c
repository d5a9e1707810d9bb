#include "sources/store/name.h"

#include <string.h>

#include "base/hash.h"
#include "base/utf8.h"
#include "model/lexer.h"
#include "sources/store/root.h"

enum { MAX_LABEL_LENGTH = 48 };

tc_status name_check(const char *name)
{
    if (!name || name[0] == '\0') {
        return fail(TC_ERROR_ARGUMENT, "the name is NULL or empty");
    }
    if (name[0] == '@') {
        return fail(TC_ERROR_ARGUMENT, "a name cannot start with '@', which marks an id");
    }
    if (strlen(name) > MAX_NAME_LENGTH) {
        return fail(TC_ERROR_ARGUMENT, "the name has %zu bytes, over the limit of %d", strlen(name),
                    MAX_NAME_LENGTH);
    }
    if (!utf8_is_printable(name)) {
        return fail(TC_ERROR_ARGUMENT, "the name '%s' must be UTF-8 with no control character",
                    name);
    }
    return TC_OK;
}

/* The label is for people. The hash keeps names apart, even where letter case does not. */
tc_status name_directory(const char *root, const char *name, char path[PATH_MAX])
{
    char label[MAX_LABEL_LENGTH + 1] = "";
    for (size_t i = 0; i < MAX_LABEL_LENGTH && name[i] != '\0'; i++) {
        label[i] = name[i];
        if (!is_word_character(name[i])) {
            label[i] = '_';
        }
    }
    struct hash hash = hash_of(name, strlen(name));
    char digits[HASH_TEXT_SIZE];
    hash_format(&hash, digits);
    return os_path(path, "%s/names/%s-%s", root, label, digits);
}

static bool is_name_directory(const char *file)
{
    const char *dash = strchr(file, '-');
    struct hash hash;
    return dash && hash_parse(dash + 1, &hash);
}

tc_status name_list_directories(const char *root, struct arena *arena,
                                struct directory *directories)
{
    TRY(os_list_paths(root, "names", arena, directories));
    directory_keep(directories, is_name_directory);
    return directories->count == 0 ? root_check_names(root) : TC_OK;
}
