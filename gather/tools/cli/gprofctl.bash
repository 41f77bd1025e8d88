# shellcheck shell=bash
# Completion for gprofctl. Every word comes from the command itself, so none can go out of date.

_gprofctl_ask() {
  LC_ALL=C.UTF-8 "${COMP_WORDS[0]/#\~\//$HOME/}" "$@" 2>/dev/null
}

# Prints the candidates, one to a line. Fails where a file's name is wanted.
_gprofctl_list() {
  local command=$1 previous=$2 current=$3 help

  case $previous in
    -e | --exporter) _gprofctl_ask exporters | sed -n 's/^\([^ ]*\)  *\..*/\1/p' ;;
    -O | --option) _gprofctl_ask exporters | sed -n 's/^ *-O \([^=]*=\).*/\1/p' ;;
    --tick) printf '%s\n' auto perf timer ;;
    --until) echo first-frame ;;
    -o) return 1 ;;
    *)
      help=$(_gprofctl_ask "$command" --help)
      if [[ $previous == --* && $help =~ \ "$previous"=([A-Z]+) ]]; then
        [[ ${BASH_REMATCH[1]} != @(FILE|DIR|FOLDER) ]]
      elif [[ $current == -* ]]; then
        sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help"
      elif [[ $help == *'PID|APP-ID'* ]]; then
        _gprofctl_ask list --json | sed -n 's/^    "\(pid\|application-id\)" : "\?\([A-Za-z0-9._-]\+\)"\?,\?$/\2/p'
      else
        return 1
      fi
      ;;
  esac
}

_gprofctl() {
  local current=$2 previous=$3 words word i

  # Bash splits --exporter=gecko into three words.
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $current == = ]] && current=
  COMPREPLY=()

  for ((i = 2; i < COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i]} == -- ]]; then
      compopt -o default 2>/dev/null
      [[ ${COMP_WORDS[1]} == record && $current != */* ]] && ((i == COMP_CWORD - 1)) &&
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
      return 0
    fi
  done

  if ((COMP_CWORD == 1)); then
    words=$(_gprofctl_ask --help | sed -n 's/^  \([a-z-]\+\)  .*/\1/p')
  elif ! words=$(_gprofctl_list "${COMP_WORDS[1]}" "$previous" "$current"); then
    compopt -o default 2>/dev/null
  fi

  # Not compgen -W, which would expand what other processes and plugins call themselves.
  while read -r word; do
    [[ -n $word && $word == "$current"* ]] && COMPREPLY+=("$word")
  done <<<"$words"
  [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}

complete -F _gprofctl gprofctl
