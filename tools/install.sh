#!/usr/bin/env bash
# install.sh PREFIX: installs Tulle with all that it needs from the environment at $TULLE_PREFIX.
# It runs among the files that Bazel gives it. docs/install.md describes the result.
set -euo pipefail
source tools/copy_libraries.sh
source tools/private_libraries.sh

if (($# != 1)) || [[ -z $1 || $1 == -* ]]; then
  echo "usage: ./bazelw run //tools:install -- PREFIX" >&2
  exit 1
fi
prefix=$(cd "${BUILD_WORKING_DIRECTORY:-.}" && realpath -m -- "$1")
if [[ $prefix == *[:,]* ]]; then
  echo "$prefix: a linker cannot take a path with a colon or a comma in it" >&2
  exit 1
fi
mkdir -p "$prefix"
program=examples/classify_nodes
distributed=distributed/libtulle_distributed.so

# This folder is named tulle, so the compiler finds "tulle/..." from its parent.
headers=$("$TULLE_PREFIX/bin/g++" -std=c++23 -MM -I.. ../tulle/{tulle,core/check,distributed/distributed}.h |
  grep -o '\.\./tulle/[^ ]*' | sort -u)
for header in $headers; do install -D -m 644 "$header" "$prefix/include/${header#../}"; done

# Release 0.1.0 left libraries here under their usual names.
rm -rf "$prefix/lib/tulle"

# MPI must match the machine's mpirun, so it is not shipped. The toolchain's stands in for it.
mpi_folder=
if ! PATH=$PATH:/sbin ldconfig -p | grep -F 'libmpi.so.40 ' >/dev/null; then
  mpi_folder=:$TULLE_PREFIX/lib
  echo "This machine has no Open MPI, so start ranks with $TULLE_PREFIX/bin/mpirun"
fi
copy_relinked libtulle.so "$prefix/lib/libtulle.so" '$ORIGIN/tulle'
copy_relinked "$distributed" "$prefix/lib/${distributed##*/}" '$ORIGIN:$ORIGIN/tulle'"$mpi_folder"

# The program runs without a compiler on the machine, so it has GCC's runtime to itself.
runtime=("$TULLE_PREFIX"/lib/lib{stdc++.so.6,gcc_s.so.1,gomp.so.1})
for library in "${runtime[@]}"; do copy_stripped "$library" "$prefix/libexec/tulle/${library##*/}"; done
copy_relinked "$program" "$prefix/bin/classify_nodes" \
  '$ORIGIN/../lib:$ORIGIN/../lib/tulle:$ORIGIN/../libexec/tulle'
"$TULLE_PREFIX/bin/patchelf" --add-needed libgomp.so.1 "$prefix/bin/classify_nodes"

make_private "$prefix/lib/tulle" "$prefix"/{lib/libtulle.so,lib/libtulle_distributed.so,bin/classify_nodes}
mapfile -t private < <(private_libraries_of libtulle.so "$distributed" "$program")

install -D -m 644 -t "$prefix/lib/pkgconfig" tools/config/*.pc
install -D -m 644 -t "$prefix/lib/cmake/tulle" tools/config/*.cmake
install -D -m 644 -t "$prefix/share/licenses/tulle" LICENSE
compiled_in=("$TULLE_PREFIX"/{include/{CLI/CLI.hpp,dlpack/dlpack.h,nlohmann/json.hpp},lib/libopenblas.a})
tools/copy_licences.sh "$prefix/share/licenses/tulle" "${private[@]/#/$TULLE_PREFIX/lib/}" \
  "${runtime[@]}" "${compiled_in[@]}"
echo "Installed Tulle in $prefix"
