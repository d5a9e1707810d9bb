/* Reads untrusted MessagePack where it lies. Nothing is allocated, and nothing recurses. */
#ifndef TC_BASE_MSGPACK_H
#define TC_BASE_MSGPACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The bytes from the start of a value on. All zeros stands for a value that is not there. */
struct msgpack {
    const unsigned char *data;
    size_t size;
};

/* Whether there is a value, and all of it. */
bool msgpack_is_whole(struct msgpack value);

/* The value under `key`, if this is a map that has one. */
struct msgpack msgpack_get(struct msgpack map, const char *key);

/* The items that are left of an array. Any other value has none. */
struct msgpack_items {
    struct msgpack next;
    uint64_t count;
};

struct msgpack_items msgpack_items(struct msgpack array);
bool msgpack_next(struct msgpack_items *items, struct msgpack *item);

/* 0 unless it is an unsigned integer. */
uint64_t msgpack_number(struct msgpack value);

/* It has no terminator, and is empty unless the value is a string. */
struct msgpack_string {
    const char *text;
    size_t length;
};

struct msgpack_string msgpack_string(struct msgpack value);
bool msgpack_spells(struct msgpack value, const char *text);

#endif
