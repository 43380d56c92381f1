"""A cluster on this machine: the servers of .ci/services/cluster.sh, and workers that are real processes."""

import os
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import sqlalchemy as sa

EXAMPLE = Path(__file__).parents[2] / "examples/cluster"


def server(name):
    if not (value := os.environ.get(f"SELFSUITE_TEST_{name}")):
        pytest.skip(f"needs SELFSUITE_TEST_{name}: see .ci/services/cluster.sh")
    return value


def new_database():
    url, name = sa.make_url(server("POSTGRES_URL")).set(drivername="postgresql+psycopg2"), f"test_{uuid.uuid4().hex}"
    with sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return url.set(database=name).render_as_string(hide_password=False)


def database_text(url):
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        tables = sa.inspect(connection).get_table_names()
        return str([connection.exec_driver_sql(f'SELECT * FROM "{table}"').all() for table in tables])


class Machines:
    """Starts processes, and kills them with all their children, as a power cut would."""

    def __init__(self):
        self._started = []

    def start(self, *command, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        process = subprocess.Popen(list(map(str, command)), env=os.environ | {"PATH": path} | variables)
        self._started.append(process)
        return process

    def worker(self, file, slots=1, **variables):
        return self.start(EXAMPLE / "worker.sh", file, slots, **variables)

    def kill(self, process):
        if process.poll() is None:
            for each in [parent := psutil.Process(process.pid), *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()

    def close(self):
        for process in self._started:
            self.kill(process)
