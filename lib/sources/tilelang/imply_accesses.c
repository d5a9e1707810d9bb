/* How the device source addresses each tensor. It has one statement on each line. */
#include <string.h>

#include "sources/tilelang/imply.h"

enum { FIRST_WIDE_ACCESS_ARCH = 100, WIDE_ACCESS_BYTES = 32 };

struct uses {
    bool is_used;
    bool may_be_narrow; /* some use is no index of 64 bits */
    bool has_wide_access;
};

/* The length of what starts at the bracket `text`, up to its partner or the end of the line. */
static size_t bracketed_length(const char *text)
{
    size_t length = 0;
    int depth = 0;
    do {
        depth += (text[length] == '(' || text[length] == '[') -
                 (text[length] == ')' || text[length] == ']');
        length++;
    } while (depth > 0 && text[length] != '\0' && text[length] != '\n');
    return length;
}

/* `rest` follows a tensor's name, as in `A[INDEX]` or `(A + INDEX)`. */
static bool has_64_bit_index(const char *rest)
{
    const char *index = starts_with(rest, " + ") ? rest + strlen(" + ") : rest;
    if (token_of(index + (rest[0] == '[')).kind == TOKEN_NUMBER &&
        (index != rest || rest[0] == '[')) {
        return true;
    }
    bool is_index = rest[0] == '[' || (index != rest && index[0] == '(');
    return is_index && memmem(index, bracketed_length(index), "int64_t", strlen("int64_t"));
}

static void read_statement(const char *line, const char *end, const struct signature *signature,
                           struct uses *uses, bool *has_unknown_wide_access)
{
    size_t length = (size_t)(end - line);
    bool has_wide_access = memmem(line, length, "longlong4", strlen("longlong4")) ||
                           memmem(line, length, "_256(", strlen("_256("));
    bool is_global = has_wide_access && memmem(line, length, "global", strlen("global"));
    for (struct token word = token_of(line); word.kind != TOKEN_END && word.text < end;
         word = token_of(word.text + word.length)) {
        const struct param *param =
            word.kind == TOKEN_WORD ? signature_find_param(signature, word) : NULL;
        if (param && param_is_memory(param)) {
            struct uses *own = &uses[param->slot];
            own->is_used = true;
            own->may_be_narrow |= !has_64_bit_index(word.text + word.length);
            own->has_wide_access |= has_wide_access;
            is_global = false;
        }
    }
    *has_unknown_wide_access |= is_global;
}

/* The lines of the kernels' bodies, which alone are indented within them. */
static void read_kernels(const char *source, const struct signature *signature, struct uses *uses,
                         bool *has_unknown_wide_access)
{
    const char *line = source;
    while ((line = strstr(line, "__global__")) != NULL) {
        line += strcspn(line, "\r\n");
        line += strspn(line, "\r\n");
        while (line[0] == ' ' || line[0] == '\t') {
            const char *end = line + strcspn(line, "\r\n");
            read_statement(line, end, signature, uses, has_unknown_wide_access);
            line = end + strspn(end, "\r\n");
        }
    }
}

/* A tensor that is only copied with TMA has no index at all. */
static bool is_only_mapped(const char *source, const struct param *param, struct arena *arena)
{
    const char *map = arena_format(arena, "CUtensorMap %s_desc", param->info.name);
    return map && strstr(source, map);
}

void imply_accesses(const char *source, struct findings *findings)
{
    const struct signature *signature = findings->entry->signature;
    struct uses uses[MAX_PARAMS] = {0};
    /* An entry may have been trimmed of its device source. */
    bool has_unknown_wide_access = !strstr(source, "__global__");
    read_kernels(source, signature, uses, &has_unknown_wide_access);

    int arch = findings->entry->target.images[0].arch;
    bool has_wide_accesses = !arch_is_amd(arch) && arch >= FIRST_WIDE_ACCESS_ARCH;
    for (size_t i = 0; i < signature->param_count; i++) {
        const struct param *param = &signature->params[i];
        if (has_wide_accesses && param_is_memory(param) &&
            (uses[i].has_wide_access || has_unknown_wide_access)) {
            findings_note(findings, IMPLIED_ALIGNMENT, param, json_integer(WIDE_ACCESS_BYTES));
        }
        if (param->is_narrow && !uses[i].may_be_narrow &&
            (uses[i].is_used || is_only_mapped(source, param, &findings->arena))) {
            findings_note(findings, IMPLIED_WIDE, param, json_true());
        }
    }
}
