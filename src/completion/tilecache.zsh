#compdef tilecache
# Completes tilecache's verbs and options, as its --help lists them. Anything else is a file.

local verb heading i
local -a items

for ((i = 2; i < CURRENT; i++)); do
    if [[ $words[i] == -- ]]; then
        _files
        return
    elif [[ -z $verb && $words[i] != -* && $words[i-1] != --cache ]]; then
        verb=$words[i]
    fi
done

if [[ $words[CURRENT] == -* && $words[CURRENT] != *=* ]]; then
    heading=Options
elif [[ -z $verb && $words[CURRENT] != -* && $words[CURRENT-1] != --cache ]]; then
    heading=Verbs
else
    compset -P 1 '*='
    _files
    return
fi

# "  --cache PATH   the cache" becomes "--cache:the cache".
items=(${(f)"$(command ${~words[1]} $verb --help 2>/dev/null |
    sed -n "/^$heading.*:\$/,/^\$/s/^  \([^ ]*\)\( [^ ][^ ]*\)\{0,1\}  */\1:/p")"})
_describe ${(L)heading} items
