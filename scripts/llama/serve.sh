#!/usr/bin/env bash
# Serves a very small chat model with llama.cpp, on loopback. Both are fetched first if need be.
# Usage: scripts/llama/serve.sh <port> [more flags for llama-server]
set -euo pipefail

port=${1:?Usage: scripts/llama/serve.sh <port> [more flags for llama-server]}
here=$(dirname "$0")
prefix=$(bash "$here/../conda.sh" llama)
model=$prefix/smollm2-135m-instruct.gguf

if [[ ! -f $model ]]; then
  download=$(mktemp -d "$prefix/download.XXXXXX")
  for file in config.json tokenizer.json model.safetensors; do
    curl --fail --silent --show-error --location --output "$download/$file" \
      "${HF_ENDPOINT:-https://huggingface.co}/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/$file"
  done
  "$prefix/bin/python" "$here/convert.py" "$download" "$download/model.gguf"
  mv "$download/model.gguf" "$model"
  rm -r "$download"
fi

exec "$prefix/bin/llama-server" --model "$model" --host 127.0.0.1 --port "$port" --offline \
  --jinja --chat-template-file "$here/chat.jinja" --temp 0 --parallel 1 --threads 1 "${@:2}"
