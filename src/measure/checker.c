#include "checker.h"

#include <stdlib.h>

#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/template.h"
#include "../data/tensor_view.h"
#include "../process/log.h"
#include "../process/process.h"

static tc_status save_tensor(const struct test_buffers *buffers, const struct operand *operand,
                             const char *memory, const char *directory)
{
    void *copy = NULL;
    struct array array;
    struct npy_file file = {0};
    tc_status status = test_buffers_fetch(buffers, memory, operand->shape.bytes, &copy);
    if (status == TC_OK) {
        status = tensor_as_array(&operand->shape, copy, &array);
    }
    if (status == TC_OK) {
        status = npy_encode(&array, &file);
    }
    if (status == TC_OK) {
        status = file_write(format("%s/%s.npy", directory, operand->param->name), file.bytes.data,
                            file.bytes.size);
    }
    npy_free(&file);
    free(copy);
    return status;
}

static tc_status save_call(const struct test_buffers *buffers, const char *directory)
{
    const struct plan *plan = buffers->plan;
    json_t *numbers = new_object();
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < plan->operand_count; i++) {
        const struct operand *operand = &plan->operands[i];
        const struct guarded_buffer *buffer = &buffers->items[i];
        if (plan->args[i].kind == TC_ARG_FLOAT) {
            set_real(numbers, operand->param->name, plan->args[i].value.real);
        }
        if (operand_has_memory(operand) && operand->param->role != TC_ROLE_OUT) {
            status = save_tensor(buffers, operand, buffer->initial, format("%s/before", directory));
        }
        if (status == TC_OK && operand_is_result(operand)) {
            status = save_tensor(buffers, operand, buffer->live, format("%s/after", directory));
        }
    }
    for (size_t i = 0; tc_entry_symbol(plan->entry, i); i++) {
        set_integer(numbers, tc_entry_symbol(plan->entry, i)->name, plan->symbol_values[i]);
    }
    return status == TC_OK ? file_write_json(format("%s/numbers.json", directory), numbers)
                           : status;
}

tc_status checker_run(const struct checker *checker, const struct test_buffers *buffers,
                      const char *directory, double timeout, const char **fault)
{
    json_t *values = new_object();
    set_text(values, "directory", directory);
    struct program program = {
        .directory = checker->working_directory,
        .log = format("%s/checker.log", directory),
    };
    struct process process;
    tc_status status = save_call(buffers, directory);
    if (status == TC_OK) {
        status = template_fill_all(checker->argv, values, &program.argv);
    }
    if (status == TC_OK) {
        status = process_run(&program, timeout, &process);
    }
    if (status != TC_OK) {
        return fail_within(status, "the checker");
    }
    if (process.timed_out || !WIFEXITED(process.status)) {
        return fail(TC_ERROR_ARGUMENT, "the checker %s%s", process_ending(&process),
                    process.timed_out ? "; raise \"timeout\"" : "");
    }
    *fault = NULL;
    if (!process_succeeded(&process)) {
        *fault = format("the checker %s: %s", process_ending(&process), log_gist(program.log));
    }
    return TC_OK;
}
