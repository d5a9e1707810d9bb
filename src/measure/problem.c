#include "problem.h"

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../data/tensor_view.h"

bool operand_is_result(const struct operand *operand)
{
    return operand_has_memory(operand) && operand->param->role != TC_ROLE_IN;
}

bool problem_suits(const struct problem *problem, const tc_entry *entry)
{
    size_t bytes;
    if (problem->shape->call && !recorded_call_runs(problem->shape->call, entry)) {
        return false;
    }
    if (!problem->is_planned) {
        error_set("%s", problem->misfit);
        return false;
    }
    return tc_workspace_size(entry, problem->plan.args, problem->plan.arg_count, &bytes) == TC_OK;
}

static void add_to_point(struct problem *problem, int64_t value)
{
    problem->point = grow(problem->point, problem->point_size, sizeof value);
    problem->point[problem->point_size++] = value;
}

static void describe(struct problem *problem)
{
    const struct plan *plan = &problem->plan;
    for (size_t i = 0; i < plan->operand_count; i++) {
        const struct operand *operand = &plan->operands[i];
        if (operand->param->kind == TC_PARAM_INT) {
            add_to_point(problem, plan->args[i].value.integer);
        }
        for (int axis = 0; axis < operand->param->ndim; axis++) {
            add_to_point(problem, operand->shape.shape[axis]);
        }
    }
    for (size_t i = 0; tc_entry_symbol(plan->entry, i); i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(plan->entry, i);
        if (symbol->is_param || is_in_a_shape(plan->entry, symbol->name)) {
            set_integer(problem->symbols, symbol->name, plan->symbol_values[i]);
        }
    }
}

/* The whole numbers that the user gave, in their order, and then the other symbols. */
static const char *label_of(const struct problem *problem)
{
    struct text label = {0};
    const struct assignments *inputs = &problem->shape->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct assignment *input = &inputs->items[i];
        const tc_param_info *param =
            problem->is_planned ? find_param(problem->plan.entry, input->name, NULL) : NULL;
        if (!param || param->kind == TC_PARAM_INT) {
            text_separate(&label, " ");
            text_add(&label, "%s=%s", input->name, input->value);
        }
    }
    const char *name;
    json_t *value;
    json_object_foreach (problem->symbols, name, value) {
        if (!assignments_find(inputs, name)) {
            text_separate(&label, " ");
            text_add(&label, "%s=%lld", name, json_integer_value(value));
        }
    }
    if (problem->shape->remark) {
        text_separate(&label, " ");
        text_add(&label, "%s", problem->shape->remark);
    }
    const char *text = finish(&label);
    return text[0] != '\0' ? text : "the only shape";
}

static tc_status check_expected(const struct plan *plan, struct assignment *expected)
{
    size_t index;
    if (!find_param(plan->entry, expected->name, &index) ||
        !operand_is_result(&plan->operands[index])) {
        return fail(TC_ERROR_ARGUMENT, "%s is expected, but is no output of (%s)", expected->name,
                    tc_entry_describe(plan->entry)->signature);
    }
    const tc_shape *wanted = &plan->operands[index].shape;
    const struct array *array;
    tc_shape found;
    TRY(assignment_array(expected, &array));
    TRY(tensor_from_array(array, wanted->dtype, &found));
    if (!same_text(tensor_text(&found), tensor_text(wanted))) {
        return fail(TC_ERROR_ARGUMENT, "%s holds %s, but %s is %s", expected->value,
                    tensor_text(&found), expected->name, tensor_text(wanted));
    }
    return TC_OK;
}

static tc_status check_all_expected(const struct problem *problem)
{
    const struct plan *plan = &problem->plan;
    const struct assignments *expected = &problem->shape->expected;
    for (size_t i = 0; i < expected->count; i++) {
        TRY(check_expected(plan, &expected->items[i]));
    }
    for (size_t i = 0; expected->count > 0 && i < plan->operand_count; i++) {
        const tc_param_info *param = plan->operands[i].param;
        if (operand_is_result(&plan->operands[i]) && param->role != TC_ROLE_UNKNOWN &&
            !assignments_find(expected, param->name)) {
            return fail(TC_ERROR_ARGUMENT, "the output %s has no expected file", param->name);
        }
    }
    return TC_OK;
}

tc_status problem_plan(struct shape *shape, const struct entries *entries, tc_device device,
                       struct problem *problem)
{
    static const struct assignments nothing;
    const struct plan_request request = {&shape->inputs, &nothing, device};
    *problem = (struct problem){shape, .misfit = "nothing was built", .symbols = new_object()};
    tc_status status = TC_ERROR_NO_MATCH;
    for (size_t i = 0; status == TC_ERROR_NO_MATCH && i < entries->count; i++) {
        if (!shape->call || recorded_call_fits(shape->call, entries->items[i], NULL)) {
            status = plan_make(entries->items[i], &request, &problem->plan);
        }
        if (status == TC_ERROR_NO_MATCH && i == 0) {
            problem->misfit = format("%s", tc_last_error());
        }
    }
    problem->is_planned = status == TC_OK;
    if (status == TC_OK) {
        describe(problem);
        status = check_all_expected(problem);
    }
    problem->label = label_of(problem);
    if (status != TC_OK && status != TC_ERROR_NO_MATCH) {
        return fail_within(status, "%s", shape->origin);
    }
    return TC_OK;
}

static json_t *assignment_facts(const struct assignments *assignments)
{
    json_t *facts = json_object();
    for (size_t i = 0; i < assignments->count; i++) {
        const struct assignment *item = &assignments->items[i];
        const struct bytes *file = item->file ? &item->file->bytes : NULL;
        set_text(facts, item->name, file ? hash_text(file->data, file->size) : item->value);
    }
    return facts;
}

json_t *problem_facts(const struct problem *problem)
{
    json_t *facts = new_object();
    json_object_set_new(facts, "inputs", assignment_facts(&problem->shape->inputs));
    json_object_set_new(facts, "expected", assignment_facts(&problem->shape->expected));
    if (problem->shape->call) {
        json_object_set(facts, "call", problem->shape->call->written);
    }
    return facts;
}
