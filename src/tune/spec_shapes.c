/* A spec's "shapes" and "inputs". */
#include "../cli/files.h"
#include "../shapes/shape_json.h"
#include "spec.h"

tc_status spec_read_shapes(struct node root, struct spec *spec)
{
    struct node node = node_member(root, "shapes");
    tc_status status = assignments_from_json(node_member(root, "inputs"), &spec->inputs);
    if (status != TC_OK || !node.value) {
        return status;
    }
    if (json_is_string(node.value)) {
        spec->shape_list = path_from(spec->document.directory, json_string_value(node.value));
        return TC_OK;
    }
    return shapes_from_json(node, &spec->shapes);
}
