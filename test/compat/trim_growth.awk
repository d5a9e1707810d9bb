# Usage: awk -F"'" -f trim_growth.awk RECORDED PRESENT
#
# Prints PRESENT without the fields that structs which may grow have gained at the end. abidiff can
# pass over those itself, but then passes over other changes to the same struct too.

BEGIN {
    # Those that start with their size, and those that the library hands out by pointer.
    may_grow = "^tc_(options|sweep|counters|kernel_file|refinement|measurement|signer|gc_options|" \
        ".*_info|.*_item)$"
}

NR == FNR {
    if (/<class-decl .* size-in-bits=/) {
        struct = $2
        recorded_size[struct] = $4
    } else if (/<data-member /) {
        last_offset[struct] = $4
    }
    next
}

/<class-decl / {
    struct = $2
    is_trimmed = struct ~ may_grow && struct in recorded_size && $4 + 0 >= recorded_size[struct]
    if (is_trimmed) {
        sub(/size-in-bits='[0-9]+'/, "size-in-bits='" recorded_size[struct] "'")
    }
}

/<data-member / {
    is_new_field = is_trimmed && $4 + 0 > last_offset[struct]
}

!is_new_field {
    print
}

/<\/data-member>/ {
    is_new_field = 0
}
