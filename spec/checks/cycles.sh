#!/bin/sh
# Fails where two files in src/ need each other, or two families do, or src/core/ reaches up.
# A file needs the headers that it includes, and the objects whose symbols it uses. The arguments
# are those objects, each in a folder that is named as its source's is. Run from the repository's
# root.
set -eu

status=0

# Each prints pairs: a file, and one that it needs.
includes() {
  grep -rE '^#[[:space:]]*include[[:space:]]*"' src | sed -E 's|^src/([^:]*):[^"]*"([^"]*)".*|\1 \2|'
}

uses() {
  nm -A -P -g "$@" | awk '
    { depth = split($1, path, "/"); file = path[depth - 1] "/" path[depth]; sub(/:$/, "", file) }
    $1 ~ /\/kernels\// { file = file "(kernel)" }
    $3 == "U" { used[file " " $2] = 1 }
    $3 ~ /^[BDRT]$/ { home[$2] = file }
    END {
      for (use in used)
        if (split(use, pair, " ") && pair[2] in home) print pair[1], home[pair[2]]
    }'
}

needs=$(includes && uses "$@")

# Fails with the rule $1 if there are any lines in $2.
refuse() {
  [ -z "$2" ] || { printf 'parprim: %s:\n%s\n' "$1" "$2" >&2 && status=1; }
}

# What tsort says of the loops among the pairs that it reads.
loops() {
  { sort -u | tsort >/dev/null; } 2>&1 || true
}

refuse 'no two files may need each other' "$(echo "$needs" | loops)"

# A family's Lua side may use any family.
families=$(sed -n 's/^  X(\([a-z_]*\)).*/\1/p' src/families.h | paste -s -d '|' -)
refuse 'no two families may need each other' "$(echo "$needs" | grep -v '^[^/]*/lua[._]' |
  sed -nE "s#^($families)/[^ ]* ($families)/.*#\1 \2#p" | loops)"

refuse 'src/core/ may need only itself and src/os/' \
  "$(echo "$needs" | grep '^core/' | grep -vE ' (core|os)/' || true)"

exit $status
