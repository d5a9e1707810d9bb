/* Shapes as JSON, in a spec or in a file of their own. */
#ifndef TOOL_SHAPES_SHAPE_JSON_H
#define TOOL_SHAPES_SHAPE_JSON_H

#include "../cli/document.h"
#include "shapes.h"

/* An object, or a list of them. */
tc_status shapes_from_json(struct node node, struct shapes *shapes);

/* An object, which may be absent. */
tc_status assignments_from_json(struct node node, struct assignments *assignments);

#endif
