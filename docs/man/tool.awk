# Writes tilecache(1) from two files: the tool's --help, and that of each verb in turn.

function end_part() {
    if (part == "Examples") {
        put(".EE\n.RE")
    }
    part = ""
}

NR == 1 {
    start_page("tilecache", 1, "fill, inspect, try and tune caches of compiled kernels")
    put(".SH SYNOPSIS")
    put(".B " escape(substr($0, length("Usage: ") + 1)))
    put(".SH DESCRIPTION")
    next
}

/^Usage: / {
    end_part()
    if (FNR == 1) {
        put(".SH THE VERBS IN DETAIL")
    }
    put(".SS " $3)
    put(".B " escape(substr($0, length("Usage: ") + 1)))
    next
}

/^$/ {
    end_part()
    starts_paragraph = 1
    next
}

/^(Verbs|Options|Options of every verb|Examples):$/ {
    part = substr($0, 1, length($0) - 1)
    if (part == "Examples") {
        put(".PP\nExamples:\n.RS\n.EX")
    } else if (NR == FNR) {
        put(".SS " part)
    }
    next
}

part == "Options of every verb" { next }

part == "Examples" {
    put(escape(substr($0, 3)))
    next
}

part != "" {
    term = $2 ~ /^[A-Z]/ || substr($0, length($1) + 4, 1) != " " ? $1 " " $2 : $1
    meaning = substr($0, length(term) + 3)
    sub(/^ +/, "", meaning)
    put(".TP\n.B " escape(term) "\n" escape(meaning))
    next
}

{
    put((starts_paragraph ? ".PP\n" : "") escape($0))
    starts_paragraph = 0
}

END {
    end_part()
    put(".SH SEE ALSO\n.BR tilecache.h (3),\n.BR tilecache (5)")
}
