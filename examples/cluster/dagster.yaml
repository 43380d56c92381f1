# The Dagster instance of a cluster: DAGSTER_HOME names the folder of this file, on every machine.
# Passwords stay in variables, because Dagster sends this file's text to the workers and shows it in the UI.
storage:
  postgres:
    postgres_url: {env: DAGSTER_POSTGRES_URL}  # postgresql+psycopg2://USER:PASSWORD@HOST/DATABASE

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker: {env: CELERY_BROKER_URL}  # redis://:PASSWORD@HOST:6379/0
    backend: {env: CELERY_RESULT_BACKEND}  # The same.

telemetry: {enabled: false}
nux: {enabled: false}
compute_logs: {module: dagster._core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
