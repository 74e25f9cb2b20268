#!/usr/bin/env bash
# Prints the path of a conda-forge environment that the tests use, and creates it first if need be.
# Usage: scripts/conda.sh <name>
set -euo pipefail

name=${1:-}
case $name in
  python) packages=(python=3.13 pyiceberg pyarrow libarrow-flight sqlalchemy psycopg2) ;;
  services) packages=(trino-server=434 minio-server seaweedfs postgresql mysql-server docker-compose) ;;
  keycloak) packages=(openjdk=21 maven) ;;
  mcp) packages=(python=3.13 pip) ;;
  llama) packages=('llama.cpp=*=cpu*' gguf) ;;
  helm) packages=(kubernetes-helm) ;;
  kubernetes) packages=(kubernetes-server kubernetes-client etcd) ;;
  *)
    echo "Usage: scripts/conda.sh <name>, where the name is one of: python, services, keycloak, mcp, llama, helm, kubernetes" >&2
    exit 2
    ;;
esac

cache=${XDG_CACHE_HOME:-$HOME/.cache}
# PostgreSQL will not run as root, and the user that it runs as cannot enter root's home.
if ((EUID == 0)); then cache=/var/cache; fi
tools=${CISTERN_TOOLS_DIR:-$cache/cistern-tools}
mkdir -p "$tools"
prefix=$(cd "$tools" && pwd)/$name
# Written last, so that an install that was cut short is done again.
stamp=$prefix/.cistern-packages

# Test files run in parallel and may ask at once. macOS has no flock.
if command -v flock >/dev/null; then
  exec 9>"$prefix.lock"
  flock 9
fi

if [[ ! -f $stamp || $(<"$stamp") != "${packages[*]}" ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on PATH. Install it: it fetches the '$name' environment (${packages[*]})." >&2
    exit 1
  fi
  echo "Installing ${packages[*]} in $prefix" >&2
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
  echo "${packages[*]}" >"$stamp"
fi

echo "$prefix"
