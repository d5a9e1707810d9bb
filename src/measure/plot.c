#include "plot.h"

const struct option plot_option = {
    .name = "--plot",
    .value_name = "FILE",
    .help = "draw latency against shape there, as SVG",
};

const char *plot_draw(const json_t *facts)
{
    (void)facts;
    return "<svg xmlns=\"http://www.w3.org/2000/svg\"/>\n";
}
