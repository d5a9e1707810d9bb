/* Checks that the files and programs that a spec names are there. */
#ifndef TOOL_TUNE_SPEC_FILES_H
#define TOOL_TUNE_SPEC_FILES_H

#include "spec.h"

tc_status spec_files_check_for_building(const struct spec *spec);
tc_status spec_files_check_for_measuring(const struct spec *spec);

#endif
