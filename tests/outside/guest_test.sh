#!/usr/bin/env bash
# Puts the installed library into a program that has the system's OpenSSL, zlib and OpenBLAS.
source tests/outside/project.sh
skip_without g++ pkg-config
if ! pkg-config --exists libcrypto openblas zlib; then
  echo "skipped: this machine lacks libssl-dev, libopenblas-dev or zlib1g-dev"
  exit 0
fi

tools/install "$work/prefix"
cd "$work"
read -ra own < <(pkg-config --cflags --libs libcrypto openblas zlib)
read -ra tulle < <(PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig pkg-config --cflags --libs tulle)
cxx=(g++ -std=c++23 -fopenmp -fPIC)
"${cxx[@]}" -c "$root/tests/outside/host.cc" "${own[@]}"
"${cxx[@]}" -c "$root/tests/outside/guest.cc" "${tulle[@]}"
"${cxx[@]}" host.o "${own[@]}" -o alone
"${cxx[@]}" host.o guest.o "${own[@]}" "${tulle[@]}" -o tulle_last
"${cxx[@]}" host.o guest.o "${tulle[@]}" "${own[@]}" -o tulle_first
"${cxx[@]}" -shared guest.o "${tulle[@]}" -o guest.so

./alone >expected
cat expected
grep -q ' 1 OpenMP runtime ' expected || fail "the host's OpenMP runtime was not counted"
for command in ./tulle_last ./tulle_first "./alone ./guest.so" "./alone ./guest.so global"; do
  $command 2>how | diff expected - || fail "$command: Tulle changed what the host has: $(<how)"
  [[ $(<how) == "with Tulle" ]] || fail "$command did not use Tulle"
done
