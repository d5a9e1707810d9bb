/* What the two halves of the parser share: one reads the steps, and the other their arguments. */
#ifndef TC_ABI_DESCRIPTION_PARSER_H
#define TC_ABI_DESCRIPTION_PARSER_H

#include "abi/description/description.h"

struct description_parser {
    struct lexer lexer;
    enum description_kind kind;
    const struct signature *signature;
    struct expr_scope scope;
    size_t map_count;    /* of the step */
    size_t member_count; /* likewise */
    int struct_depth;
    bool has_new_arguments;
};

static inline tc_status parse_expression(struct description_parser *parser,
                                         const struct expr **expr)
{
    return expr_parse(&parser->lexer, &parser->scope, expr);
}

tc_status parse_argument(struct description_parser *parser, struct kernel_argument *argument);

#endif
