# What the three writers of man pages share. `page` is the file being written.

BEGIN { page = "/dev/stdout" }

function put(line) {
    print line >page
}

# Not gsub, whose treatment of backslashes differs between awks.
function replace(text, old, new,    done, at) {
    done = ""
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

# Text that roff shows as it is, and that can be pasted into a shell.
function escape(text) {
    text = replace(text, "\\", "\\e")
    text = replace(text, "-", "\\-")
    text = replace(text, "'", "\\(aq")
    text = replace(text, "\"", "\\(dq")
    text = replace(text, "~", "\\(ti")
    text = replace(text, "^", "\\(ha")
    text = replace(text, "−", "\\(mi")
    text = replace(text, "×", "\\(mu")
    return text ~ /^\./ ? "\\&" text : text
}

function start_page(name, section, summary) {
    put(".TH " name " " section " \"\" \"libtilecache " version "\"")
    put(".nh\n.ad l")
    put(".SH NAME")
    put(name " \\- " escape(summary))
}
