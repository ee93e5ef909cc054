#!/usr/bin/env bash
# package_test.sh cpu|cuda: unpacks the archive, and trains the README's example on it with the
# machine's CMake.
source tests/outside/project.sh
skip_without g++ cmake make pkg-config

BUILD_WORKING_DIRECTORY=$work tools/package
cd "$work"
tar -xf tulle.tgz
prefix="$work/some place"
mv tulle "$prefix"

# The manual's lines for many processes go below its first ones.
cp "$root/tests/outside/ranks.cc" project
block_of 'CMakeLists.txt, for many processes' >>project/CMakeLists.txt
cmake -S project -B build -DCMAKE_PREFIX_PATH="$prefix"
cmake --build build
expect_self_contained build/train "$prefix"
env -i build/train

mpi=$(ldd build/ranks | awk '$1 ~ /^libmpi\.so/ { print $3 }')
mpirun=$([[ $mpi == "$TULLE_PREFIX"/* ]] && echo "$TULLE_PREFIX/bin/mpirun" || echo mpirun)
HOME=$work "$mpirun" --allow-run-as-root --oversubscribe -n 2 build/ranks | tee fitted
[[ $(<fitted) == "2 ranks of 8 nodes: y = 3.000 x + 2.000" ]] || fail "the ranks did not fit the line"
PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --libs tulle-distributed | grep -e '-ltulle_distributed.*-ltulle '

for request in "0.1" "0.3" "0.2 COMPONENTS convolutions"; do
  mkdir -p other
  printf 'cmake_minimum_required(VERSION 4.4)\nproject(other NONE)\nfind_package(tulle %s REQUIRED)\n' "$request" >other/CMakeLists.txt
  if cmake --fresh -S other -B other/build -DCMAKE_PREFIX_PATH="$prefix" &>/dev/null; then
    fail "find_package(tulle $request) was satisfied"
  fi
done

licences=$prefix/share/licenses/tulle
for text in LICENSE gcc/COPYING3 openblas/LICENSE sleef/LICENSE.txt nlohmann_json/LICENSE.MIT; do
  [[ -s $licences/$text ]] || fail "the archive lacks the licence $text"
done

[[ $1 == cpu ]] || exit 0
if ldd build/train | grep -E 'lib(cu|nv)'; then fail "the CPU package needs a CUDA library"; fi
# The best of several runs, since other tests share the machine.
for _ in {1..20}; do
  start=$(date +%s%N)
  "$prefix/bin/classify_nodes" --help >/dev/null
  echo $((($(date +%s%N) - start) / 1000000))
done | sort -n >milliseconds
echo "start-up: $(head -n 1 milliseconds) ms"
(($(head -n 1 milliseconds) < 50)) || fail "that is too slow"
