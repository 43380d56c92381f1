import csv
import io
from xml.etree import ElementTree

from selfsuite_dagster.analysis.plots import Canvas, Dot, Row, Section
from selfsuite_dagster.analysis.report.settings import settings_text, shown_settings
from selfsuite_dagster.analysis.table import Table
from selfsuite_dagster.experiment.file import load_experiment
from selfsuite_dagster.records.analysis import Estimate
from tests.support.experiments import write_experiment


def table_of(text):
    return Table(
        "t", "Title", [{"Name": text, "Δ": "-1.0 ± 2.0"}], [Estimate(n=1, mean=-0.01, note=text)], ["Mind 5%."]
    )


def test_csv_keeps_numbers_as_numbers_and_text_as_text():
    (row,) = csv.DictReader(io.StringIO(table_of("=1+1").csv()))
    assert (row["mean"], row["note"], row["notice"]) == ("-0.01", "'=1+1", "Mind 5%.")


def test_markdown_is_escaped():
    assert r"| \<b\>a\|b\_\[c\](d)\\n | -1.0 ± 2.0 |" in table_of("<b>a|b_[c](d)\n").markdown()


def test_latex_is_escaped():
    latex = table_of(r"[a]_b & \input{c} 5% ^~").latex()
    escaped = r"{[}a{]}\_b \& \textbackslash{}input\{c\} 5\% \textasciicircum{}\textasciitilde{} & -1.0 $\pm$ 2.0 \\"
    assert escaped in latex
    assert r"\caption{Title. Mind 5\%.}" in latex
    assert latex.isascii()
    assert r"\resizebox" in latex and latex.count("{") == latex.count("}")


def test_a_plot_has_the_same_bytes_each_time_and_its_labels_stay_text():
    label = r"<script>$\broken$"
    first, second = (Canvas("Title", "Notice").dots([Section(label, [Row("a", [Dot(1, 0, 2)])])], "x") for _ in "12")
    assert first == second
    assert {label, "Notice"} <= {element.text for element in ElementTree.fromstring(first).iter()}


def test_the_settings_hold_no_secret(tmp_path):
    model = {
        "name": "m",
        "base_url": "http://user:CANARY@127.0.0.1:9/v1?key=CANARY",
        "max_tokens": 99,
        "extra_body": {"api_key": "CANARY", "headers": {"X": "CANARY"}, "top_k": 7},
    }
    worlds = {
        "listed": {"kind": "mcp", "command": ["serve", "--token", "CANARY", "--api-key=CANARY", "--port", "1"]},
        "keys": {"kind": "mcp", "command": "serve postgres://u:CANARY@127.0.0.1/db --password CANARY"},
    }
    experiment = load_experiment(write_experiment(tmp_path, model=model, worlds=worlds))
    assert "CANARY" not in settings_text(experiment)
    shown = shown_settings(experiment)
    assert shown["model"]["base_url"] == "http://127.0.0.1:9/v1?(hidden)"
    assert (shown["model"]["max_tokens"], shown["model"]["extra_body"]["top_k"]) == (99, 7)
    assert shown["worlds"]["listed"]["command"][-2:] == ["--port", "1"]
    assert (shown["worlds"]["keys"]["kind"], shown["arms"]["selfsuite"]["margin"]) == ("mcp", 0.3)


def test_settings_that_bear_on_no_result_are_left_out(tmp_path):
    def shown(port, **keys):
        model = {"name": "m", "id": "m", "base_url": f"http://127.0.0.1:{port}/v1", "api_key_env": f"KEY_{port}"}
        return shown_settings(load_experiment(write_experiment(tmp_path, model=model, **keys)))

    assert shown(8) == shown(9, concurrency=3, budget_usd=5)
    assert shown(8) != shown(8, seed=1)
