/* The configs that a spec's "space" and "constraints" leave. */
#ifndef TOOL_TUNE_SPACE_H
#define TOOL_TUNE_SPACE_H

#include "../cli/document.h"

/* Gives a list of distinct objects, in which the last key varies fastest. */
tc_status space_enumerate(struct node space, struct node constraints, json_t **configs);

/* That an object's keys and values can be macros. */
tc_status space_check_config(struct node config);

/* The values that all the configs agree on, if there are several. */
json_t *space_constants(const json_t *configs);

/* Such as "BM=128 BN=64", with the constants left out. */
const char *space_label(json_t *config, const json_t *constants);

/* Whether the config has each of the values. */
bool space_config_has(const json_t *config, json_t *values);

#endif
