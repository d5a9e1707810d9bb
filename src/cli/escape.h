/* Makes text from files and users safe to show: what could drive a terminal becomes \xNN. */
#ifndef TOOL_CLI_ESCAPE_H
#define TOOL_CLI_ESCAPE_H

/* The result is one line of printable UTF-8. */
const char *escape(const char *text);

/* The same, but line ends and tabs stay. */
const char *escape_lines(const char *text);

#endif
