/* The rule for make in which a compiler lists the files that it has read. */
#ifndef TOOL_TUNE_MAKE_RULE_H
#define TOOL_TUNE_MAKE_RULE_H

/* Cuts the next name out of the text, undoing its escapes. NULL after the last. */
char *make_rule_take_name(char **rest);

#endif
