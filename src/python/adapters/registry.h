/*
 * The operators that Python has declared, by a key that their calls carry.
 *
 * A framework may keep a compiled call on disk and run it in another process, so the key is a hash
 * of the cache's path, the name and the signature, and not an address.
 */
#ifndef ADAPTERS_REGISTRY_H
#define ADAPTERS_REGISTRY_H

#include <stdbool.h>

#include <tilecache.h>

/* A signature has at most 128 parameters and 128 symbols. */
enum { MAX_INPUTS = 256 };

struct declared_operator {
    int64_t key;
    tc_cache *cache;
    const char *name;
    const char *kinds; /* a letter for each input: 't' for a tensor, 'i' or 'f' for a number */
    const struct declared_operator *next;
};

/* It is never undone, as the frameworks never forget an operator. False if memory runs out. */
TC_API bool adapter_declare(int64_t key, tc_cache *cache, const char *name, const char *kinds);

/* NULL if none has that key. It takes no lock. */
const struct declared_operator *find_declared(int64_t key);

#define UNDECLARED "this process has not declared the kernel that is called; call kernel() first"

#endif
