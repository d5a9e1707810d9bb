#include "lib/harness/launches.h"

#include <inttypes.h>
#include <string.h>

#include "support/test.h"

enum { MAX_NAMED = 64, REACH = 1024 };

static struct {
    const char *types;
    const char *text;
    struct fake_launch last;
    const char *addresses[MAX_NAMED];
    const char *names[MAX_NAMED];
    size_t named_count;
} record;

void name_address(const void *address, const char *name)
{
    assert_true(record.named_count < MAX_NAMED);
    record.addresses[record.named_count] = address;
    record.names[record.named_count++] = name;
}

void name_arguments(struct call call)
{
    for (size_t i = 0; i < call.count; i++) {
        int64_t kind = call.args[i].kind;
        if (kind != TC_ARG_INT && kind != TC_ARG_FLOAT && memory_of(call, i)) {
            name_address(memory_of(call, i), format("%c", (int)('a' + i)));
        }
    }
}

static const char *show_pointer(const void *pointer)
{
    const char *shown = pointer ? format("%p", pointer) : "null";
    uintptr_t nearest = REACH;
    for (size_t i = 0; i < record.named_count; i++) {
        uintptr_t offset = (uintptr_t)pointer - (uintptr_t)record.addresses[i];
        if (offset < nearest) {
            nearest = offset;
            shown = offset ? format("%s+%zu", record.names[i], (size_t)offset) : record.names[i];
        }
    }
    return shown;
}

/* Each axis, innermost first, is extent:stride:box. */
static const char *show_map(const struct fake_tensor_map *map)
{
    const char *text = format("map(%s type %d swizzle %d", show_pointer(map->address),
                              map->element_type, map->swizzle);
    for (size_t axis = 0; axis < map->rank; axis++) {
        text = format("%s %u:%" PRIu64 ":%u", text, map->shape[axis],
                      axis > 0 ? map->strides[axis - 1] : 0, map->box[axis]);
    }
    if (map->pixels != 0) {
        text = format("%s im2col %u channels %u pixels corners", text, map->channels, map->pixels);
        for (int axis = 0; axis < map->rank - 2; axis++) {
            text = format("%s %d:%d", text, map->lower_corner[axis], map->upper_corner[axis]);
        }
    }
    return format("%s)", text);
}

static const char *show_argument(char type, const void *bytes)
{
    switch (type) {
    case 'p':
        return show_pointer(*(void *const *)bytes);
    case 'i':
        return format("%" PRId32, *(const int32_t *)bytes);
    case 'l':
        return format("%" PRId64, *(const int64_t *)bytes);
    case 'b':
        return format("%d", *(const uint8_t *)bytes);
    case 'h':
        return format("0x%04x", *(const uint16_t *)bytes);
    case 'f':
        return format("%g", (double)*(const float *)bytes);
    case 'd':
        return format("%g", *(const double *)bytes);
    default:
        assert_int_equal(type, 'm');
        return show_map(bytes);
    }
}

static const char *show_axes(const unsigned axes[3])
{
    return format("[%u, %u, %u]", axes[0], axes[1], axes[2]);
}

static void watch(const struct fake_launch *launch, void *context)
{
    (void)context;
    const char *line = format("%s %s %s %u (", launch->name, show_axes(launch->grid),
                              show_axes(launch->block), launch->shared_bytes);
    size_t count = strcspn(record.types, " ");
    for (size_t i = 0; i < count; i++) {
        line = format("%s%s%s", line, i > 0 ? ", " : "",
                      show_argument(record.types[i], launch->params[i]));
    }
    record.types += count + (record.types[count] == ' ');
    record.text =
        format("%s%s%s)%s%s%s", record.text, record.text[0] ? "\n" : "", line,
               launch->cluster[0] ? format(" cluster %s", show_axes(launch->cluster)) : "",
               launch->is_cooperative ? " cooperative" : "",
               launch->is_programmatic ? " programmatic" : "");
    record.last = *launch;
    record.last.params = NULL;
}

void record_launches(const char *types)
{
    record.types = types;
    record.text = "";
    record.named_count = 0;
    fake_watch_launches(watch, NULL);
}

tc_status launch_recorded(tc_kernel *kernel, const char *types, const char *arguments)
{
    struct call call = call_of(arguments);
    record_launches(types);
    name_arguments(call);
    return tc_launch(kernel, call.args, call.count, NULL);
}

const char *recorded_launches(void)
{
    fake_watch_launches(NULL, NULL);
    return record.text;
}

struct fake_launch last_launch(void)
{
    return record.last;
}
