#include "robustness/fuzz/support/input.h"

#include <string.h>

#include "support/assertions.h"

struct arena input_arena;

struct bytes copy_bytes(const void *data, size_t size)
{
    struct bytes copy = {arena_substring(&input_arena, data, size), size};
    assert_non_null(copy.data);
    return copy;
}

/* No name may lead out of the directory that the parts are written to. */
static const char *take_name(const char **rest)
{
    size_t length = strcspn(*rest, "\n");
    const char *name = copy_bytes(*rest, length).data;
    *rest += length + ((*rest)[length] == '\n');
    return length > MAX_PART_NAME || name[0] == '.' || strchr(name, '/') ? "" : name;
}

struct parts split_parts(const struct bytes *input)
{
    struct parts parts = {0};
    const char *name = "";
    const char *rest = input->data;
    const char *end = input->data + input->size;
    for (;;) {
        const char *mark = memmem(rest, (size_t)(end - rest), PART_MARK, strlen(PART_MARK));
        size_t size = (size_t)((mark ? mark : end) - rest);
        parts.items[parts.count++] = (struct part){name, copy_bytes(rest, size)};
        if (!mark || parts.count == MAX_PARTS) {
            return parts;
        }
        rest = mark + strlen(PART_MARK);
        name = take_name(&rest);
    }
}

const struct bytes *find_part(const struct parts *parts, const char *name)
{
    for (size_t i = 0; i < parts->count; i++) {
        if (strcmp(parts->items[i].name, name) == 0) {
            return &parts->items[i].bytes;
        }
    }
    return NULL;
}

const char *part_text(const struct parts *parts, const char *name)
{
    const struct bytes *bytes = find_part(parts, name);
    return bytes ? bytes->data : NULL;
}
