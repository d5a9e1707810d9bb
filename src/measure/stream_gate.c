#include "stream_gate.h"

#include "device/module.h"

static const char kernel_text[] = ".version 6.3\n"
                                  ".target sm_50\n"
                                  ".address_size 64\n"
                                  ".visible .entry wait_at_gate(.param .u64 is_closed)\n"
                                  "{\n"
                                  "    .reg .pred waits;\n"
                                  "    .reg .u32 flag;\n"
                                  "    .reg .u64 address, now, deadline;\n"
                                  "    ld.param.u64 address, [is_closed];\n"
                                  "    mov.u64 now, %globaltimer;\n"
                                  "    add.u64 deadline, now, 2000000;\n"
                                  "again:\n"
                                  "    ld.volatile.global.u32 flag, [address];\n"
                                  "    mov.u64 now, %globaltimer;\n"
                                  "    setp.ne.u32 waits, flag, 0;\n"
                                  "    setp.lt.and.u64 waits, now, deadline, waits;\n"
                                  "    @waits bra again;\n"
                                  "    ret;\n"
                                  "}\n";

tc_status gate_set_up(const struct processor *processor, struct stream_gate *gate)
{
    *gate = (struct stream_gate){0};
    cu_module module = NULL;
    if (module_load(kernel_text, &module) != TC_OK) {
        return TC_OK;
    }
    void *memory = NULL;
    tc_status status = module_function(processor->gpu, module, "wait_at_gate",
                                       (struct function_needs){0}, &gate->wait);
    if (status == TC_OK) {
        cu_result result = driver.cuMemAllocHost(&memory, sizeof *gate->is_closed);
        status = driver_check(result, "cuMemAllocHost");
    }
    gate->is_closed = memory;
    return status;
}

tc_status gate_close(const struct stream_gate *gate)
{
    atomic_uint *is_closed = gate->is_closed;
    if (!is_closed) {
        return TC_OK;
    }
    atomic_store(is_closed, 1);
    void *params[] = {&is_closed};
    const struct gpu_launch launch = {
        .name = "wait_at_gate",
        .function = gate->wait,
        .extents = {1, 1, 1, 1, 1, 1},
        .params = params,
    };
    return gpu_launch(&launch, NULL);
}

void gate_open(const struct stream_gate *gate)
{
    if (gate->is_closed) {
        atomic_store(gate->is_closed, 0);
    }
}
