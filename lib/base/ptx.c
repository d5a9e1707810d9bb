#include "base/ptx.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"

enum { MAX_ARCH_DIGITS = 4, MAX_PARAM_BYTES = 32764 };

/* A name, a number, a directive with its dot, a string or a mark. Its length is 0 at the end. */
struct piece {
    const char *text;
    size_t length;
};

static const char *skip_blanks(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n");
        if (starts_with(text, "//")) {
            text += strcspn(text, "\n");
        } else if (starts_with(text, "/*")) {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : text + strlen(text);
        } else {
            return text;
        }
    }
}

static bool is_name_character(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || character == '_' || character == '$';
}

static struct piece piece_at(const char *text)
{
    text = skip_blanks(text);
    size_t length = text[0] != '\0';
    if (text[0] == '"') {
        length += strcspn(text + 1, "\"\n");
        length += text[length] == '"';
    } else if (text[0] == '.' || is_name_character(text[0])) {
        while (is_name_character(text[length])) {
            length++;
        }
    }
    return (struct piece){text, length};
}

static struct piece next(struct piece piece)
{
    return piece_at(piece.text + piece.length);
}

static bool is(struct piece piece, const char *text)
{
    return piece.length == strlen(text) && memcmp(piece.text, text, piece.length) == 0;
}

/* What follows the first such directive, or the end. */
static struct piece after(const char *text, const char *directive)
{
    struct piece piece = piece_at(text);
    while (piece.length > 0 && !is(piece, directive)) {
        piece = next(piece);
    }
    return next(piece);
}

bool is_ptx(const char *text)
{
    return is(piece_at(text), ".version");
}

static bool has_paired_brackets(const char *text)
{
    int64_t depth = 0;
    for (struct piece piece = piece_at(text); piece.length > 0; piece = next(piece)) {
        depth += is(piece, "{") + is(piece, "(") - is(piece, "}") - is(piece, ")");
    }
    return depth == 0;
}

tc_status ptx_read_target(const char *text, struct gpu_image *image)
{
    struct piece target = after(text, ".target");
    bool is_gpu = starts_with(target.text, "sm_") || starts_with(target.text, "compute_");
    const char *digits = is_gpu ? strchr(target.text, '_') + 1 : "";
    size_t digit_count = strspn(digits, DIGITS);
    if (digit_count == 0 || digit_count > MAX_ARCH_DIGITS || !has_paired_brackets(text)) {
        return fail(TC_ERROR_CORRUPT, "its PTX is cut short or has no .target; compile it again");
    }
    if (!is(after(text, ".address_size"), "64")) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "its PTX has addresses of 32 bits; write it for .address_size 64");
    }
    *image = (struct gpu_image){.arch = (int)strtol(digits, NULL, 10), .is_ptx = true};
    if (digits[digit_count] == 'a' || digits[digit_count] == 'f') {
        image->suffix = digits[digit_count];
    }
    return TC_OK;
}

const char *ptx_next_kernel(const char *text, size_t *length)
{
    struct piece name = after(text, ".entry");
    *length = name.length;
    return name.length > 0 ? name.text : NULL;
}

/* The bytes of a type such as .u64 or .bf16, and 0 for any other piece. */
static uint64_t size_of_type(struct piece piece)
{
    size_t letters = piece.text[0] == '.' ? strspn(piece.text + 1, "bfsu") : 0;
    const char *bits = piece.text + (letters > 0 ? 1 + letters : 0);
    bool is_type = letters > 0 && 1 + letters + strspn(bits, DIGITS) == piece.length;
    return is_type ? strtoull(bits, NULL, 10) / 8 : 0;
}

/* Reads ".param .align 8 .b8 name[24]", up to the comma or the parenthesis after it. */
static tc_status read_param(struct piece *piece, struct cubin_kernel *kernel)
{
    uint64_t size = 0;
    bool overflows = false;
    for (; piece->length > 0 && !is(*piece, ",") && !is(*piece, ")"); *piece = next(*piece)) {
        if (is(*piece, "[")) {
            overflows |= __builtin_mul_overflow(size, strtoull(next(*piece).text, NULL, 0), &size);
        } else if (size == 0) {
            size = size_of_type(*piece);
        }
    }
    if (size == 0 || size > MAX_PARAM_BYTES || overflows) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "in its PTX, parameter %zu of the kernel is not plain data of 1 to %d bytes",
                    kernel->param_count + 1, MAX_PARAM_BYTES);
    }
    if (kernel->param_count == CUBIN_MAX_PARAMS) {
        return fail(TC_ERROR_UNSUPPORTED, "a kernel has over %d parameters", CUBIN_MAX_PARAMS);
    }
    kernel->param_sizes[kernel->param_count++] = size;
    return TC_OK;
}

static void read_axes(struct piece directive, uint32_t axes[3])
{
    struct piece piece = directive;
    axes[1] = axes[2] = 1;
    for (size_t axis = 0; axis < 3 && (axis == 0 || is(piece, ",")); axis++) {
        piece = next(piece);
        axes[axis] = (uint32_t)strtoul(piece.text, NULL, 0);
        piece = next(piece);
    }
}

/* `piece` follows the kernel's name. */
static tc_status read_heading(struct piece piece, struct cubin_kernel *kernel)
{
    *kernel = (struct cubin_kernel){0};
    bool has_params = is(piece, "(") && !is(next(piece), ")");
    while (has_params && piece.length > 0 && !is(piece, ")")) {
        piece = next(piece);
        TRY(read_param(&piece, kernel));
    }
    for (; piece.length > 0 && !is(piece, "{") && !is(piece, ";"); piece = next(piece)) {
        if (is(piece, ".maxntid")) {
            read_axes(piece, kernel->max_block);
        } else if (is(piece, ".reqntid")) {
            read_axes(piece, kernel->required_block);
        } else if (is(piece, ".reqnctapercluster")) {
            read_axes(piece, kernel->cluster);
        }
    }
    return TC_OK;
}

tc_status ptx_read_kernel(const char *text, const char *name, struct cubin_kernel *kernel)
{
    struct piece found = after(text, ".entry");
    while (found.length > 0 && !is(found, name)) {
        found = after(found.text, ".entry");
    }
    return found.length > 0 ? read_heading(next(found), kernel) : TC_ERROR_NO_MATCH;
}
