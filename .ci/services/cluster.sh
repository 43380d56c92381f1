# Postgres, Redis and an S3 server (SeaweedFS), on loopback. The tests start the workers.
cluster=$CI_TOOLS/cluster
if [ ! -x "$cluster/bin/weed" ]; then
    micromamba create -q -y -p "$cluster" -c conda-forge redis-server seaweedfs
fi
# Postgres refuses to run as root, and another user may be unable to reach $CI_TOOLS. So it is Debian's.
if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql >/dev/null
fi
postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -1)
as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups env --chdir /)

cluster_data=$(mktemp -d)
chown nobody "$cluster_data"
cluster_password=$(.venv/bin/python -c 'import secrets; print(secrets.token_hex())')
read -r -a ports < <(.venv/bin/python -c '
import socket
print(*(each.getsockname()[1] for each in [socket.create_server(("127.0.0.1", 0)) for _ in range(10)]))')

echo "$cluster_password" >"$cluster_data/password"
"${as_nobody[@]}" "$postgres_bin/initdb" --pgdata "$cluster_data/postgres" --username selfsuite --encoding UTF8 \
    --no-locale --auth scram-sha-256 --pwfile "$cluster_data/password" --no-sync >/dev/null
"${as_nobody[@]}" "$postgres_bin/postgres" -D "$cluster_data/postgres" -h 127.0.0.1 -p "${ports[0]}" -k '' -F \
    >"$cluster_data/postgres.log" 2>&1 &
CI_PIDS+=($!)

"$cluster/bin/redis-server" --bind 127.0.0.1 --port "${ports[1]}" --requirepass "$cluster_password" --save '' \
    --dir "$cluster_data" >"$cluster_data/redis.log" 2>&1 &
CI_PIDS+=($!)

AWS_ACCESS_KEY_ID=selfsuite AWS_SECRET_ACCESS_KEY=$cluster_password "$cluster/bin/weed" server -s3 \
    -dir "$cluster_data" -ip 127.0.0.1 -ip.bind 127.0.0.1 -master.telemetry=false -s3.port.iceberg 0 \
    -master.volumeSizeLimitMB 16 -volume.max 100 -volume.preStopSeconds 0 \
    -s3.port "${ports[2]}" -s3.port.grpc "${ports[3]}" -master.port "${ports[4]}" -master.port.grpc "${ports[5]}" \
    -volume.port "${ports[6]}" -volume.port.grpc "${ports[7]}" -filer.port "${ports[8]}" -filer.port.grpc "${ports[9]}" \
    >"$cluster_data/s3.log" 2>&1 &
CI_PIDS+=($!)

curl --silent --fail --retry 90 --retry-delay 1 --retry-all-errors --output /dev/null \
    "http://127.0.0.1:${ports[2]}/healthz" || { tail "$cluster_data/s3.log"; false; }
"$postgres_bin/pg_isready" --quiet --host 127.0.0.1 --port "${ports[0]}" || { tail "$cluster_data/postgres.log"; false; }

export SELFSUITE_TEST_POSTGRES_URL=postgresql://selfsuite:$cluster_password@127.0.0.1:${ports[0]}/postgres
export SELFSUITE_TEST_REDIS_URL=redis://:$cluster_password@127.0.0.1:${ports[1]}
export SELFSUITE_TEST_S3_URL=http://127.0.0.1:${ports[2]} SELFSUITE_TEST_S3_SECRET=$cluster_password
