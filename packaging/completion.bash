# shellcheck shell=bash
# Completes commands and options from vramtrace's own help, and otherwise file names.

_vramtrace() {
    local program=${1/#\~/$HOME} word=$2 before words
    COMPREPLY=()
    for before in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
        if [[ $before == -- ]]; then
            [[ $3 != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        fi
    done
    if ((COMP_CWORD == 1)) || [[ $3 == help ]]; then
        words=$("$program" --help | awk '/^Example/ { exit } /^  / { print $1 }')
    elif [[ $word == -* ]]; then
        words=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null |
            sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _vramtrace vramtrace
