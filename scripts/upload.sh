#!/bin/sh
# Sends a file to the links from start_large_upload, with nothing but curl and the shell's usual tools.
set -eu

if [ $# -lt 2 ] || [ ! -f "$1" ]; then
  echo "usage: upload.sh FILE PRESIGNED_URL" >&2
  echo "       upload.sh FILE PART_SIZE_BYTES PART_URL..." >&2
  exit 2
fi
file=$1
shift

put() {
  # From stdin, so that the process list does not show the link, which is a credential.
  printf 'url = "%s"\n' "$2" |
    curl --config - --globoff --fail --progress-bar --retry 5 --retry-all-errors --upload-file "$1" --output /dev/null
}

if [ $# -eq 1 ]; then
  put "$file" "$1"
else
  part_bytes=$1
  shift
  needed=$((($(wc -c <"$file") + part_bytes - 1) / part_bytes))
  [ "$needed" -eq $# ] || { echo "The file has $needed parts, but $# links were given." >&2; exit 2; }
  # S3 must be told a part's length, and a retry must read it again, so a pipe will not do.
  part=$(mktemp)
  trap 'rm -f "$part"' EXIT
  trap 'exit 130' INT TERM
  start=1
  for url; do
    tail -c "+$start" <"$file" | head -c "$part_bytes" >"$part"
    put "$part" "$url"
    start=$((start + part_bytes))
  done
fi
echo "Sent. Now call remember_dataset with the upload_handle."
