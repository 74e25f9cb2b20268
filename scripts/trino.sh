#!/usr/bin/env bash
# Prints the folder of the Trino server that the tests use, and installs it first if need be.
# Usage: scripts/trino.sh
set -euo pipefail

version=476
sha256=cfd5accde17e8ebd251eeeb78aed1f490e77bb3a164d95a0f454bf8a7c1cbd3f
plugins=(iceberg clickhouse tpch password-authenticators)

scripts=$(dirname "$0")
java=$("$scripts/conda.sh" trino-java)

# conda-forge's Trino is years old. Maven fetches this one, so a mirror in its settings applies.
unpack_server() {
  local prefix=$1 work=$1/download
  local archive=$work/repository/io/trino/trino-server/$version/trino-server-$version.tar.gz
  mkdir -p "$work" "$prefix/plugin"
  # A Maven that is already installed comes first, since its Java trusts the authorities that this system trusts.
  PATH=$PATH:$java/bin mvn --batch-mode --quiet "-Dmaven.repo.local=$work/repository" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:get \
    "-Dartifact=io.trino:trino-server:$version:tar.gz" -Dtransitive=false
  if [[ $("$java/bin/openssl" dgst -sha256 -r "$archive") != "$sha256 "* ]]; then
    echo "$archive does not have the SHA-256 $sha256."
    exit 1
  fi
  # A plugin's jars are hard links into other plugins' folders, so tar cannot take out just one.
  tar -xzf "$archive" -C "$work" --strip-components=1
  mv "$work/lib" "$prefix"
  for plugin in "${plugins[@]}"; do mv "$work/plugin/$plugin" "$prefix/plugin"; done
  rm -rf "$work"
}

source "$scripts/tools-cache.sh"
install_once trino "trino-server=$version ${plugins[*]}" unpack_server
