#include "abi/call/prototype.h"

#include <stdio.h>
#include <string.h>

enum { TYPE_TEXT_SIZE = 64, SPELLING_COUNT = 8 };

static const struct {
    const char *dtype;
    const char *spellings[SPELLING_COUNT]; /* the canonical one first */
} scalar_types[] = {
    {"bool", {"bool", "_Bool"}},
    {"i8", {"int8_t", "signed char"}},
    {"u8", {"uint8_t", "unsigned char", "uchar"}},
    {"i16", {"int16_t", "short", "short int"}},
    {"u16", {"uint16_t", "unsigned short", "unsigned short int"}},
    {"i32", {"int32_t", "int", "signed", "signed int"}},
    {"u32", {"uint32_t", "unsigned", "unsigned int", "uint"}},
    {"i64",
     {"int64_t", "long", "long int", "long long", "long long int", "ssize_t", "ptrdiff_t",
      "intptr_t"}},
    {"u64",
     {"uint64_t", "size_t", "unsigned long", "unsigned long int", "unsigned long long",
      "unsigned long long int", "uintptr_t"}},
    {"f16", {"__half", "half", "half_t"}},
    {"bf16", {"__nv_bfloat16", "nv_bfloat16", "bfloat16_t"}},
    {"f32", {"float"}},
    {"f64", {"double"}},
};

enum { SCALAR_TYPE_COUNT = sizeof scalar_types / sizeof scalar_types[0] };

static bool find_scalar_type(const char *spelling, tc_dtype *dtype)
{
    for (size_t i = 0; i < SCALAR_TYPE_COUNT; i++) {
        for (size_t j = 0; j < SPELLING_COUNT; j++) {
            if (same_text(scalar_types[i].spellings[j], spelling)) {
                return dtype_parse(scalar_types[i].dtype, strlen(scalar_types[i].dtype), dtype);
            }
        }
    }
    return false;
}

static const char *spell_scalar_type(tc_dtype dtype)
{
    struct dtype_name name = dtype_name(dtype);
    size_t i = 0;
    while (i + 1 < SCALAR_TYPE_COUNT && strcmp(scalar_types[i].dtype, name.text) != 0) {
        i++;
    }
    return scalar_types[i].spellings[0];
}

/* A type and a name, as in `const float *__restrict__ x`. */
struct declarator {
    char type[TYPE_TEXT_SIZE]; /* its words, without qualifiers or namespaces */
    bool is_pointer;
    struct token name;
};

static bool is_qualifier(struct token word)
{
    static const char *const qualifiers[] = {"const",        "volatile", "restrict", "__restrict",
                                             "__restrict__", "extern",   "TL_EXPORT"};
    for (size_t i = 0; i < sizeof qualifiers / sizeof qualifiers[0]; i++) {
        if (token_is(word, qualifiers[i])) {
            return true;
        }
    }
    return false;
}

static void skip_past(struct lexer *lexer, const char *mark)
{
    while (lexer->token.kind != TOKEN_END && !lexer_accept(lexer, mark)) {
        lexer_take(lexer);
    }
}

/* Each word is taken for the name until another one follows it. */
static void add_word(struct declarator *declarator, struct token word)
{
    size_t length = strlen(declarator->type);
    if (declarator->name.text) {
        snprintf(declarator->type + length, TYPE_TEXT_SIZE - length, "%s%.*s",
                 length > 0 ? " " : "", declarator->name.length, declarator->name.text);
    }
    declarator->name = word;
}

static tc_status parse_declarator(struct lexer *lexer, struct declarator *declarator)
{
    struct token word = token_of("");
    *declarator = (struct declarator){0};
    for (;;) {
        if (lexer_accept(lexer, "*")) {
            declarator->is_pointer = true;
        } else if (lexer_accept(lexer, "[")) {
            declarator->is_pointer = true;
            skip_past(lexer, "]");
        } else if (lexer_accept(lexer, "\"")) {
            skip_past(lexer, "\"");
        } else if (lexer->token.kind != TOKEN_WORD) {
            break;
        } else {
            word = lexer_take(lexer);
            if (!lexer_accept(lexer, "::") && !is_qualifier(word)) {
                add_word(declarator, word);
            }
        }
    }
    /* A signature may give a parameter a name, such as restrict, that C would not allow. */
    if (!declarator->type[0] && is_qualifier(word)) {
        add_word(declarator, word);
    }
    return declarator->type[0] ? TC_OK : fail_syntax(lexer, "expected a type and then a name");
}

static bool is_stream_type(const char *type)
{
    return same_text(type, "cudaStream_t") || same_text(type, "CUstream") ||
           same_text(type, "hipStream_t") || same_text(type, "tc_stream");
}

static bool is_address_type(const char *type)
{
    return same_text(type, "CUdeviceptr") || same_text(type, "hipDeviceptr_t");
}

/* Each is an int, or an enum of that size whose 0 means success. */
static bool is_status_type(const char *type)
{
    tc_dtype dtype;
    return (find_scalar_type(type, &dtype) && dtype_equal(dtype, TC_I32)) ||
           same_text(type, "CUresult") || same_text(type, "cudaError_t") ||
           same_text(type, "hipError_t");
}

static tc_status parse_argument(struct lexer *lexer, struct c_argument *argument)
{
    struct lexer start = *lexer;
    struct declarator declarator;
    TRY(parse_declarator(lexer, &declarator));
    *argument = (struct c_argument){.name = declarator.name};
    if (declarator.is_pointer || is_address_type(declarator.type)) {
        argument->kind = C_POINTER;
    } else if (is_stream_type(declarator.type)) {
        argument->kind = C_STREAM;
    } else if (find_scalar_type(declarator.type, &argument->dtype)) {
        argument->kind = dtype_is_real(argument->dtype) ? C_REAL : C_INTEGER;
    } else {
        return fail_syntax(&start, "'%s' is not a pointer, a stream or a known scalar type",
                           declarator.type);
    }
    if (lexer_accept(lexer, "=")) { /* a C++ default, which we never rely on */
        lexer_take(lexer);
    }
    return TC_OK;
}

static tc_status parse_arguments(struct lexer *lexer, struct prototype *prototype)
{
    if (token_is(lexer->token, "void") && token_is(lexer_peek(lexer), ")")) {
        lexer_take(lexer);
    }
    if (lexer_accept(lexer, ")")) {
        return TC_OK;
    }
    do {
        if (prototype->count == MAX_C_ARGUMENTS) {
            return fail_syntax(lexer, "there are more than %d arguments", MAX_C_ARGUMENTS);
        }
        tc_status status = parse_argument(lexer, &prototype->arguments[prototype->count++]);
        if (status != TC_OK) {
            return status;
        }
    } while (lexer_accept(lexer, ","));
    return lexer_expect(lexer, ")");
}

static bool accept_no_arguments(struct lexer *lexer)
{
    if (!lexer_accept(lexer, "(")) {
        return false;
    }
    lexer_accept(lexer, "void");
    return lexer_accept(lexer, ")");
}

/* Takes a declaration of init() or get_last_error(), unless it is the last of the text. */
static bool accept_helper(struct lexer *lexer, struct prototype *prototype, bool *is_callable)
{
    struct lexer rest = *lexer;
    struct declarator helper;
    if (parse_declarator(&rest, &helper) != TC_OK) {
        return false;
    }
    bool is_init = token_is(helper.name, "init");
    if (!is_init && !token_is(helper.name, "get_last_error")) {
        return false;
    }
    bool takes_nothing = accept_no_arguments(&rest);
    skip_past(&rest, ";");
    if (rest.token.kind == TOKEN_END) {
        return false;
    }
    if (is_init) {
        prototype->uses_init = true;
        prototype->init_returns_void = same_text(helper.type, "void");
        *is_callable &= takes_nothing && !helper.is_pointer &&
                        (prototype->init_returns_void || is_status_type(helper.type));
    } else {
        prototype->uses_last_error = true;
        *is_callable &= takes_nothing && helper.is_pointer && same_text(helper.type, "char");
    }
    *lexer = rest;
    return true;
}

bool is_prototype(const char *text)
{
    struct lexer lexer = lexer_start("prototype", text);
    struct declarator function;
    return parse_declarator(&lexer, &function) == TC_OK && token_is(lexer.token, "(");
}

tc_status prototype_parse(const char *text, struct prototype *prototype)
{
    struct lexer lexer = lexer_start("prototype", text);
    bool are_helpers_callable = true;
    prototype->init_returns_void = prototype->uses_init = prototype->uses_last_error = false;
    while (accept_helper(&lexer, prototype, &are_helpers_callable)) {
    }
    struct lexer start = lexer;
    struct declarator function;
    prototype->count = 0;
    TRY(parse_declarator(&lexer, &function));
    prototype->name = function.name;
    prototype->returns_void = same_text(function.type, "void");
    if (!prototype_is_named(prototype)) {
        prototype->uses_init = prototype->uses_last_error = true;
        prototype->init_returns_void |= prototype->returns_void;
    } else if (!are_helpers_callable) {
        return fail(TC_ERROR_ARGUMENT,
                    "prototype: only 'int init(void)', 'void init(void)' and 'const char "
                    "*get_last_error(void)' can be called for it; leave any other out");
    }
    if (function.is_pointer || !(is_status_type(function.type) || prototype->returns_void)) {
        return fail_syntax(&start, "expected a function that returns int, CUresult, cudaError_t or "
                                   "void, as in 'int call('");
    }
    TRY(lexer_expect(&lexer, "("));
    return parse_arguments(&lexer, prototype);
}

const char *prototype_find(const char *source)
{
    const char *found = NULL;
    for (const char *at = strstr(source, " call("); at; at = strstr(at + 1, " call(")) {
        found = at;
    }
    while (found && found > source && !strchr("\r\n", found[-1])) {
        found--;
    }
    return found;
}

static void add_argument(struct prototype *prototype, enum c_kind kind, tc_dtype dtype,
                         const char *name)
{
    prototype->arguments[prototype->count++] =
        (struct c_argument){.kind = kind, .dtype = dtype, .name = token_of(name)};
}

static enum c_kind kind_of(const struct param *param)
{
    if (param_is_memory(param)) {
        return C_POINTER;
    }
    return param->info.kind == TC_PARAM_INT ? C_INTEGER : C_REAL;
}

void prototype_default(const struct signature *signature, struct prototype *prototype)
{
    prototype->name = token_of("call");
    prototype->returns_void = false;
    prototype->init_returns_void = false;
    prototype->uses_init = prototype->uses_last_error = true;
    prototype->count = 0;
    for (size_t i = 0; i < signature->param_count; i++) {
        const struct param *param = &signature->params[i];
        add_argument(prototype, kind_of(param), param->info.dtype, param->info.name);
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const struct symbol *symbol = signature->symbols[i];
        if (!symbol->info.is_param && (symbol->is_dimension || symbol->is_stride)) {
            add_argument(prototype, C_INTEGER, symbol->info.dtype, symbol->info.name);
        }
    }
    add_argument(prototype, C_STREAM, (tc_dtype){0}, "stream");
}

static bool can_hold(tc_dtype c_type, const struct symbol *symbol)
{
    struct range range = dtype_range(c_type);
    if (dtype_equal(c_type, TC_U64) && !dtype_equal(symbol->info.dtype, TC_U64)) {
        range.min = 0;
    }
    return range.min <= symbol->range.min && symbol->range.max <= range.max;
}

static tc_status bind_argument(struct c_argument *argument, const struct signature *signature)
{
    const struct param *param = signature_find_param(signature, argument->name);
    const struct symbol *symbol = signature_find_symbol(signature, argument->name);
    if (!param && argument->kind == C_POINTER && token_is(argument->name, "stream")) {
        argument->kind = C_STREAM;
    }
    bool suits = true;
    if (argument->kind == C_STREAM) {
        argument->slot = SLOT_STREAM;
    } else if (symbol) {
        argument->slot = symbol->slot;
        suits = argument->kind == C_INTEGER && can_hold(argument->dtype, symbol);
    } else if (param) {
        argument->slot = param->slot;
        suits = argument->kind == kind_of(param) &&
                (argument->kind == C_POINTER || dtype_equal(argument->dtype, param->info.dtype));
    } else {
        return fail(TC_ERROR_ARGUMENT,
                    "prototype: %.*s is no parameter or symbol of the signature; they bind by name",
                    argument->name.length, argument->name.text);
    }
    if (!suits) {
        return fail(TC_ERROR_ARGUMENT,
                    "prototype: the C type of %.*s cannot hold what the signature declares; make "
                    "them agree",
                    argument->name.length, argument->name.text);
    }
    return TC_OK;
}

tc_status prototype_bind(struct prototype *prototype, const struct signature *signature)
{
    for (size_t i = 0; i < prototype->count; i++) {
        TRY(bind_argument(&prototype->arguments[i], signature));
    }
    return TC_OK;
}

bool prototype_is_named(const struct prototype *prototype)
{
    return !token_is(prototype->name, "call");
}

bool prototype_has_stream(const struct prototype *prototype)
{
    for (size_t i = 0; i < prototype->count; i++) {
        if (prototype->arguments[i].kind == C_STREAM) {
            return true;
        }
    }
    return false;
}

/* Those of call() go without saying, unless init() alone returns nothing. */
static void print_helpers(const struct prototype *prototype, struct text *text)
{
    bool is_named = prototype_is_named(prototype);
    if (is_named ? prototype->uses_init
                 : prototype->init_returns_void && !prototype->returns_void) {
        text_add(text, "%s init(void); ", prototype->init_returns_void ? "void" : "int");
    }
    if (is_named && prototype->uses_last_error) {
        text_add(text, "const char *get_last_error(void); ");
    }
}

const char *prototype_print(const struct prototype *prototype, struct arena *arena)
{
    struct text text = {0};
    print_helpers(prototype, &text);
    text_add(&text, "%s %.*s(", prototype->returns_void ? "void" : "int", prototype->name.length,
             prototype->name.text);
    for (size_t i = 0; i < prototype->count; i++) {
        const struct c_argument *argument = &prototype->arguments[i];
        struct token name = argument->name;
        text_add(&text, "%s", i > 0 ? ", " : "");
        if (argument->kind == C_STREAM) {
            text_add(&text, "cudaStream_t stream");
        } else if (argument->kind == C_POINTER) {
            text_add(&text, "void *%.*s", name.length, name.text);
        } else {
            text_add(&text, "%s %.*s", spell_scalar_type(argument->dtype), name.length, name.text);
        }
    }
    text_add(&text, "%s)", prototype->count == 0 ? "void" : "");
    return text_finish(&text, arena);
}
