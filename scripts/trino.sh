#!/usr/bin/env bash
# Prints the folder of the Trino server that the tests use, and installs it first if need be.
# Usage: scripts/trino.sh
set -euo pipefail

version=476
sha256=cfd5accde17e8ebd251eeeb78aed1f490e77bb3a164d95a0f454bf8a7c1cbd3f
plugins=(iceberg clickhouse tpch password-authenticators)

scripts=$(dirname "$0")
java=$("$scripts/conda.sh" trino-java)

# conda-forge's Trino is years old.
unpack_server() {
  local prefix=$1 work=$1/whole
  # A plugin's jars are hard links into other plugins' folders, so tar cannot take out just one.
  unpack_from_maven "$java" io.trino trino-server "$version" "$sha256" "$work"
  mkdir "$prefix/plugin"
  mv "$work/lib" "$prefix"
  for plugin in "${plugins[@]}"; do mv "$work/plugin/$plugin" "$prefix/plugin"; done
  rm -rf "$work"
}

source "$scripts/tools-cache.sh"
install_once trino "trino-server=$version ${plugins[*]}" unpack_server
