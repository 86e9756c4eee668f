# shellcheck shell=bash
# Commands and options are read from --help, so that they cannot fall behind.

_spillway_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_spillway() {
  local program=$1 word=$2 before=$3 help commands command='' typed

  commands=$(LC_ALL=C "$program" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
  for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [ -z "$command" ] && grep -qxF -- "$typed" <<<"$commands"; then
      command=$typed
    fi
  done
  help=$(LC_ALL=C "$program" "${command:-status}" --help)

  if grep -q -- "^ *$before=" <<<"$help"; then
    COMPREPLY=()
  elif [[ $word == -* ]]; then
    _spillway_offer "$(sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")"
  elif [ -z "$command" ]; then
    _spillway_offer "$commands"
  elif [ "$command" = clocks ]; then
    _spillway_offer "max default"
  fi
}

complete -o default -F _spillway spillwayctl spillway
