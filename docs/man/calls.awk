# Writes section 3 into `directory`. Each header has a page that shows it whole. A call's page is
# its declaration and the comment above it; without a comment, it leads to its header's page.

function end_header() {
    if (header_page != "") {
        page = directory "/" header_page ".3"
        put(".EE\n.SH SEE ALSO\n.BR tilecache (1),\n.BR tilecache (5)")
        close(page)
    }
}

function first_sentence(text) {
    gsub(/\n/, " ", text)
    sub(/[.:;]( .*)?$/, "", text)
    return text
}

function put_lines(text,    lines, count, i) {
    count = split(text, lines, "\n")
    for (i = 1; i <= count; i++) {
        put(escape(lines[i]))
    }
}

function write_call(name) {
    start_page(name, 3, first_sentence(comment))
    put(".SH LIBRARY\nlibtilecache (\\fBpkg\\-config \\-\\-cflags \\-\\-libs tilecache\\fP)")
    put(".SH SYNOPSIS\n.nf\n.B #include <" header ">\n.PP")
    put(escape(declaration))
    put(".fi\n.SH DESCRIPTION")
    put_lines(comment)
    if (declaration ~ /^tc_status /) {
        put(".SH RETURN VALUE\n.B TC_OK\nor the status of a failure, whose cause and remedy")
        put(".BR tc_last_error (3)\nthen gives.")
    }
    put(".SH SEE ALSO\n.BR " header_page " (3)\nfor the types, the constants and the caveats.")
}

function end_declaration(    name) {
    sub(/^TC_API /, "", declaration)
    gsub(/\n +/, "\n    ", declaration)
    sub(/\)$/, ");", declaration)
    match(declaration, /tc_[a-z0-9_]*\(/)
    name = substr(declaration, RSTART, RLENGTH - 1)
    page = directory "/" name ".3"
    if (comment == "") {
        put(".so man3/" header_page ".3")
    } else {
        write_call(name)
    }
    close(page)
    declaration = ""
}

FNR == 1 {
    end_header()
    header = substr(FILENAME, length("include/") + 1)
    header_page = replace(header, "/", "_")
    page = directory "/" header_page ".3"
    start_page(header_page, 3, "the types and calls of <" header ">")
    put(".SH DESCRIPTION\n.EX")
}

{
    page = directory "/" header_page ".3"
    put(escape($0))
}

# A comment covers every declaration up to the next empty line.
/^$/ || /^\/\*/ { comment = "" }

/^\/\*/ || /^ \*/ {
    line = $0
    sub(/ *\*\/$/, "", line)
    sub(/^(\/| )\* ?/, "", line)
    if (line != "") {
        comment = comment (comment == "" ? "" : "\n") line
    }
}

/^TC_API / || /^static inline / || declaration != "" {
    declaration = declaration (declaration == "" ? "" : "\n") $0
    if ($0 ~ /\);?$/) {
        end_declaration()
    }
}

END { end_header() }
