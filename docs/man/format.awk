# Writes tilecache(5) from format.md. It knows the Markdown that the page uses: headings, fences,
# lists, tables, code, emphasis and links. A table becomes a list, which suits any width.

function prose(text,    link) {
    while (match(text, /\[[^][]*\]\([^)]*\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 1)
        sub(/\].*/, "", link)
        text = substr(text, 1, RSTART - 1) link substr(text, RSTART + RLENGTH)
    }
    gsub(/\*\*/, "", text)
    text = escape(text)
    while (match(text, /\*[A-Za-z][A-Za-z ]*\*/)) {
        text = substr(text, 1, RSTART - 1) "\\fI" substr(text, RSTART + 1, RLENGTH - 2) "\\fR" \
            substr(text, RSTART + RLENGTH)
    }
    return text
}

# Every second piece between backquotes is code.
function inline(text,    pieces, count, i, done) {
    count = split(text, pieces, "`")
    for (i = 1; i <= count; i++) {
        done = done (i % 2 ? prose(pieces[i]) : "\\fB" escape(pieces[i]) "\\fR")
    }
    return done
}

function start_paragraph() {
    if (follows_gap) {
        put(".PP")
    }
    follows_gap = 0
}

function put_row(row,    cells, count, i) {
    count = split(substr(row, 3, length(row) - 4), cells, / \| /)
    if (!in_table) {
        for (i = 1; i <= count; i++) {
            headings[i] = cells[i]
        }
        put(".PP\n" inline(headings[1]) ":")
        in_table = 1
        return
    }
    put(".TP\n" inline(cells[1]))
    for (i = 2; i <= count; i++) {
        put((i > 2 ? ".br\n" : "") inline(headings[i] (headings[i] == "" ? "" : ": ") cells[i]))
    }
}

/^```/ {
    in_fence = !in_fence
    put(in_fence ? ".PP\n.EX" : ".EE")
    next
}

in_fence {
    put(escape($0))
    next
}

/^# / {
    start_page("tilecache", 5, tolower(substr($0, 3)))
    put(".SH DESCRIPTION")
    next
}

/^###? / {
    put(($1 == "##" ? ".SH " escape(toupper(substr($0, 4))) : ".SS " escape(substr($0, 5))))
    next
}

/^$/ {
    follows_gap = 1
    in_table = 0
    next
}

/^\|---/ { next }

/^\| / {
    put_row($0)
    next
}

/^(-|[0-9]+\.) / {
    put(".IP " ($1 == "-" ? "\\(bu" : $1) " 3\n" inline(substr($0, length($1) + 2)))
    follows_gap = 0
    next
}

{
    start_paragraph()
    sub(/^ +/, "")
    put(inline($0))
}

END { put(".SH SEE ALSO\n.BR tilecache (1),\n.BR tilecache.h (3)") }
