# Holds #include lines to the table of folders: awk -f folders.awk docs/maintaining.md SOURCE...
#
# A row's first cell gives its paths. Its last gives what it may use besides itself: folders by the
# name of their directory, headers by their path under lib/, and "The above", which is each earlier
# row under the same top directory.

function quoted_words(cell, words,    parts, count, i) {
    count = split(cell, parts, "`")
    for (i = 2; i < count; i += 2) {
        words[i / 2] = parts[i]
    }
    return int(count / 2)
}

function directory_of(path) {
    sub(/[^\/]*$/, "", path)
    return path
}

function add_row(paths_cell, uses_cell,    words, count, i) {
    row_count++
    count = quoted_words(paths_cell, words)
    for (i = 1; i <= count; i++) {
        row_of_path[words[i]] = row_count
    }
    top_directory[row_count] = substr(words[1], 1, index(words[1], "/"))
    uses_above[row_count] = uses_cell ~ /The above/
    count = quoted_words(uses_cell, words)
    for (i = 1; i <= count; i++) {
        uses[row_count, words[i]] = 1
    }
}

# Such as lib/base/, or lib/*.c for the files that lie at the top.
function folder_of(path,    parts) {
    if (split(path, parts, "/") == 2) {
        return parts[1] "/*.c"
    }
    return parts[1] "/" parts[2] "/"
}

function exists(path,    line, result) {
    result = (getline line <path)
    close(path)
    return result >= 0
}

# As the compiler finds it. Empty for a public header, or one of the system's.
function resolve(source, header,    path) {
    path = directory_of(source) header
    while (sub(/[^\/.]+\/\.\.\//, "", path)) {
    }
    if (exists(path)) {
        return path
    }
    return exists("lib/" header) ? "lib/" header : ""
}

function may_use(row, path,    other, parts) {
    other = row_of_path[folder_of(path)]
    split(path, parts, "/")
    if (other == row || (row, parts[2]) in uses || (row, substr(path, length("lib/") + 1)) in uses) {
        return 1
    }
    return uses_above[row] && other < row && top_directory[other] == top_directory[row]
}

function complain(problem) {
    print FILENAME ":" FNR ": " problem "; see \"The folders\" in " ARGV[1]
    has_failed = 1
}

FILENAME == ARGV[1] {
    if (/^\| `(lib|src)\//) {
        split($0, cells, "|")
        add_row(cells[2], cells[4])
    }
    next
}

FNR == 1 {
    folder = folder_of(FILENAME)
    if (!row_of_path[folder]) {
        complain("there is no row for " folder)
    }
}

/^ *# *include/ && row_of_path[folder] {
    split($0, pieces, /["<>]/)
    included = resolve(FILENAME, pieces[2])
    if (included != "" && !may_use(row_of_path[folder], included)) {
        complain(folder " may not use " included)
    }
}

END {
    exit has_failed
}
