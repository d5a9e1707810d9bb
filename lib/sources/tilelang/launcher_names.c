/*
 * call() takes the parameters, then each variable that is a whole dimension, then each that is a
 * whole stride. Newer releases only number them, but the kernels' declarations have their names.
 */
#include "sources/tilelang/launcher_names.h"

#include <string.h>

#define NUMBERED "_tl_arg_"
#define MAP_SUFFIX "_desc"

struct naming {
    const struct launcher *launcher;
    struct tilelang_files *files;
    const char **names;  /* NULL for one that no kernel takes */
    const char **dtypes; /* as they are passed; likewise */
};

size_t launcher_find_param(const struct launcher *launcher, struct token word)
{
    size_t index = 0;
    while (index < launcher->params.count && !token_is(word, launcher->params.items[index])) {
        index++;
    }
    return index;
}

const char *launcher_map_field(const struct launcher *launcher, const char *map, const char *field,
                               struct arena *arena)
{
    const char *variable = arena_format(arena, "%s%s", map, field);
    const char *value = variable ? json_get_string(launcher->map_fields, variable) : NULL;
    return value ? value : "";
}

const char *launcher_dtype(const char *type)
{
    if (!starts_with(type, "ctypes.c_")) {
        return NULL;
    }
    type += strlen("ctypes.c_");
    return same_text(type, "float") ? "float32" : same_text(type, "double") ? "float64" : type;
}

static struct python_list declared_params(const struct naming *naming, const char *kernel)
{
    const char *opening = arena_format(naming->files->arena, " %s(", kernel);
    const char *found = opening ? strstr(naming->files->device_source.data, opening) : NULL;
    return found ? python_split(strchr(found, '('), naming->files->arena) : (struct python_list){0};
}

/* `declaration` is that of the kernel's parameter, which is given `value`. */
static void learn_name(struct naming *naming, const char *value, const char *type,
                       const char *declaration)
{
    struct arena *arena = naming->files->arena;
    const char *name = declaration + strlen(declaration);
    while (name > declaration && is_word_character(name[-1])) {
        name--;
    }
    bool is_map = same_text(type, "None");
    if (is_map) {
        const char *suffix = strstr(name, MAP_SUFFIX);
        value = launcher_map_field(naming->launcher, value, "_globalAddress", arena);
        name = suffix ? arena_substring(arena, name, (size_t)(suffix - name)) : NULL;
    }
    struct token word = token_of(value);
    size_t index = launcher_find_param(naming->launcher, word);
    const char *rest = word.text + word.length;
    bool is_itself = rest[0] == '\0' || same_text(rest, ".data_ptr()");
    if (index < naming->launcher->params.count && is_itself && name &&
        token_of(name).kind == TOKEN_WORD && (!is_map || !naming->names[index])) {
        naming->names[index] = name;
        naming->dtypes[index] = launcher_dtype(type);
    }
}

static tc_status learn_names(struct naming *naming)
{
    const struct launcher *launcher = naming->launcher;
    for (size_t i = 0; i < launcher->launch_count; i++) {
        const struct python_launch *launch = &launcher->launches[i];
        struct python_list declared = declared_params(naming, launch->kernel);
        if (declared.count != launch->values.count) {
            return fail(TC_ERROR_UNSUPPORTED,
                        "it gives %.200s other arguments than the device source declares",
                        launch->kernel);
        }
        for (size_t j = 0; j < declared.count; j++) {
            learn_name(naming, launch->values.items[j], launch->types.items[j], declared.items[j]);
        }
    }
    for (size_t i = 0; i < launcher->params.count; i++) {
        if (!starts_with(launcher->params.items[i], NUMBERED)) {
            naming->names[i] = launcher->params.items[i];
        }
    }
    return TC_OK;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (same_text(names[i], name)) {
            return true;
        }
    }
    return false;
}

static tc_status fail_unclear(void)
{
    return fail(TC_ERROR_UNSUPPORTED, "we cannot tell which symbol each of its sizes is");
}

/* Advances `count`, which is how many parameters of call() have been settled. */
static tc_status name_dimensions(struct naming *naming, const struct kernel_param *param,
                                 size_t *count)
{
    for (size_t axis = 0; axis < param->ndim; axis++) {
        const char *size = param->shape[axis];
        if (!variables_has(&naming->files->params.variables, size) ||
            is_among(size, naming->names, *count)) {
            continue;
        }
        if (*count == naming->launcher->params.count ||
            (naming->names[*count] && !same_text(naming->names[*count], size))) {
            return fail_unclear();
        }
        naming->names[(*count)++] = size;
    }
    return TC_OK;
}

/* Of two variables called n, the device source calls one n_1, and the parameters' file does not. */
static bool may_be_a_dimension(const struct variables *dimensions, const char *name)
{
    for (size_t i = 0; i < dimensions->count; i++) {
        const char *own = dimensions->items[i].name;
        const char *rest = starts_with(name, own) ? name + strlen(own) : NULL;
        if (rest && (rest[0] == '\0' || (rest[0] == '_' && rest[1] >= '0' && rest[1] <= '9'))) {
            return true;
        }
    }
    return false;
}

/* Older releases list the same names in an order of their own. */
static tc_status name_strides(struct naming *naming, size_t first)
{
    struct variables *variables = &naming->files->params.variables;
    const struct variables dimensions = *variables;
    for (size_t i = first; i < naming->launcher->params.count; i++) {
        const char *name = naming->names[i];
        bool is_numbered = starts_with(naming->launcher->params.items[i], NUMBERED);
        if (is_numbered && name &&
            (may_be_a_dimension(&dimensions, name) || is_among(name, naming->names, i))) {
            return fail_unclear();
        }
        if (name && naming->dtypes[i] && !variables_has(variables, name)) {
            TRY(variables_set(variables, name, naming->dtypes[i], naming->files->arena));
        }
    }
    return TC_OK;
}

tc_status launcher_name_params(const struct launcher *launcher, struct tilelang_files *files,
                               const char ***names)
{
    struct kernel_params *params = &files->params;
    size_t total = launcher->params.count;
    if (total < params->count || total == 0) {
        return fail(TC_ERROR_UNSUPPORTED, "its call() takes %zu of %zu parameters", total,
                    params->count);
    }
    *names = arena_array(files->arena, total, sizeof **names);
    struct naming naming = {launcher, files, *names,
                            arena_array(files->arena, total, sizeof *naming.dtypes)};
    TRY(arena_status(files->arena));
    TRY(learn_names(&naming));
    for (size_t i = 0; i < params->count; i++) {
        if (!naming.names[i]) {
            naming.names[i] = arena_format(files->arena, "arg%zu", i);
        }
        params->items[i].name = naming.names[i];
        params->items[i].is_memory =
            params->items[i].ndim > 0 || same_text(naming.dtypes[i], "void_p");
    }
    size_t count = params->count;
    for (size_t i = 0; starts_with(launcher->params.items[0], NUMBERED) && i < params->count; i++) {
        TRY(name_dimensions(&naming, &params->items[i], &count));
    }
    TRY(name_strides(&naming, count));
    return arena_status(files->arena);
}
