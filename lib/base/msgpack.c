#include "base/msgpack.h"

#include <string.h>

enum kind { KIND_INVALID, KIND_NUMBER, KIND_STRING, KIND_BYTES, KIND_ARRAY, KIND_MAP, KIND_OTHER };

/* What the start of a value says. The number is its value, its length or its count of items. */
struct head {
    enum kind kind;
    uint64_t number;
};

/* Each row is a run of tags. Extensions, which code objects do not use, have none. */
static const struct format {
    unsigned char first_tag;
    unsigned char last_tag;
    enum kind kind;
    size_t first_width; /* of the number, doubling with each tag; 0 if the tag holds the number */
} formats[] = {
    {0x00, 0x7f, KIND_NUMBER, 0}, {0x80, 0x8f, KIND_MAP, 0},    {0x90, 0x9f, KIND_ARRAY, 0},
    {0xa0, 0xbf, KIND_STRING, 0}, {0xc0, 0xc0, KIND_OTHER, 0},  {0xc2, 0xc3, KIND_OTHER, 0},
    {0xc4, 0xc6, KIND_BYTES, 1},  {0xca, 0xcb, KIND_OTHER, 4},  {0xcc, 0xcf, KIND_NUMBER, 1},
    {0xd0, 0xd3, KIND_OTHER, 1},  {0xd9, 0xdb, KIND_STRING, 1}, {0xdc, 0xdd, KIND_ARRAY, 2},
    {0xde, 0xdf, KIND_MAP, 2},    {0xe0, 0xff, KIND_OTHER, 0},
};

static const struct format *format_of(unsigned char tag)
{
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++) {
        if (tag >= formats[i].first_tag && tag <= formats[i].last_tag) {
            return &formats[i];
        }
    }
    return NULL;
}

static void advance(struct msgpack *value, size_t count)
{
    value->data += count;
    value->size -= count;
}

/* A length or a count is no more than the bytes that are left after the head. */
static struct head take_head(struct msgpack *value)
{
    const struct format *format = value->size > 0 ? format_of(value->data[0]) : NULL;
    if (!format) {
        return (struct head){KIND_INVALID, 0};
    }
    unsigned place = (unsigned)(value->data[0] - format->first_tag);
    size_t width = format->first_width > 0 ? format->first_width << place : 0;
    if (width >= value->size) {
        return (struct head){KIND_INVALID, 0};
    }
    struct head head = {format->kind, width > 0 ? 0 : place};
    for (size_t i = 1; i <= width; i++) {
        head.number = head.number << 8 | value->data[i];
    }
    advance(value, 1 + width);
    bool has_contents = head.kind != KIND_NUMBER && head.kind != KIND_OTHER;
    return has_contents && head.number > value->size ? (struct head){KIND_INVALID, 0} : head;
}

static bool skip(struct msgpack *value)
{
    for (uint64_t left = 1; left > 0; left--) {
        struct head head = take_head(value);
        if (head.kind == KIND_INVALID) {
            return false;
        }
        if (head.kind == KIND_STRING || head.kind == KIND_BYTES) {
            advance(value, head.number);
        } else if (head.kind == KIND_ARRAY || head.kind == KIND_MAP) {
            left += head.kind == KIND_MAP ? 2 * head.number : head.number;
        }
    }
    return true;
}

bool msgpack_is_whole(struct msgpack value)
{
    return skip(&value);
}

struct msgpack msgpack_get(struct msgpack map, const char *key)
{
    struct head head = take_head(&map);
    for (uint64_t i = 0; head.kind == KIND_MAP && i < head.number; i++) {
        bool is_wanted = msgpack_spells(map, key);
        if (!skip(&map)) {
            break;
        }
        if (is_wanted) {
            return map;
        }
        if (!skip(&map)) {
            break;
        }
    }
    return (struct msgpack){0};
}

struct msgpack_items msgpack_items(struct msgpack array)
{
    struct head head = take_head(&array);
    return (struct msgpack_items){array, head.kind == KIND_ARRAY ? head.number : 0};
}

bool msgpack_next(struct msgpack_items *items, struct msgpack *item)
{
    *item = items->next;
    if (items->count == 0 || !skip(&items->next)) {
        return false;
    }
    items->count--;
    return true;
}

uint64_t msgpack_number(struct msgpack value)
{
    struct head head = take_head(&value);
    return head.kind == KIND_NUMBER ? head.number : 0;
}

struct msgpack_string msgpack_string(struct msgpack value)
{
    struct head head = take_head(&value);
    return head.kind == KIND_STRING ? (struct msgpack_string){(const char *)value.data, head.number}
                                    : (struct msgpack_string){"", 0};
}

bool msgpack_spells(struct msgpack value, const char *text)
{
    struct msgpack_string string = msgpack_string(value);
    return string.length == strlen(text) && memcmp(string.text, text, string.length) == 0;
}
