#!/usr/bin/env bash
# environment.sh SPEC: prints the prefix of the conda environment that SPEC describes, and installs
# it first if need be. A changed SPEC gets a new prefix.
set -euo pipefail

spec=$1
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tulle
prefix=$cache/$(sha256sum <"$spec" | cut -c1-12)

install() {
  local packages client
  mapfile -t packages < <(sed -n '/^dependencies:/,$ s/^  - \([^ #:]*\)\( .*\)\?$/\1/p' "$spec")
  echo "Installing the packages of $spec into $prefix" >&2
  rm -rf "$prefix"
  for client in micromamba mamba conda; do
    if command -v "$client" >/dev/null; then
      # Not --quiet, which would hide the cause of a failure too.
      "$client" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "${packages[@]}" >"$prefix.log" 2>&1 && return
      tail -n 30 "$prefix.log"
      exit 1
    fi
  done
  if ! python3 -m pip --version >/dev/null 2>&1; then
    echo "Setting up needs one of micromamba, mamba, conda, or python3 with pip." >&2
    exit 1
  fi
  python3 -m pip install --quiet --upgrade --target "$cache/rattler" 'py-rattler>=0.15,<1'
  PYTHONPATH=$cache/rattler python3 "$(dirname "$0")/install_packages.py" "$prefix" "${packages[@]}"
}

# The list under `pip:` goes into the folder pypi/, without what it depends on.
install_from_pypi() {
  local packages
  mapfile -t packages < <(sed -n 's/^      - \([^ #]*\).*/\1/p' "$spec")
  ((${#packages[@]} > 0)) || return 0
  "$prefix/bin/pip" install --quiet --no-deps --root-user-action=ignore --target "$prefix/pypi" \
    "${packages[@]}"
}

# Licences come only into the client's package cache, which may be cleaned. //tools:install needs them.
keep_licences() {
  local record texts
  mkdir -p "$prefix/licenses"
  for record in "$prefix"/conda-meta/*.json; do
    texts=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$record")/info/licenses
    if [[ -d $texts ]]; then cp -R "$texts" "$prefix/licenses/$(basename "$record" .json)"; fi
  done
}

mkdir -p "$cache"
exec 9>"$prefix.lock"
flock 9
if [[ ! -e $prefix/ready ]]; then
  install >&2
  install_from_pypi >&2
  keep_licences
  touch "$prefix/ready"
fi
echo "$prefix"
