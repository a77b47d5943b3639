# shellcheck shell=bash
# Bash completion for mdgauge. The program says what may follow, so nothing here names a command or an option.

# Arguments: the program, and the part of the word that readline will replace.
_mdgauge() {
  local line=${COMP_LINE:0:COMP_POINT} words=('') piece reply
  # Bash also cuts words at = and :, so the pieces that no blank parts are joined again.
  for piece in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
    line=${line#*"$piece"}
    words[-1]+=$piece
    if [[ $line == [[:space:]]* ]]; then words+=(''); fi
  done
  words[-1]+=${line#"${line%%[![:space:]]*}"}

  local kept=${words[-1]%"$2"}
  COMPREPLY=()
  while IFS= read -r reply; do
    case $reply in
      :files | :folders)
        local action=file
        if [[ $reply == :folders ]]; then action=directory; fi
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$action" -- "$2")
        ;;
      *) COMPREPLY+=("${reply#"$kept"}") ;;
    esac
  done < <("${1/#\~\//$HOME/}" complete -- "${words[@]:1}" 2>/dev/null)
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace; fi
}

complete -F _mdgauge mdgauge
