/* The launches and tensor maps of the cython backend, from the body of its call(). */
#include <stdlib.h>
#include <string.h>

#include "abi/call/prototype.h"
#include "sources/tilelang/c_expression.h"
#include "sources/tilelang/imply.h"

#define CHANGES_DEVICE_LIMIT                                                                       \
    "its host code sets a limit of the device, for a window in the L2 cache; compile it with "     \
    "execution_backend=\"tvm_ffi\", or without T.annotate_l2_hit_ratio"

enum { MAX_BODY_LINE = 4096, MAX_BODY_LINES = 65536 };

struct body {
    struct findings *findings;
    struct c_scope scope;
    struct launch_outline launch; /* being filled in */
    struct map_outline map;       /* likewise */
    bool ignores_failures;        /* as early releases do, so that an empty grid is harmless */
};

static const char *resolve(struct token name, void *findings)
{
    const struct signature *signature = ((struct findings *)findings)->entry->signature;
    const struct symbol *symbol = signature_find_symbol(signature, name);
    return symbol ? symbol->info.name : NULL;
}

static void note_product(const char *product, void *findings)
{
    imply_product_fits(product, findings);
}

/* NULL if the text is, or lacks the mark. */
static const char *after(const char *text, const char *mark)
{
    const char *found = text ? strstr(text, mark) : NULL;
    return found ? found + strlen(mark) : NULL;
}

/* Reads up to `count` expressions with commas between them. Returns what follows, or NULL. */
static const char *read_list(struct body *body, const char *text, const char **items, size_t count)
{
    for (size_t i = 0; text && i < count; i++) {
        items[i] = c_expression(text, &body->scope, &text);
        if (!items[i] || !strchr(",;)}>", text[0]) || text[0] == '\0') {
            items[i] = NULL;
            return NULL;
        }
        if (text[0] != ',') {
            break;
        }
        text++;
    }
    return text;
}

static void finish_launch(struct body *body, struct token kernel)
{
    body->launch.kernel = arena_substring(body->scope.arena, kernel.text, (size_t)kernel.length);
    body->launch.skips_empty_grid = body->ignores_failures;
    if (body->launch.kernel && kernel.kind == TOKEN_WORD) {
        findings_add_launch(body->findings, &body->launch);
    }
    body->launch = (struct launch_outline){0};
}

static void read_launch_line(struct body *body, const char *line)
{
    const char **extents = body->launch.extents;
    read_list(body, after(line, "config.gridDim = dim3("), &extents[EXTENT_GRID], 3);
    read_list(body, after(line, "config.blockDim = dim3("), &extents[EXTENT_BLOCK], 3);
    read_list(body, after(line, "config.dynamicSmemBytes = "), &extents[EXTENT_SHARED], 1);
    read_list(body, after(line, ".clusterDim = {"), &extents[EXTENT_CLUSTER], 3);
    const char *configured = after(line, "cudaLaunchKernelEx(&config, ");
    const char *cooperative = after(line, "cudaLaunchCooperativeKernel((void*)");
    if (configured) {
        finish_launch(body, token_of(configured));
    } else if (cooperative || strstr(line, "<<<")) {
        const char *rest = read_list(body, after(line, "dim3("), &extents[EXTENT_GRID], 3);
        rest = read_list(body, after(rest, "dim3("), &extents[EXTENT_BLOCK], 3);
        read_list(body, after(rest, cooperative ? "_args, " : ", "), &extents[EXTENT_SHARED], 1);
        finish_launch(body, token_of(cooperative ? cooperative : line));
    }
}

static void read_map_line(struct body *body, const char *line)
{
    struct map_outline *map = &body->map;
    const char *type = after(line, "_type= (CUtensorMapDataType)");
    const char *rank = after(line, "_tensorRank= ");
    const char *address = after(line, "_globalAddress= ");
    const char *strides = after(after(line, "_globalStride["), "]= {");
    if (type) {
        *map = (struct map_outline){.element_type = (int)(strtol(type, NULL, 10) % 256)};
    } else if (rank) {
        map->rank = strtoul(rank, NULL, 10) % (TENSOR_MAP_MAX_RANK + 1);
    } else if (address) {
        map->tensor = arena_substring(body->scope.arena, address, (size_t)token_of(address).length);
    } else if (strides && map->tensor) {
        read_list(body, strides, map->strides, map->rank);
        findings_add_map(body->findings, map);
    } else {
        read_list(body, after(after(line, "_globalDim["), "]= {"), map->shape, map->rank);
    }
}

void imply_cython_launches(const char *source, struct findings *findings)
{
    const char *text = prototype_find(source);
    struct body body = {.findings = findings,
                        .scope = {&findings->arena, resolve, note_product, .context = findings}};
    body.ignores_failures = text && !strstr(text, "TILELANG_CHECK");
    if (text && strstr(text, "cudaDeviceSetLimit(")) {
        findings_note(findings, IMPLIED_NO_CAPTURE, NULL, json_string(CHANGES_DEVICE_LIMIT));
    }
    for (size_t count = 0; text && *text != '\0' && count < MAX_BODY_LINES; count++) {
        char line[MAX_BODY_LINE] = "";
        size_t length = strcspn(text, "\r\n");
        memcpy(line, text, length < sizeof line ? length : 0);
        text += length + strspn(text + length, " \t\r\n");

        /* What follows a branch of its own may not be reached. */
        if (starts_with(line, "if (") && !strstr(line, "SUCCESS") && !strstr(line, "Success")) {
            return;
        }
        read_launch_line(&body, line);
        read_map_line(&body, line);
    }
}
