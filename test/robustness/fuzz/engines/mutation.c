#include "robustness/fuzz/engines/mutation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/harness/random.h"
#include "support/assertions.h"

enum { MAX_SPAN = 32 };

static void replace(struct bytes *input, size_t offset, size_t size, struct bytes with)
{
    size_t rest = input->size - offset - size;
    struct bytes result = {.size = offset + with.size + rest};
    result.data = calloc(result.size + 1, 1);
    assert_non_null(result.data);
    memcpy(result.data, input->data, offset);
    memcpy(result.data + offset, with.data, with.size);
    memcpy(result.data + offset + with.size, input->data + offset + size, rest);
    free(input->data);
    *input = result;
}

static size_t random_span(size_t left)
{
    return random_below((left < MAX_SPAN ? left : MAX_SPAN) + 1);
}

static struct bytes any_of(const struct samples *samples)
{
    return samples->items[random_below(samples->count)];
}

static struct bytes piece_of(struct bytes whole)
{
    size_t offset = random_below(whole.size + 1);
    return (struct bytes){whole.data + offset, random_span(whole.size - offset)};
}

/* Replaces the first run of such characters at or after `offset`. */
static void replace_run(struct bytes *input, size_t offset, int (*belongs)(int), struct bytes with)
{
    while (offset < input->size && !belongs((unsigned char)input->data[offset])) {
        offset++;
    }
    size_t end = offset;
    while (end < input->size && belongs((unsigned char)input->data[end])) {
        end++;
    }
    replace(input, offset, end - offset, with);
}

void mutate_number(struct bytes *input)
{
    static char *const edges[] = {
        "0",
        "-1",
        "257",
        "2147483647",
        "2147483648",
        "4294967296",
        "0.5",
        "1e300",
        "null",
        "[]",
        "\"\"",
        "4611686018427387904",
        "9223372036854775807",
        "-9223372036854775808",
        "99999999999999999999",
    };
    char *edge = edges[random_below(COUNT_OF(edges))];
    replace_run(input, random_below(input->size + 1), isdigit, (struct bytes){edge, strlen(edge)});
}

static void overwrite_field(struct bytes *input, size_t offset)
{
    const uint64_t edges[] = {0, 1, input->size, INT32_MAX, INT64_MAX, UINT64_MAX};
    size_t width = (size_t)1 << random_below(4);
    offset -= offset % width;
    if (width <= input->size - offset) {
        memcpy(input->data + offset, &edges[random_below(COUNT_OF(edges))], width);
    }
}

void mutate(struct bytes *input, const struct samples *seeds, const struct samples *words)
{
    const struct bytes nothing = {"", 0};
    size_t offset = random_below(input->size + 1);
    size_t left = input->size - offset;
    char byte = (char)random_bits();
    switch (random_below(8)) {
    case 0:
        replace(input, offset, left > 0, (struct bytes){&byte, 1});
        break;
    case 1:
        replace(input, offset, one_in(4) ? left : random_span(left), nothing);
        break;
    case 2:
        replace(input, offset, 0, piece_of(any_of(seeds)));
        break;
    case 3:
        replace(input, offset, 0, any_of(words));
        break;
    case 4:
        replace_run(input, offset, isalnum, any_of(words));
        break;
    case 5:
        mutate_number(input);
        break;
    default:
        overwrite_field(input, offset);
    }
}
