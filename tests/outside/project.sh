# What the checks share. Sourcing it, from the root of the checkout or of a test's files, makes a
# user's project in $work/project: the README's first example, and the files of docs/install.md.
set -euo pipefail

root=$PWD
work=$(mktemp -d -p "${TEST_TMPDIR:-${TMPDIR:-/tmp}}")
trap 'rm -rf "$work"' EXIT

fail() {
  echo "$*" >&2
  exit 1
}

# The routes under test are those of the machine's own tools, which ./bazelw does not install.
PATH=${PATH//"${TULLE_PREFIX:-none}/bin:"/}
skip_without() {
  for tool in "$@"; do
    if ! command -v "$tool" >/dev/null; then
      echo "skipped: this machine has no $tool"
      exit 0
    fi
  done
}

# expect_self_contained PROGRAM PREFIX: the program would run with the checkout and the environment
# gone, since it loads PREFIX's libtulle.so and does not so much as look in either.
expect_self_contained() {
  local searched
  searched=$(env -i LD_DEBUG=libs LD_TRACE_LOADED_OBJECTS=1 "$(realpath "$1")" 2>&1)
  grep -qF "libtulle.so => $2/" <<<"$searched" || fail "$1 does not load the library in $2"
  if grep -F -e "$TULLE_PREFIX/lib" -e _solib <<<"$searched"; then fail "$1 depends on the build"; fi
}

# block_of TITLE: the block of the manual that starts with that comment.
block_of() { sed -n "/^# $1\$/,/^\`\`\`/p" "$root/docs/install.md" | sed '$d'; }

mkdir "$work/project"
awk -v most=1 -f tests/docs/weave.awk README.md tests/docs/readme.cc >"$work/project/main.cc"
cp --parents tests/docs/communities.h "$work/project"
for file in CMakeLists.txt WORKSPACE BUILD .bazelrc; do
  block_of "$file" >"$work/project/$file"
done
