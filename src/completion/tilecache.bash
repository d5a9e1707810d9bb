# Completes tilecache's verbs and options, as its --help lists them. Anything else is a file.

# Prints the first word of each item under the headings that match $1, in the help that follows.
_tilecache_items() {
    local heading=$1
    shift
    command "$@" --help 2>/dev/null | sed -n "/^$heading.*:\$/,/^\$/s/^  \([^ ]*\).*/\1/p"
}

_tilecache() {
    local program=${COMP_WORDS[0]/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]}
    local verb='' candidates word i
    COMPREPLY=()
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == -- ]]; then
            return
        elif [[ -z $verb && $word != -* && $word != [=:] &&
            ${COMP_WORDS[i - 1]} != --cache && ${COMP_WORDS[i - 1]} != [=:] ]]; then
            verb=$word
        fi
    done

    if [[ $current == -* ]]; then
        candidates=$(_tilecache_items Options "$program" ${verb:+"$verb"})
    elif [[ -z $verb && ${COMP_WORDS[COMP_CWORD - 1]} != --cache &&
        ${COMP_WORDS[COMP_CWORD - 1]} != [=:] ]]; then
        candidates=$(_tilecache_items Verbs "$program")
    fi
    for word in ${candidates-}; do
        if [[ $word == "$current"* ]]; then
            COMPREPLY+=("$word")
        fi
    done
}

complete -o default -F _tilecache tilecache
