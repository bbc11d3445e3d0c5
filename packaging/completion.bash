# Bash completion for cprof and cprof-analyze. Its words come from the command's own --help.
# shellcheck shell=bash

# The first word of each row under the heading that starts with $1, in the help on stdin.
_cprof_rows() {
    sed -n "/^$1.*:\$/,/^\$/s/^  \([a-z][^ ]*\).*/\1/p"
}

# Each option on one line, as "-o --output FILE<tab>text", from the help on stdin.
_cprof_options() {
    awk '/^ +-/ && !/^       / { sub(/^ +/, ""); sub(/^-., /, substr($0, 1, 2) " ")
                                 if (!sub(/  +/, "\t")) sub(/^(-. )?[^ ]+( [A-Z=]+)?/, "&\t")
                                 printf "\n%s", $0; within = 1; next }
         within && /^       /  { sub(/^ +/, " "); printf "%s", $0; next }
                               { within = 0 }
         END                   { print "" }'
}

# Completes the word $4, a value that the help $3 of the program $5 calls $1 and describes as $2.
_cprof_value() {
    local words='' list='[a-z-]+(, [a-z-]+)*,? or [a-z-]+'

    case $1 in
    FILE | SNAPSHOT) compopt -o default 2>/dev/null ;;
    DIR) compopt -o dirnames 2>/dev/null ;;
    VIEW) words=$(_cprof_rows Views <<<"$3") ;;
    FORMAT) words=$(_cprof_rows Formats <<<"$3") ;;
    METRIC) words=$("${5%-analyze}-analyze" --help 2>/dev/null | _cprof_rows Metrics) ;;
    KEY | WHEN)
        [[ $(sed -E 's/ \([^)]*\)//g' <<<"$2") =~ $list ]] && words=${BASH_REMATCH[0]/ or / }
        ;;
    *) [[ $2 =~ :\ ($list)$ ]] && words=${BASH_REMATCH[1]/ or / } ;; # a setting's choices
    esac
    mapfile -t COMPREPLY < <(compgen -W "${words//,/}" -- "$4")
}

# Completes the command line that starts at word $1 as if it stood alone.
_cprof_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
    else
        compopt -o default 2>/dev/null
    fi
}

_cprof() {
    local program=${1/#\~/$HOME} word=$2 option=$3 help commands options usage text index

    COMPREPLY=()
    help=$("$program" --help 2>/dev/null) || return 0
    commands=$(_cprof_rows Commands <<<"$help")
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    fi
    for ((index = 2; index < COMP_CWORD; index++)); do
        if [[ ${COMP_WORDS[1]} == run && ${COMP_WORDS[index]} == -- ]]; then
            _cprof_program $((index + 1))
            return
        fi
    done

    # Bash splits --view=tree into three words.
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word == = ]] && word=
    options=$(_cprof_options <<<"$help")
    while IFS=$'\t' read -r usage text; do
        if [[ $option == -* && " $usage" == *" $option "* && ${usage##* } != -* ]]; then
            _cprof_value "${usage##* }" "$text" "$help" "$word" "$program"
            return
        fi
    done <<<"$options"

    if [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(cut -f1 <<<"$options" | tr ' ' '\n' | grep -e ^-- |
            awk -v start="$word" 'index($0, start) == 1')
    else
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(
            ((COMP_CWORD == 1)) && compgen -W "$commands" -- "$word"
            case ${program##*/}:$COMP_CWORD:${COMP_WORDS[1]} in
            cprof:1:*) ;;
            cprof:*:attach) compgen -W "$(cd /proc && echo [0-9]*)" -- "$word" ;;
            cprof:2:ctl) compgen -f -W "$(_cprof_rows Actions <<<"$help")" -- "$word" ;;
            cprof:3:ctl) compgen -W "$(_cprof_rows Actions <<<"$help")" -- "$word" ;;
            *) compgen -f -- "$word" ;;
            esac
        )
    fi
}

complete -F _cprof cprof cprof-analyze
