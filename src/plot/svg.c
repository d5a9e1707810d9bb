#include "svg.h"

#include <string.h>

#include "../cli/escape.h"
#include "../cli/memory.h"

/* After Okabe and Ito's palette for colour-blind readers. */
static const struct {
    const char *on_light;
    const char *on_dark;
} colours[] = {
    {"#0072b2", "#4aa3e0"}, {"#e69f00", "#f0b030"}, {"#009e73", "#2fc79b"}, {"#cc79a7", "#e08fbd"},
    {"#56b4e9", "#a5dcf8"}, {"#d55e00", "#f47a2a"}, {"#8c8200", "#f0e442"},
};

/* Their count shares no factor with that of the colours, so pairs are slow to repeat. */
static const char *const markers[] = {
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
    "m-3.5-3.5h7v7h-7z",
    "m0-5l4.5 8h-9z",
    "m0-5l5 5l-5 5l-5-5z",
    "m0 5l4.5-8h-9z",
};

/* The plot brings its own background, so a viewer that ignores the query shows it well too. */
static const char style[] =
    "svg{color:#1f2328;font:12px Helvetica,Arial,sans-serif}\n"
    "text{fill:currentColor}\n"
    ".page{fill:#fff}\n"
    ".title{font-size:18px;font-weight:bold}.heading{font-weight:bold}.quiet{opacity:.72}\n"
    ".middle{text-anchor:middle}.end{text-anchor:end}\n"
    ".line{fill:none;stroke:currentColor;stroke-linejoin:round}\n"
    ".grid{opacity:.12}.frame{opacity:.35}.takeover{opacity:.45;stroke-dasharray:2 3}\n"
    ".line.loser{opacity:.2}.line.winner{stroke-width:1.8}\n"
    ".line.reference{stroke-width:1.6;stroke-dasharray:7 4}\n"
    ".line.dispatch{stroke-width:1.6;stroke-dasharray:1.5 3}\n"
    ".mark{fill:currentColor;stroke:currentColor;stroke-width:1.3}.hollow{fill:#fff}\n"
    ".band,.strip,.bar{fill:currentColor}.band{opacity:.08}.strip{opacity:.45}\n"
    ".mark.loser,.bar.loser{opacity:.25}.bar.reference,.bar.dispatch{opacity:.6}\n"
    ".strip.loser{opacity:.15}\n";
static const char dark_style[] = "svg{color:#e6edf3}.page,.hollow{fill:#14181f}";

static void add_content(struct text *svg, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (strchr("<>&\"'", text[i])) {
            text_add(svg, "&#%d;", text[i]);
        } else if (starts_with(text + i, "\xef\xbf\xbe") || starts_with(text + i, "\xef\xbf\xbf")) {
            /* XML has no way to write these two. */
            text_add(svg, "\ufffd");
            i += 2;
        } else {
            text_add(svg, "%c", text[i]);
        }
    }
}

static void add_tooltip(struct text *svg, const char *text)
{
    const char *shown = escape(text);
    text_add(svg, "<title>");
    add_content(svg, shown, strlen(shown));
    text_add(svg, "</title>");
}

static void finish_text(struct text *svg, const char *text, size_t limit)
{
    const char *shown = escape(text);
    bool is_cut = count_characters(shown) > limit;
    add_content(svg, shown, length_of_characters(shown, is_cut ? limit - 1 : limit));
    if (is_cut) {
        text_add(svg, "\u2026");
        add_tooltip(svg, text);
    }
    text_add(svg, "</text>\n");
}

void svg_text(struct text *svg, struct point at, const char *classes, const char *text,
              size_t limit)
{
    text_add(svg, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", classes, at.x, at.y);
    finish_text(svg, text, limit);
}

void svg_slanted_text(struct text *svg, struct point end, const char *text, size_t limit)
{
    text_add(svg, "<text class=\"end\" transform=\"translate(%.1f %.1f) rotate(-60)\">", end.x,
             end.y);
    finish_text(svg, text, limit);
}

void svg_line(struct text *svg, struct point from, struct point to, const char *classes)
{
    text_add(svg, "<path class=\"line %s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", classes, from.x, from.y,
             to.x, to.y);
}

void svg_box(struct text *svg, struct box box, const char *classes, const char *tooltip)
{
    text_add(svg, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">",
             classes, box.left, box.top, box.width, box.height);
    if (tooltip) {
        add_tooltip(svg, tooltip);
    }
    text_add(svg, "</rect>\n");
}

const char *svg_classes(const struct series *series)
{
    switch (series ? series->kind : SERIES_LOSER) {
    case SERIES_WINNER:
        return format("winner colour%zu", (series->number - 1) % COUNT_OF(colours));
    case SERIES_REFERENCE:
        return "reference";
    case SERIES_DISPATCH:
        return "dispatch";
    default:
        return "loser";
    }
}

void svg_marker(struct text *svg, struct point at, const struct series *series, bool is_filled)
{
    const char *outline = series->kind == SERIES_WINNER
                              ? markers[(series->number - 1) % COUNT_OF(markers)]
                              : "m-3-3l6 6m0-6l-6 6";
    text_add(svg, "<path class=\"mark %s%s\" d=\"M%.1f %.1f%s\"/>\n", svg_classes(series),
             is_filled ? "" : " hollow", at.x, at.y, outline);
}

const char *svg_finish(struct text *body, const char *title, double height)
{
    struct text svg = {0};
    text_add(&svg,
             "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%d\" height=\"%.0f\" "
             "viewBox=\"0 0 %d %.0f\">\n",
             PAGE_WIDTH, height, PAGE_WIDTH, height);
    add_tooltip(&svg, title);
    text_add(&svg, "\n<style>\n%s", style);
    for (size_t i = 0; i < COUNT_OF(colours); i++) {
        text_add(&svg, ".colour%zu{color:%s}", i, colours[i].on_light);
    }
    text_add(&svg, "\n@media (prefers-color-scheme:dark){%s", dark_style);
    for (size_t i = 0; i < COUNT_OF(colours); i++) {
        text_add(&svg, ".colour%zu{color:%s}", i, colours[i].on_dark);
    }
    text_add(&svg, "}\n</style>\n");
    svg_box(&svg, (struct box){0, 0, PAGE_WIDTH, height}, "page", NULL);
    text_add(&svg, "%s</svg>\n", finish(body));
    return finish(&svg);
}
