import json
import subprocess
import sys
import time

import pytest

from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.webshop import truth, world
from tests.support.shared import REPOSITORY
from tests.support.webshop import listing, webshop, write_catalogue

LAMP, RUG = listing("LAMP", "Desk Lamp"), listing("RUG", "Wool Rug", pricing="$990")


def indexing_in_another_process(folder):
    code = "import sys; from tests.support.webshop import webshop; print(len(webshop('data', sys.argv[1]).tasks()))"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", code, folder], cwd=REPOSITORY, text=True, **pipes)


def test_a_killed_build_leaves_no_index_and_of_two_more_only_one_builds(tmp_path):
    write_catalogue(tmp_path / "data", [listing(f"P{number}", f"Lamp {number}") for number in range(8000)])
    with indexing_in_another_process(tmp_path) as killed:
        while not list(tmp_path.glob("runs/.webshop/*.partial/meta.json")):
            assert killed.poll() is None
            time.sleep(0.005)
        killed.kill()
    assert {path.suffix for path in tmp_path.glob("runs/.webshop/*")} == {".lock", ".partial"}

    results = [each.communicate() for each in [indexing_in_another_process(tmp_path) for _ in range(2)]]
    assert [output for output, _ in results] == ["1200\n", "1200\n"]
    assert sum("Indexing" in errors for _, errors in results) == 1
    assert not list(tmp_path.glob("runs/.webshop/*.partial"))


def test_truth_and_what_is_shown_are_fingerprinted_apart(tmp_path):
    def versions(name, *catalogue):
        shop = webshop(write_catalogue(tmp_path / name, *catalogue), tmp_path)
        return shop.tasks(), shop.fingerprint, truth.load(shop).fingerprint("LAMP-0")

    first = versions("first", [LAMP, RUG])
    assert versions("moved", [LAMP, RUG]) == first
    tasks, shown, hidden = versions("first", [LAMP, RUG], "another attribute")
    assert (tasks, shown) == first[:2] and hidden != first[2]
    assert versions("first", [LAMP, RUG | {"full_description": "New."}])[1] != first[1]


def test_requests_are_worded_and_capped_as_upstreams(tmp_path):
    shirt = listing("SHIRT", "Linen Shirt", "fashion", "$20", Size=["Small"], Color=["Red"])
    tasks = webshop(write_catalogue(tmp_path / "data", [shirt, RUG]), tmp_path).tasks()
    assert [task.pool for task in tasks] == ["source", "target"]
    start = "Find me a Shirt with color: red, and size: small, and price lower than"
    assert tasks[0].instruction in [f"{start} {cap}.00 dollars" for cap in (40, 50, 60)]
    assert tasks[1].instruction == "Find me a Rug"


def test_a_product_with_a_billion_goals_gives_only_its_share(tmp_path):
    many = listing("MANY", "Odd Sock", **{f"option{number}": list("0123456789") for number in range(9)})
    tasks = webshop(write_catalogue(tmp_path / "data", [many, LAMP]), tmp_path, goals_per_product=3).tasks()
    assert sorted(task.cluster for task in tasks) == ["LAMP", "MANY", "MANY", "MANY"]
    assert len({task.instruction for task in tasks}) == 4


def test_repeats_and_broken_ids_are_left_out_as_upstream(tmp_path):
    listings = [LAMP, LAMP | {"name": "Again"}, RUG | {"asin": "nan"}, RUG | {"asin": "LONGER-THAN-TEN"}]
    shop = webshop(write_catalogue(tmp_path / "data", listings), tmp_path)
    assert shop.materials().version == "1 products"
    assert shop.catalogue.look_up("LAMP")[0].title == "Desk Lamp"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("items_shuffle", None, "has no WebShop catalogue"),
        ("items_ins_v2", None, "but not its instructions, items_ins_v2.json"),
        ("title_nouns", None, "spacy download en_core_web_sm"),
        ("items_shuffle", json.dumps([LAMP, RUG])[:-9], "cannot be read as UTF-8 JSON after 1 entries"),
        ("items_shuffle", "{}", "should hold one JSON list"),
        ("items_shuffle", json.dumps([LAMP, RUG | {"pricing": "12 EUR"}]), "product 2: pricing: .*'12 EUR'"),
        ("items_shuffle", json.dumps([LAMP | {"name": None}]), "product 1: name"),
        ("items_ins_v2", '{"LAMP": {"instruction": "Find it"}}', "LAMP: .*needs its instruction_attributes"),
        ("items_ins_v2", '{"LAMP": {}}', "items_ins_v2.json has no entry for the product RUG"),
        ("title_nouns", '{"LAMP": ["lamp"]}', "title_nouns.json has no entry for the product RUG"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, monkeypatch, name, text, message):
    monkeypatch.setattr(world, "find_spec", lambda module: None)
    path = write_catalogue(tmp_path / "data", [LAMP, RUG]) / f"{name}.json"
    path.unlink()
    if text:
        path.write_text(text)
    with pytest.raises(BadInput, match=message):
        webshop("data", tmp_path).tasks()
