#!/usr/bin/env bash
# Installs Tulle, and trains the README's example on it with the machine's g++ and pkg-config.
source tests/outside/project.sh
skip_without g++ pkg-config

if tools/install 2>/dev/null; then fail "an install with no prefix went ahead"; fi

prefix="$work/my tools"
mkdir -p "$prefix/lib"
echo mine >"$prefix/lib/libz.so.1"
BUILD_WORKING_DIRECTORY=$work tools/install "my tools"
[[ $(<"$prefix/lib/libz.so.1") == mine ]] || fail "installing replaced another's file"
rm "$prefix/lib/libz.so.1"

cd "$work/project"
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
eval "g++ -std=c++23 -Wall -Wextra -Werror main.cc $(pkg-config --cflags --libs tulle)"
expect_self_contained a.out "$prefix"
env -i ./a.out
expect_self_contained "$prefix/bin/classify_nodes" "$prefix"
env -i "$prefix/bin/classify_nodes" --help

eval "g++ -std=c++23 -fsyntax-only '$root/tests/outside/own_names.cc' $(pkg-config --cflags tulle)"
if g++ -std=c++20 -fsyntax-only -I"$prefix/include" main.cc 2>errors; then fail "C++20 was taken"; fi
grep -q 'Tulle needs GCC 16' errors || fail "C++20 is refused without the reason"

# Nothing is shipped under a name that a host could ask for, or exported under one that it could use.
if find "$prefix/lib" -name '*.so*' ! -name 'libtulle*' | grep .; then fail "these keep their names"; fi
exported() { "$TULLE_PREFIX/bin/nm" --dynamic --defined-only --without-symbol-versions "$@" | awk 'NF == 3 && $2 != "A" { print $3 }'; }
if exported "$prefix"/lib/tulle/* | grep -v -e ^tulle_ -e ^_ZNSt -e ^_ZSt; then fail "these keep their names"; fi
if exported "$prefix"/lib/libtulle*.so | grep -vE '^_Z(T[ISV])?NK?5tulle'; then fail "these are not Tulle's"; fi

# The machine may have a library's headers, so that compiling proves too little.
if grep -rE '#include <[^>]*[./]' --exclude=check.h "$prefix/include"; then
  fail "a public header needs more than the standard library"
fi
