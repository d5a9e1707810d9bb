/* Turns an object file of CuTe DSL into a library that can be added. */
#ifndef TOOL_PROCESS_LINK_OBJECT_H
#define TOOL_PROCESS_LINK_OBJECT_H

#include "base/error.h"

/* `library` is a temporary file, or `path` itself if that is no such object. */
tc_status link_if_object(const char *path, const char **library);

#endif
