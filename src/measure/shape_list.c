#include "shape_list.h"

const struct option shapes_option = {
    .name = "--shapes",
    .value_name = "FILE",
    .help = "take the shapes from CSV, or from a server's record",
};

tc_status shape_list_read(const char *path, const char *name, const struct entries *entries,
                          struct shapes *shapes)
{
    (void)name;
    (void)entries;
    (void)shapes;
    return fail(TC_ERROR_UNSUPPORTED, "%s: lists of shapes cannot be read yet", path);
}
