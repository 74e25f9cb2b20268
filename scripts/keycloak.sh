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

scripts=$(dirname "$0")
java=$("$scripts/conda.sh" keycloak-java)

unpack_server() {
  unpack_from_maven "$java" org.keycloak keycloak-quarkus-dist "$version" "$sha256" "$1"
}

source "$scripts/tools-cache.sh"
# Bash turns -e off inside $(…), and a failed install would then be stamped as done.
home=$(set -e; install_once keycloak "keycloak=$version" unpack_server)
export JAVA_HOME=$java/lib/jvm
export PATH=$home/bin:$JAVA_HOME/bin:$PATH

if [[ $1 == run ]]; then exec "${@:2}"; fi

export KC_BOOTSTRAP_ADMIN_USERNAME=admin KC_BOOTSTRAP_ADMIN_PASSWORD=admin
# With a local cache, and with neither health checks nor metrics, it opens no cluster or management port.
exec kc.sh start-dev --http-host=127.0.0.1 --http-port="$2" --db=dev-mem --cache=local
