# shellcheck shell=bash
# Bash completion for gapline. The commands and options come from its own help, so they cannot fall behind.

_gapline() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices=
    compopt -o default 2>/dev/null
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$1" --help | sed -n '/^Subcommands:/,$s/^  \([a-z][a-z]*\) .*/\1/p')"
    else
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --format) choices='perfetto csv folded folded-idle source' ;;
        --table) choices='commands calls gaps findings' ;;
        --device-timing) choices='auto all off 16' ;;
        --cpu-sampling) choices='auto off 1000' ;;
        --part) choices='start-up warm-up steady tail' ;;
        --ssh) choices=$(compgen -A hostname) ;;
        -o | --output | --own-code) ;;
        *)
            # What follows the -- belongs to the program.
            if [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
                choices=$("$1" "$command" --help 2>/dev/null | grep '^  -' | cut -c1-30 | grep -o -- '--[a-z-]*')
            elif [[ $command =~ ^(profile|record|try|capture)$ && -n $word && $word != */* && $word != -* ]]; then
                choices=$(compgen -c -- "$word")
            fi
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -F _gapline gapline
