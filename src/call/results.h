/* Tells the user what a call was given, and what it left in each tensor. */
#ifndef TOOL_CALL_RESULTS_H
#define TOOL_CALL_RESULTS_H

#include "storage.h"

struct results {
    const struct call *call;
    const struct processor *processor;
    const struct storage *storage;
    const bool *changed; /* per operand */
    const struct assignments *outputs;
};

void results_print(const struct command *command, const struct results *results);

#endif
