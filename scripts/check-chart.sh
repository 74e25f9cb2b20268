#!/usr/bin/env bash
# Installs and upgrades each example of the chart on a real kube-apiserver. There is no kubelet, so no pod runs.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$(scripts/conda.sh kubernetes)/bin:$(scripts/conda.sh helm)/bin:$PATH
work=$(mktemp -d)
pids=()
finish() {
  local status=$?
  if ((status)); then tail -n 5 "$work"/*.log >&2; fi
  if ((${#pids[@]})); then kill -KILL "${pids[@]}" || true; fi
  wait 2>/dev/null
  rm -rf "$work"
}
trap finish EXIT

read -r client peer api < <(node -e '
  const servers = [0, 1, 2].map(() => net.createServer().listen(0, "127.0.0.1").unref());
  Promise.all(servers.map((server) => events.once(server, "listening"))).then(() =>
    console.log(servers.map((server) => server.address().port).join(" ")));')
token=$(openssl rand -hex 16)
echo "$token,check,check,system:masters" >"$work/tokens.csv"
openssl genrsa -out "$work/accounts.key" 2048 2>/dev/null

etcd --data-dir "$work/etcd" --unsafe-no-fsync \
  --listen-client-urls "http://127.0.0.1:$client" --advertise-client-urls "http://127.0.0.1:$client" \
  --listen-peer-urls "http://127.0.0.1:$peer" --initial-advertise-peer-urls "http://127.0.0.1:$peer" \
  --initial-cluster "default=http://127.0.0.1:$peer" &>"$work/etcd.log" &
pids+=($!)
kube-apiserver --etcd-servers "http://127.0.0.1:$client" --cert-dir "$work" \
  --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$api" --endpoint-reconciler-type none \
  --token-auth-file "$work/tokens.csv" --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24 \
  --service-account-issuer "https://127.0.0.1:$api" --service-account-key-file "$work/accounts.key" \
  --service-account-signing-key-file "$work/accounts.key" &>"$work/apiserver.log" &
pids+=($!)

# Never the user's own cluster.
unset "${!HELM_@}"
export KUBECONFIG=$work/config KUBECACHEDIR=$work/cache
{
  kubectl config set-cluster check --server "https://127.0.0.1:$api" --certificate-authority "$work/apiserver.crt"
  kubectl config set-credentials check --token "$token"
  kubectl config set-context check --cluster check --user check
  kubectl config use-context check
} >/dev/null
tries=0
until kubectl get --raw /readyz &>/dev/null; do
  kill -0 "${pids[0]}"
  kill -0 "${pids[1]}"
  if ((++tries > 120)); then echo "kube-apiserver did not become ready." >&2 && exit 1; fi
  sleep 1
done
kubectl version

for shape in embedded cluster; do
  kubectl create namespace "$shape"
  kubectl label namespace "$shape" pod-security.kubernetes.io/warn=restricted
  chart=(cistern helm --namespace "$shape" --values "helm/examples/$shape.yaml")
  # Unknown fields, and pods that break the restricted standard, fail here.
  helm template "${chart[@]}" |
    kubectl create --namespace "$shape" --dry-run=server --validate=strict --warnings-as-errors --filename -
  helm install "${chart[@]}" >/dev/null
  helm upgrade "${chart[@]}" --set image.tag=next >/dev/null
  helm uninstall cistern --namespace "$shape"
done
kubectl get persistentvolumeclaim cistern --namespace embedded
echo "Both shapes were accepted."
