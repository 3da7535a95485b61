#!/bin/bash
# Runs a command while an empty SeaweedFS serves S3 on 127.0.0.1:$TEST_S3_PORT. Needs weed, curl and Python.
# Usage: tests/with-s3.sh cargo test --test it -- --ignored s3::
set -euo pipefail

readonly KEY=brc-test-key SECRET=brc-test-secret
folder=$(mktemp -d)
read -ra ports < <(python3 -c '
import socket
servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(8)]
print(*(server.getsockname()[1] for server in servers))')
export TEST_S3_PORT=${ports[0]}

cat >"$folder/s3.json" <<JSON
{"identities": [
  {"name": "brc", "credentials": [{"accessKey": "$KEY", "secretKey": "$SECRET"}], "actions": ["Admin"]},
  {"name": "anonymous", "actions": ["Write"]}
]}
JSON
env -i "$(command -v weed)" server -dir="$folder" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
  -s3 -s3.config="$folder/s3.json" -s3.port="${ports[0]}" -s3.port.grpc="${ports[1]}" -s3.port.iceberg=0 \
  -master.port="${ports[2]}" -master.port.grpc="${ports[3]}" -master.volumeSizeLimitMB=1024 \
  -volume.port="${ports[4]}" -volume.port.grpc="${ports[5]}" -volume.max=32 -volume.minFreeSpace=0 \
  -filer.port="${ports[6]}" -filer.port.grpc="${ports[7]}" \
  -s3.localSocket="$folder/s3.sock" -filer.localSocket="$folder/filer.sock" >"$folder/log" 2>&1 &
server=$!
trap 'kill -KILL "$server"; wait "$server" 2>/dev/null || true; rm -rf "$folder"' EXIT

request() {
  curl --silent --fail --noproxy '*' --max-time 20 --output /dev/null --request PUT "${@:2}" "http://127.0.0.1:$TEST_S3_PORT/$1"
}

# It is ready once it can store an object.
until
  request brc --aws-sigv4 aws:amz:us-east-1:s3 --user "$KEY:$SECRET" || true
  request brc/ready --data-binary ready --header 'Content-Type: text/plain'
do
  if ((SECONDS > 120)) || ! kill -0 "$server"; then
    tail -n 20 "$folder/log" >&2
    echo "SeaweedFS did not start" >&2
    exit 1
  fi
  sleep 0.5
done
"$@"
