#include "sources/triton/refinement.h"

#include <inttypes.h>

#include "abi/description/description.h"
#include "sources/triton/ir_body.h"

struct examination {
    const struct import *import;
    const struct signature *signature;
    struct arena arena;
    struct ir_function function;
    struct ir_body body;
    const struct launch_step *step;
};

/* NULL unless it is one of the kernel's arguments. */
static const struct ir_use *use_of(const struct examination *examination, const char *name)
{
    for (size_t i = 0; i < examination->function.count; i++) {
        if (same_text(examination->function.arguments[i].name, name)) {
            return &examination->body.uses[i];
        }
    }
    return NULL;
}

static tc_status check_role(const struct examination *examination, const struct param *param)
{
    const char *name = param->info.name;
    const struct ir_use *use = use_of(examination, name);
    if (!use || !param_is_memory(param) || param->is_workspace) {
        return TC_OK;
    }
    if (param->info.role == TC_ROLE_IN && use->is_written) {
        return fail(TC_ERROR_ARGUMENT, "the kernel writes %s, so mark that out or inout", name);
    }
    if (param_is_written(param) && use->is_read && !use->may_be_written) {
        return fail(TC_ERROR_ARGUMENT, "the kernel only reads %s, so mark that in", name);
    }
    return TC_OK;
}

static bool is_same_symbol(struct symbol *symbol, void *other)
{
    return !other || symbol == other;
}

/* Whether the symbol is part of an operand of that operation. NULL stands for any symbol. */
static bool is_under(const struct expr *expr, enum operation operation, struct symbol *symbol)
{
    if (expr->operation == operation) {
        return expr_any_symbol(expr, is_same_symbol, symbol);
    }
    return expr->left &&
           (is_under(expr->left, operation, symbol) || is_under(expr->right, operation, symbol));
}

static bool grid_divides(const struct examination *examination, struct symbol *symbol)
{
    bool divides = false;
    for (int axis = 0; axis < GRID_AXES; axis++) {
        divides |= is_under(examination->step->extents[EXTENT_GRID + axis], EXPR_CEILDIV, symbol) ||
                   is_under(examination->step->extents[EXTENT_GRID + axis], EXPR_DIVIDE, symbol);
    }
    return divides;
}

/* Whether an equation gives its value or, with `by_remainder`, its remainder. */
static bool is_settled(const struct signature *signature, struct symbol *symbol, bool by_remainder)
{
    for (size_t i = 0; i < signature->constraint_count; i++) {
        const struct expr *test = signature->constraints[i].test;
        if (is_under(test, EXPR_EQUAL, symbol) &&
            (by_remainder || !is_under(test, EXPR_MODULO, symbol))) {
            return true;
        }
    }
    return false;
}

/* The dimensions of a tensor descriptor are no parameters, but the kernel gets them all the same.
 */
static bool is_passed(const struct launch_step *step, struct symbol *symbol)
{
    bool is_passed = symbol->info.is_param;
    for (size_t i = 0; i < step->argument_count; i++) {
        const struct kernel_argument *argument = &step->arguments[i];
        is_passed |= argument->kind == ARGUMENT_WORD && argument->slot == symbol->slot;
        is_passed |= argument->value && expr_any_symbol(argument->value, is_same_symbol, symbol);
    }
    return is_passed;
}

static tc_status check_size(const struct examination *examination, struct symbol *symbol)
{
    const char *name = symbol->info.name;
    const struct ir_use *use = symbol->info.is_param ? use_of(examination, name) : NULL;
    if (use && !use->is_used && symbol->in_shape &&
        !is_settled(examination->signature, symbol, false)) {
        return fail(TC_ERROR_ARGUMENT,
                    "the kernel ignores its argument %s, and may have one size built in; state "
                    "that size, as in 'where %s == 4096', or if any size will do, give the "
                    "dimension another name",
                    name, name);
    }
    if (!is_passed(examination->step, symbol) && grid_divides(examination, symbol) &&
        !is_settled(examination->signature, symbol, true)) {
        return fail(TC_ERROR_ARGUMENT,
                    "the grid rounds %s to whole blocks, but the kernel is not told %s, and may "
                    "have it built in; tie it to an argument, or state its value or a multiple, as "
                    "in 'where %s %% 1024 == 0'",
                    name, name, name);
    }
    return TC_OK;
}

static const char *describe_blocks(struct examination *examination)
{
    const struct ir_body *body = &examination->body;
    const int64_t *sizes = body->block_sizes;
    struct text text = {0};
    if (sizes[0] != 0 || sizes[1] != 0 || sizes[2] != 0) {
        for (int axis = 0; axis < body->grid_axis_count; axis++) {
            text_separate(&text, " by ");
            text_add(&text, "%" PRId64, sizes[axis] != 0 ? sizes[axis] : 1);
        }
    } else {
        for (uint32_t rest = body->range_sizes; rest != 0; rest &= rest - 1) {
            text_separate(&text, " and ");
            text_add(&text, "%" PRIu32, rest & -rest);
        }
    }
    text_add(&text, "%s", text.length == 0 ? "1" : "");
    return text_finish(&text, &examination->arena);
}

/* A kernel that knows the grid's size can loop over the blocks, and then any grid serves. */
static tc_status check_blocks(struct examination *examination)
{
    const struct import *import = examination->import;
    if (examination->body.knows_grid_size || !grid_divides(examination, NULL)) {
        return TC_OK;
    }
    const char *blocks = describe_blocks(examination);
    const char *earlier = json_get_string(import->earlier, import->grid);
    if (blocks && earlier && !same_text(earlier, blocks)) {
        return fail(TC_ERROR_ARGUMENT,
                    "its blocks are of %s, and those of another entry with this grid are of %s; "
                    "import each with a grid of its own",
                    blocks, earlier);
    }
    return blocks && json_object_set_new_nocheck(import->earlier, import->grid,
                                                 json_string(blocks)) == 0
               ? TC_OK
               : fail_no_memory();
}

static tc_status examine(struct examination *examination)
{
    const struct import *import = examination->import;
    const struct signature *signature = examination->signature;
    struct launch_description description;
    TRY(ir_read_function(import->source, &examination->arena, &examination->function));
    TRY(ir_read_body(import->source, &examination->function, &examination->body));
    if (!examination->body.is_whole) {
        return TC_OK;
    }
    TRY(description_parse(import->entry->info.launch, DESCRIBES_CUBIN, signature,
                          &examination->arena, &description));
    examination->step = &description.steps[0];
    for (size_t i = 0; i < signature->param_count; i++) {
        TRY(check_role(examination, &signature->params[i]));
    }
    if (import->grid && import->grid_axis_count < examination->body.grid_axis_count) {
        return fail(TC_ERROR_ARGUMENT, "the kernel uses %d axes of the grid, so give that many",
                    examination->body.grid_axis_count);
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        TRY(check_size(examination, signature->symbols[i]));
    }
    return import->grid ? check_blocks(examination) : TC_OK;
}

tc_status triton_check_import(const struct import *import)
{
    struct examination examination = {import, .signature = import->entry->signature};
    tc_status status = examine(&examination);
    arena_free(&examination.arena);
    if (status == TC_ERROR_ARGUMENT) {
        error_append(". tilecache.export takes all this from a run of the Python function");
    }
    return status;
}
