# Ships libraries of the environment at $TULLE_PREFIX so that they cannot meet a host's own: libz.so.1
# becomes libtulle-z.so.1, and its `inflate` becomes `tulle_inflate`. For other scripts to source.

# A process must have just one of each of these, so they are the host's.
shared_with_host='^lib(stdc\+\+|gcc_s|gomp|mpi)\.'

# private_libraries_of BINARY...: the names of those that they load, directly or not.
private_libraries_of() {
  local binary name
  for binary in "$@"; do
    for name in $("$TULLE_PREFIX/bin/patchelf" --print-needed "$binary"); do
      if [[ -e $TULLE_PREFIX/lib/$name && ! $name =~ $shared_with_host ]]; then
        echo "$name"
        private_libraries_of "$TULLE_PREFIX/lib/$name"
      fi
    done
  done | sort -u
}

symbols_of() {
  (cd "$TULLE_PREFIX/lib" && ../bin/nm --dynamic --defined-only --without-symbol-versions "$@") |
    awk 'NF == 3 && $2 != "A" { print $3 }' | sort -u
}

# make_private FOLDER BINARY...: fills FOLDER with what the binaries load, and points them at it.
make_private() {
  local folder=$1 patchelf=$TULLE_PREFIX/bin/patchelf names name renaming=() binary
  shift
  mapfile -t names < <(private_libraries_of "$@")
  for name in "${names[@]}"; do
    binary=$folder/libtulle-${name#lib}
    copy_relinked "$TULLE_PREFIX/lib/$name" "$binary" '$ORIGIN'
    "$patchelf" --set-soname "${binary##*/}" "$binary"
    renaming+=(--replace-needed "$name" "${binary##*/}")
    set -- "$@" "$binary"
  done
  for binary in "$@"; do
    "$patchelf" "${renaming[@]}" "$binary"
    # A C++ library repeats some of the standard library's symbols, and those keep their names.
    "$patchelf" --rename-dynamic-symbols \
      <(comm -23 <(symbols_of "${names[@]}") <(symbols_of libstdc++.so.6) | sed 's/.*/& tulle_&/') "$binary"
  done
}
