#!/usr/bin/env bash
# Runs a throwaway Keycloak on loopback, and fetches it first if need be. Its administrator is admin, password admin.
# Usage: scripts/keycloak.sh start <port>   Runs it until it is stopped. It keeps nothing.
#        scripts/keycloak.sh run <command>  Runs a command with Java and kcadm.sh on PATH.
set -euo pipefail

version=26.7.3
sha256=77657f30b7e90d70f727712ce1c967f430fd6a5e9f458d32d8c6df0635345f47

if [[ $# -lt 2 || ! $1 =~ ^(start|run)$ ]]; then
  echo "Usage: scripts/keycloak.sh start <port>, or scripts/keycloak.sh run <command>" >&2
  exit 2
fi

prefix=$("$(dirname "$0")/conda.sh" keycloak)
home=$prefix/keycloak-$version

fetch() (
  # Test files run in parallel and may ask at once. macOS has no flock.
  if command -v flock >/dev/null; then
    exec 9>"$home.lock"
    flock 9
  fi
  if [[ -d $home ]]; then return; fi
  echo "Installing Keycloak $version in $home" >&2
  draft=$(mktemp -d "$home.XXXXXX")
  trap 'rm -rf "$draft"' EXIT
  cd "$draft"
  # The machine's own Maven and Java come first, since they know its mirrors and certificates.
  PATH=$PATH:$prefix/bin mvn --batch-mode --quiet dependency:copy -DoutputDirectory=. \
    "-Dartifact=org.keycloak:keycloak-quarkus-dist:$version:tar.gz" >&2
  archive=keycloak-quarkus-dist-$version.tar.gz
  shasum --algorithm 256 --check <<<"$sha256  $archive" >&2
  tar -xzf "$archive"
  mv "keycloak-$version" "$home"
)

fetch
export JAVA_HOME=$prefix/lib/jvm
export PATH=$home/bin:$JAVA_HOME/bin:$PATH

if [[ $1 == run ]]; then exec "${@:2}"; fi

export KC_BOOTSTRAP_ADMIN_USERNAME=admin KC_BOOTSTRAP_ADMIN_PASSWORD=admin
# With a local cache, and with neither health checks nor metrics, it opens no cluster or management port.
exec kc.sh start-dev --http-host=127.0.0.1 --http-port="$2" --db=dev-mem --cache=local
