import gzip
import json

import polars as pl
import pytest
from scipy import stats

from tests.support.experiments import selfsuite, selfsuite_json
from tests.support.shared import shared

SOLVED = {"fresh": [41, 43, 40, 42, 40], "calibrated": [42, 44, 41, 42, 42]}
ROWS = [
    {"arm": arm, "repeat": repeat, "task": f"{repeat}-{task}", "reward": int(task < count)}
    for arm, counts in SOLVED.items()
    for repeat, count in enumerate(counts)
    for task in range(50)
]


def saved(folder, rows=ROWS, name="results.csv"):
    frame, path = pl.DataFrame(rows), folder / name
    writers = {".csv": frame.write_csv, ".jsonl": frame.write_ndjson, ".json": frame.write_json}
    (writers | {".parquet": frame.write_parquet, ".tsv": lambda to: frame.write_csv(to, separator="\t")})[path.suffix](
        path
    )
    return path


def refusal(*arguments):
    result = selfsuite("compare", *arguments)
    assert result.exit_code == 2
    return result.output


def test_the_papers_figures(tmp_path):
    output = selfsuite("compare", saved(tmp_path)).output
    assert "calibrated − fresh  overall  +2.0 ± 1.4  [+0.2, +3.8]  0.034" in output


@pytest.mark.parametrize("name", ["r.csv", "r.tsv", "r.jsonl", "r.json", "r[1].parquet"])
def test_every_format_gives_the_same_fractions(tmp_path, name):
    found = selfsuite_json("compare", saved(tmp_path, name=name), "--baseline", "calibrated")
    (row,) = found["comparisons"]
    assert (row["arm"], row["baseline"], row["group"]) == ("fresh", "calibrated", "overall")
    numbers = [row[key] for key in ("mean", "sd", "ci_low", "ci_high", "p")]
    assert numbers == pytest.approx([-0.02, 0.01414, -0.03756, -0.00244, 0.03411], abs=1e-5)
    assert [(arm["mean"], *arm["pass_hat_k"]) for arm in found["arms"]] == [
        pytest.approx((m, m)) for m in (0.824, 0.844)
    ]


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "sheet.csv"
    lines = [
        "My results;;;",
        "",
        "Arm;Repeat;Task;Reward",
        "a;1;x;0,5",
        "a;2;x;25%",
        ";;;",
        "b;1,0;x;TRUE",
        "b;2;x;0,5",
    ]
    path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    (row,) = selfsuite_json("compare", path)["comparisons"]
    assert (row["mean"], row["method"], row["metric"]) == (0.375, "paired by repeat", "reward")


def test_names_that_look_alike_pair(tmp_path):
    path = tmp_path / "r.csv"
    path.write_text("arm,repeat,task,reward\na,1,caf\u00e9 1,0\nb,1,cafe\u0301\u00a01,1", encoding="utf-8")
    assert selfsuite_json("compare", path)["comparisons"][0]["gained"] == 1


def test_the_published_pass_hat_k_of_tau_bench():
    (arm,) = selfsuite_json("compare", shared("data/tau_bench/gpt-4o-airline.json.gz"))["arms"]
    assert arm["pass_hat_k"] == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)


def test_tau2_files_are_arms_by_name_and_join_across_domains():
    def files(*domains):
        return [shared(f"data/tau2/{domain}_gpt-4.1{end}.json.gz") for domain in domains for end in ("", "-sft")]

    (row,) = selfsuite_json("compare", *files("airline"))["comparisons"]
    assert (row["arm"], row["baseline"], row["method"]) == ("airline_gpt-4.1-sft", "airline_gpt-4.1", "paired by task")
    rows = selfsuite_json("compare", *files("airline", "telecom"), "--baseline", "gpt-4.1")["comparisons"]
    assert {row["group"]: row["mean"] for row in rows} == pytest.approx(
        {"overall": 0.25, "airline": 0.15, "telecom": 0.3}
    )


def test_partly_matched_tasks_are_refused_unless_told_how(tmp_path):
    path = saved(tmp_path, ROWS[:-1])
    assert "'calibrated' lacks task '4-49' of repeat '4'" in refusal(path)
    (paired,) = selfsuite_json("compare", path, "--partly-matched", "shared")["comparisons"]
    assert paired["mean"] == pytest.approx((0.02 * 3 + 2 / 49) / 5)
    assert paired["note"] == "unmatched results left out: 1"
    (unpaired,) = selfsuite_json("compare", path, "--partly-matched", "welch")["comparisons"]
    expected = stats.ttest_ind([0.84, 0.88, 0.82, 0.84, 42 / 49], [n / 50 for n in SOLVED["fresh"]], equal_var=False)
    assert unpaired["p"] == pytest.approx(expected.pvalue)


def test_a_missing_world_is_a_partial_match_too(tmp_path):
    rows = [row | {"world": "a"} for row in ROWS] + [ROWS[0] | {"world": "b"}]
    assert "only partly matched" in refusal(saved(tmp_path, rows))


def test_unmatched_tasks_get_welchs_test(tmp_path):
    path = saved(tmp_path, [row | {"task": row["arm"] + row["task"]} for row in ROWS])
    (row,) = selfsuite_json("compare", path)["comparisons"]
    assert (row["method"], row["gained"]) == ("Welch by repeat", None)
    assert row["p"] == pytest.approx(stats.ttest_ind(*SOLVED.values(), equal_var=False).pvalue)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("r.csv", "arm,repeat,task,reward\n", "holds no results"),
        ("r.csv", "arm,task,reward\na,x,1", "no column 'repeat'"),
        ("r.csv", "arm,repeat,task,reward\na,1,x,\n", "line 2: 'reward' is empty"),
        ("r.csv", "arm,repeat,task,reward\na,1,x,nan\n", "line 2: 'reward' is 'nan'"),
        ("r.csv", "arm,repeat,task,reward\na,1,x,76\n", "line 2: the reward is 76"),
        (
            "r.csv",
            "arm,repeat,task,reward\na,1,x,1\na,1,x,0\n",
            "line 3: task 'x' of arm 'a' and repeat '1' is also at",
        ),
        ("r.csv", "arm,repeat,task,reward,world,group\na,1,x,1,w,g\na,1,y,0,w,h\n", "'w' is in two groups"),
        ("r.jsonl", '{"arm": "a", "repeat": 1, "task": "x"}', "line 1: no 'reward'"),
        ("r.csv", "arm,repeat,task,reward\na,1,x,1\nA,1,y,0\n", "line 3: the arm 'A' is spelled 'a' elsewhere"),
        ("r.jsonl", "[1]", "line 1: expected an object"),
        ("r.jsonl", '{"task": 1, "messages": [{"role": "user", "content": "Hi"}]}', "task '1' has no reward"),
        ("r.json", "{", "not valid JSON"),
        ("r.parquet", "arm,repeat", "cannot be read as Parquet"),
    ],
)
def test_bad_results_are_refused_with_their_place(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    assert message in refusal(tmp_path / name)


def test_a_wrong_baseline_gets_the_nearest_name(tmp_path):
    assert "Did you mean 'fresh'?" in refusal(saved(tmp_path), "--baseline", "frsh")


def test_files_of_the_same_name_stay_apart(tmp_path):
    paths = [tmp_path / run / "results.json.gz" for run in ("before", "after")]
    for reward, path in enumerate(paths):
        path.parent.mkdir()
        path.write_bytes(gzip.compress(json.dumps([{"task_id": 0, "reward": reward, "traj": []}]).encode()))
    assert [(arm["arm"], arm["mean"]) for arm in selfsuite_json("compare", *paths)["arms"]] == [
        (str(paths[0]), 0),
        (str(paths[1]), 1),
    ]


def test_a_name_cannot_steer_the_terminal(tmp_path):
    path = saved(tmp_path, [row | {"arm": f"\x1b[2J{row['arm']}"} for row in ROWS])
    assert "\x1b" not in selfsuite("compare", path, color=True).output
