import os

import pytest

from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.loading import load_object, object_digest
from tests.support.shop import write_files

FILES = {
    "my_tools.py": "from my_parts import rates\n\nvalue = rates.RATE\n\ndef late():\n    import my_late\n"
    "    return my_late.VALUE\n",
    "my_parts/rates.py": "from .base import RATE\n",
    "my_parts/base.py": "RATE = 1\n",
    "my_late.py": "VALUE = 'one'\n",
    "unrelated.py": "",
}


def test_two_folders_with_the_same_names_each_get_their_own(tmp_path):
    one = write_files(tmp_path / "one", FILES)
    two = write_files(tmp_path / "two", FILES | {"my_parts/base.py": "RATE = 2\n", "my_late.py": "VALUE = 'two'\n"})
    assert [load_object("my_tools:value", folder) for folder in (one, two, one)] == [1, 2, 1]
    assert [load_object("my_tools:late", folder)() for folder in (one, two)] == ["one", "two"]


def test_an_edit_is_seen_even_with_the_same_size_and_time(tmp_path):
    base = write_files(tmp_path, FILES) / "my_parts/base.py"
    assert load_object("my_tools:value", tmp_path) == 1
    before = base.stat()
    base.write_text("RATE = 3\n")
    os.utime(base, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_object("my_tools:value", tmp_path) == 3


def test_unchanged_code_is_imported_once(tmp_path):
    write_files(tmp_path, FILES)
    assert load_object("my_tools:late", tmp_path) is load_object("my_tools:late", tmp_path)


@pytest.mark.parametrize("name", FILES)
def test_the_digest_follows_imports_and_nothing_else(tmp_path, name):
    one = write_files(tmp_path / "one", FILES)
    two = write_files(tmp_path / "two", FILES | {name: FILES[name] + "# edited\n"})
    assert (object_digest("my_tools:value", one) == object_digest("my_tools:value", two)) == (name == "unrelated.py")


def test_an_installed_module_is_loaded_and_followed(tmp_path, monkeypatch):
    files = {"my_pack/__init__.py": "", "my_pack/tools.py": "from my_pack.base import x\n", "my_pack/base.py": "x = 1"}
    monkeypatch.syspath_prepend(write_files(tmp_path / "site-packages", files))
    before = object_digest("my_pack.tools:x", tmp_path)
    assert load_object("my_pack.tools:x", tmp_path) == 1
    write_files(tmp_path / "site-packages", {"my_pack/base.py": "x = 2"})
    assert object_digest("my_pack.tools:x", tmp_path) != before
    assert load_object("my_pack.tools:x", tmp_path) == 2


@pytest.mark.parametrize(("use", "same"), [("", True), ("tools = [check]\n", False)])
def test_a_function_is_left_out_only_if_nothing_else_uses_it(tmp_path, use, same):
    def digest_with(result):
        write_files(tmp_path, {"my_tools.py": f"tools = []\ndef check():\n    return {result}\n{use}"})
        return object_digest("my_tools:tools", tmp_path, without="my_tools:check")

    assert (digest_with(1) == digest_with(2)) == same


@pytest.mark.parametrize(
    ("spec", "files", "message"),
    [
        ("my_tools", {}, "is not module:attribute"),
        ("my_tools.py:x", {"my_tools.py": ""}, "is not module:attribute"),
        ("my_nothing:x", {}, "There is no module 'my_nothing'"),
        ("my_tools:x", {"my_tools.py": ""}, "defines no 'x'"),
        ("my_tools:x", {"my_tools.py": "\ndef (:"}, r"my_tools.py, line 2"),
        ("my_tools:x", {"my_tools.py": "\n1 / 0"}, r"ZeroDivisionError.*my_tools.py, line 2"),
        ("json:x", {"json.py": "x = 1"}, "has the name of another module"),
    ],
)
def test_a_wrong_reference_is_explained(tmp_path, spec, files, message):
    with pytest.raises(BadInput, match=message):
        load_object(spec, write_files(tmp_path, files))


def test_an_edit_of_the_users_own_checkout_is_seen_and_one_of_a_library_is_not(tmp_path, monkeypatch):
    files = {
        "project/adapter.py": "import firm_library\nfrom firm.orders import limit",
        "checkout/firm/__init__.py": "",
        "checkout/firm/orders.py": "limit = 1",
        "site-packages/firm_library.py": "version = 1",
    }
    project = write_files(tmp_path, files) / "project"
    for folder in ("checkout", "site-packages"):
        monkeypatch.syspath_prepend(tmp_path / folder)
    before = load_object("adapter:limit", project), object_digest("adapter:limit", project)
    write_files(tmp_path, {"site-packages/firm_library.py": "version = 2"})
    assert before == (1, object_digest("adapter:limit", project))
    write_files(tmp_path, {"checkout/firm/orders.py": "limit = 2"})
    assert load_object("adapter:limit", project) == 2
    assert object_digest("adapter:limit", project) != before[1]
