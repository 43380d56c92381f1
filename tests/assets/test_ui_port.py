import socket

from tests.support.experiments import selfsuite, write_experiment


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = selfsuite("ui", write_experiment(tmp_path), "--port", taken.getsockname()[1])
    assert (result.exit_code, "Give another with --port" in result.stderr) == (2, True)
