#include "launcher.h"

#include <ctype.h>
#include <string.h>

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../data/element.h"
#include "c_text.h"

enum { LINE_WIDTH = 100 };

/*
 * The operations of the signature language that C lacks. Division rounds down. Where it has no
 * result, any will do: the library then works it out too, and refuses the call.
 */
static const struct {
    const char *spelling;
    const char *name;
    const char *body;
} helpers[] = {
    {"//", "floordiv", "b == 0 || a == INT64_MIN ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0))"},
    {"%", "mod", "b == 0 || b == -1 ? 0 : a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0)"},
    {"ceildiv", "ceildiv",
     "b == 0 || a == INT64_MIN ? 0 : a / b + (a % b != 0 && (a < 0) == (b < 0))"},
    {"min", "min", "a < b ? a : b"},
    {"max", "max", "a > b ? a : b"},
};

struct launcher {
    const tc_entry *entry;
    const char *function;
    bool is_on_gpu;
    bool has_tensors;
    bool has_workspace;
    struct c_scope scope;
    const char **param_names; /* as C has them */
    const char **symbol_names;
    bool uses_helper[COUNT_OF(helpers)];
    struct text locals;
    struct text args;
    size_t arg_count;
};

/* A workspace takes no position, so only the signature's text shows it. */
static bool declares_workspace(const char *signature)
{
    static const char keyword[] = "workspace ";
    for (const char *at = strstr(signature, keyword); at; at = strstr(at + 1, keyword)) {
        const char *name = at + strlen(keyword);
        if (name[word_length(name)] == ':') {
            return true;
        }
    }
    return false;
}

static void choose_names(struct launcher *launcher)
{
    static const char *const own_names[] = {
        "cache", "device", "stream", "args", "workspace", "workspace_size",
    };
    const tc_entry *entry = launcher->entry;
    struct c_scope *scope = &launcher->scope;
    launcher->function = c_identifier(scope, format("launch_%s", tc_entry_describe(entry)->name));
    for (size_t i = 0; i < COUNT_OF(own_names); i++) {
        c_identifier(scope, own_names[i]);
    }
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        c_identifier(scope, format("%s_%s", launcher->function, helpers[i].name));
    }

    launcher->param_names = allocate(count_params(entry), sizeof(const char *));
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        launcher->param_names[i] = c_identifier(scope, tc_entry_param(entry, i)->name);
    }
    launcher->symbol_names = allocate(count_symbols(entry), sizeof(const char *));
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        const char *name = tc_entry_symbol(entry, i)->name;
        size_t index;
        launcher->symbol_names[i] = find_param(entry, name, &index) ? launcher->param_names[index]
                                                                    : c_identifier(scope, name);
    }
}

/* A call of the helper if the operation has one, and else C's own operator. */
static const char *apply(struct launcher *launcher, const char *operation, const char *a,
                         const char *b)
{
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        if (same_text(helpers[i].spelling, operation)) {
            launcher->uses_helper[i] = true;
            return format("%s_%s(%s, %s)", launcher->function, helpers[i].name, a, b);
        }
    }
    return format("%s %s %s", a, operation, b);
}

/* These take an expression in its canonical form, which has a space around each operator. */
static const char *translate_sum(struct launcher *launcher, const char **rest);

static const char *translate_before(struct launcher *launcher, const char **rest, const char *end)
{
    const char *code = translate_sum(launcher, rest);
    *rest += strlen(end);
    return code;
}

static const char *translate_operand(struct launcher *launcher, const char **rest)
{
    size_t sign = **rest == '-';
    const char *word = format("%.*s", (int)(sign + word_length(*rest + sign)), *rest);
    *rest += strlen(word);
    if (**rest != '(') {
        size_t index;
        return find_symbol(launcher->entry, word, &index) ? launcher->symbol_names[index] : word;
    }
    ++*rest;
    if (word[0] == '\0') {
        return format("(%s)", translate_before(launcher, rest, ")"));
    }
    const char *first = translate_before(launcher, rest, ", ");
    return apply(launcher, word, first, translate_before(launcher, rest, ")"));
}

/* NULL unless an operator that starts with one of those characters comes next. */
static const char *take_operator(const char **rest, const char *characters)
{
    if (**rest != ' ' || !strchr(characters, (*rest)[1])) {
        return NULL;
    }
    const char *mark = format("%.*s", (int)strcspn(*rest + 1, " "), *rest + 1);
    *rest += strlen(mark) + 2;
    return mark;
}

static bool starts_with_number(const char *code)
{
    return isdigit((unsigned char)code[strspn(code, "(-")]);
}

static const char *translate_product(struct launcher *launcher, const char **rest)
{
    const char *code = translate_operand(launcher, rest);
    for (const char *mark; (mark = take_operator(rest, "*/%")) != NULL;) {
        /* Two constants would otherwise be multiplied as ints. */
        bool is_narrow = mark[0] == '*' && starts_with_number(code) && starts_with_number(*rest);
        code = apply(launcher, mark, is_narrow ? format("(int64_t)%s", code) : code,
                     translate_operand(launcher, rest));
    }
    return code;
}

static const char *translate_sum(struct launcher *launcher, const char **rest)
{
    const char *code = translate_product(launcher, rest);
    for (const char *mark; (mark = take_operator(rest, "+-")) != NULL;) {
        code = apply(launcher, mark, code, translate_product(launcher, rest));
    }
    return code;
}

static const char *local_name(struct launcher *launcher, const char *owner, const char *what)
{
    return c_identifier(&launcher->scope, format("%s_%s", owner, what));
}

static void declare_axes(struct launcher *launcher, const char *name,
                         const char *const expressions[], int count)
{
    text_add(&launcher->locals, "    const int64_t %s[] = {", name);
    for (int axis = 0; axis < count; axis++) {
        const char *rest = expressions[axis];
        text_add(&launcher->locals, "%s%s", axis > 0 ? ", " : "", translate_sum(launcher, &rest));
    }
    text_add(&launcher->locals, "};\n");
}

static const char *declare_dtype(struct launcher *launcher, const char *owner, tc_dtype dtype)
{
    const struct {
        tc_dtype dtype;
        const char *name;
    } constants[] = {
        {TC_I4, "TC_I4"},         {TC_I8, "TC_I8"},         {TC_I16, "TC_I16"},
        {TC_I32, "TC_I32"},       {TC_I64, "TC_I64"},       {TC_U4, "TC_U4"},
        {TC_U8, "TC_U8"},         {TC_U16, "TC_U16"},       {TC_U32, "TC_U32"},
        {TC_U64, "TC_U64"},       {TC_F16, "TC_F16"},       {TC_F32, "TC_F32"},
        {TC_F64, "TC_F64"},       {TC_BF16, "TC_BF16"},     {TC_BOOL, "TC_BOOL"},
        {TC_F8E4M3, "TC_F8E4M3"}, {TC_F8E5M2, "TC_F8E5M2"}, {TC_F4E2M1, "TC_F4E2M1"},
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (same_dtype(constants[i].dtype, dtype)) {
            return constants[i].name;
        }
    }
    const char *name = local_name(launcher, owner, "dtype");
    text_add(&launcher->locals, "    const tc_dtype %s = {%d, %d, %d}; /* %s */\n", name,
             dtype.code, dtype.bits, dtype.lanes, dtype_text(dtype));
    return name;
}

static const char *writable_pointer(const tc_param_info *param, const char *name)
{
    return param->role == TC_ROLE_IN ? format("(void *)%s", name) : name;
}

/* As in tc_cuda_tensor. */
static const char *memory_name(const struct launcher *launcher)
{
    if (!launcher->is_on_gpu) {
        return "host";
    }
    return entry_is_for_amd(launcher->entry) ? "rocm" : "cuda";
}

static const char *declare_tensor(struct launcher *launcher, const tc_param_info *param,
                                  const char *name)
{
    const char *dtype = declare_dtype(launcher, name, param->dtype);
    const char *shape = "NULL";
    if (param->ndim > 0) {
        shape = local_name(launcher, name, "shape");
        declare_axes(launcher, shape, param->shape, param->ndim);
    }
    const char *tensor = local_name(launcher, name, "tensor");
    text_add(&launcher->locals, "    tc_tensor %s = tc_%s_tensor(%s, %s%s, %d, %s);\n", tensor,
             memory_name(launcher), writable_pointer(param, name),
             launcher->is_on_gpu ? "device, " : "", dtype, param->ndim, shape);
    if (param->strides[0]) {
        const char *strides = local_name(launcher, name, "strides");
        declare_axes(launcher, strides, param->strides, param->ndim);
        text_add(&launcher->locals, "    %s.strides = %s;\n", tensor, strides);
    }
    launcher->has_tensors = true;
    return tensor;
}

static const char *argument_for(struct launcher *launcher, const tc_param_info *param,
                                const char *name)
{
    switch (param->kind) {
    case TC_PARAM_TENSOR:
        return format("tc_arg_tensor(&%s)", declare_tensor(launcher, param, name));
    case TC_PARAM_POINTER:
        return format("tc_arg_pointer(%s)", writable_pointer(param, name));
    case TC_PARAM_INT:
        return format("tc_arg_int(%s)", name);
    default:
        return format("tc_arg_float(%s)", name);
    }
}

static void add_argument(struct launcher *launcher, const char *argument)
{
    text_add(&launcher->args, "        %s,\n", argument);
    launcher->arg_count++;
}

static void add_arguments(struct launcher *launcher)
{
    const tc_entry *entry = launcher->entry;
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        const tc_param_info *param = tc_entry_param(entry, i);
        const char *name = launcher->param_names[i];
        const char *argument = argument_for(launcher, param, name);
        add_argument(launcher, param->is_optional
                                   ? format("%s ? %s : tc_arg_none()", name, argument)
                                   : argument);
    }
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        if (tc_entry_symbol(entry, i)->is_free) {
            add_argument(launcher, format("tc_arg_int(%s)", launcher->symbol_names[i]));
        }
    }
    if (launcher->has_workspace) {
        add_argument(launcher, "tc_arg_workspace(workspace, workspace_size)");
    }
}

static const char *c_type_of(const tc_param_info *param)
{
    if (takes_memory(param)) {
        return param->role == TC_ROLE_IN ? "const void *" : "void *";
    }
    return param->kind == TC_PARAM_INT ? "int64_t " : "double ";
}

/* Adds to a prototype that starts at the beginning of `head`. */
static void add_parameter(struct text *head, const char *type, const char *name)
{
    const char *start = text_view(head);
    const char *newline = strrchr(start, '\n');
    size_t column = strlen(newline ? newline + 1 : start);
    if (column + strlen(", ") + strlen(type) + strlen(name) < LINE_WIDTH) {
        text_add(head, ", %s%s", type, name);
    } else {
        text_add(head, ",\n%*s%s%s", (int)strcspn(start, "(") + 1, "", type, name);
    }
}

static const char *prototype_text(const struct launcher *launcher)
{
    const tc_entry *entry = launcher->entry;
    struct text head = {0};
    text_add(&head, "static inline tc_status %s(tc_cache *cache", launcher->function);
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        add_parameter(&head, c_type_of(tc_entry_param(entry, i)), launcher->param_names[i]);
    }
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        if (!tc_entry_symbol(entry, i)->is_param) {
            add_parameter(&head, "int64_t ", launcher->symbol_names[i]);
        }
    }
    if (launcher->has_workspace) {
        add_parameter(&head, "void *", "workspace");
        add_parameter(&head, "size_t ", "workspace_size");
    }
    if (launcher->is_on_gpu && launcher->has_tensors) {
        add_parameter(&head, "int ", "device");
    }
    if (launcher->is_on_gpu) {
        add_parameter(&head, "tc_stream ", "stream");
    }
    text_add(&head, ")");
    return finish(&head);
}

static void print_helpers(const struct launcher *launcher, struct text *code)
{
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        if (launcher->uses_helper[i]) {
            text_add(code,
                     "static inline int64_t %s_%s(int64_t a, int64_t b)\n{\n    return %s;\n}\n\n",
                     launcher->function, helpers[i].name, helpers[i].body);
        }
    }
}

/* The constraints of one variant would mislead about the others. */
static void print_comment(const struct launcher *launcher, bool is_for_several, struct text *code)
{
    const tc_entry_info *info = tc_entry_describe(launcher->entry);
    const char *heading =
        is_for_several ? format("%s has several variants; `tilecache show` lists them.", info->name)
                       : format("%s(%s)", info->name, info->signature);
    const char *usage = format("The pointers are to %s memory. Get `cache` from tc_open_cache. The "
                               "first call loads the kernel; tc_last_error explains a failure.%s",
                               launcher->is_on_gpu ? "GPU" : "host",
                               launcher->has_workspace
                                   ? " tc_max_workspace_size says how much workspace `args` need."
                                   : "");
    text_add(code, "/*\n%s *\n%s", c_comment_lines(heading), c_comment_lines(usage));
    if (info->assumed) {
        text_add(code, "%s", c_comment_lines(format("Assumed: %s", info->assumed)));
    }
    text_add(code, " */\n");
}

static const char *code_for(const tc_entry *entry, const char *lookup_name, bool has_workspace,
                            bool is_for_several)
{
    struct launcher launcher = {
        .entry = entry,
        .is_on_gpu = !same_text(tc_entry_describe(entry)->target, "host"),
        .has_workspace = has_workspace,
    };
    choose_names(&launcher);
    add_arguments(&launcher);

    struct text code = {0};
    text_add(&code, "#include <tilecache.h>\n\n");
    print_helpers(&launcher, &code);
    print_comment(&launcher, is_for_several, &code);
    text_add(&code, "%s\n{\n%s", prototype_text(&launcher), finish(&launcher.locals));
    if (launcher.arg_count > 0) {
        text_add(&code, "    const tc_arg args[] = {\n%s    };\n", finish(&launcher.args));
    }
    text_add(&code, "    return tc_dispatch(cache, %s, %s, %zu, %s);\n}\n",
             c_string_literal(lookup_name), launcher.arg_count > 0 ? "args" : "NULL",
             launcher.arg_count, launcher.is_on_gpu ? "stream" : "NULL");
    return finish(&code);
}

const char *launcher_code(const struct entries *variants, const char *lookup_name)
{
    bool has_workspace = false;
    bool is_for_several = false;
    const char *first_id = tc_entry_describe(variants->items[0])->id;
    for (size_t i = 0; i < variants->count; i++) {
        const tc_entry_info *info = tc_entry_describe(variants->items[i]);
        has_workspace |= declares_workspace(info->signature);
        is_for_several |= !same_text(info->id, first_id);
    }
    const char *code = code_for(variants->items[0], lookup_name, has_workspace, is_for_several);
    for (size_t i = 1; is_for_several && i < variants->count; i++) {
        if (!same_text(code, code_for(variants->items[i], lookup_name, has_workspace, true))) {
            return NULL;
        }
    }
    return code;
}
