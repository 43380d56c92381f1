#!/bin/sh
# A worker for one experiment: worker.sh FILE [WORLDS AT ONCE]
set -eu
: "${DAGSTER_HOME:?}" "${CELERY_BROKER_URL:?}" "${CELERY_RESULT_BACKEND:?}"
export SELFSUITE_EXPERIMENT="${1:?name the experiment file}"

# A new process for each run reads the experiment afresh.
# Without prefetching, a worker that dies takes no waiting world with it.
exec celery --app dagster_celery.app worker --hostname "selfsuite-$$@%h" --concurrency "${2:-2}" \
    --max-tasks-per-child 1 --disable-prefetch
