"""Loads a user's `module:attribute`, beside the experiment file or installed, and hashes the code behind it."""

import ast
import importlib
import importlib.util
import re
import sys
import threading
import traceback
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from selfsuite_dagster.records.base import digest, digest_bytes
from selfsuite_dagster.records.errors import BadInput

_LOCK = threading.RLock()
_IMPORTED: dict[Path | None, dict[str, tuple[Path, bytes]]] = {}
"""The users' modules as they were when imported, by their folder. None stands for the installed ones."""


def load_object(spec: str, folder: Path) -> Any:
    """The object as its code stands now, whatever this process imported before."""
    module, attribute = _parts(spec)
    folder = folder.resolve()
    with _LOCK:
        _forget_outdated(folder)
        root = _root(module, folder)
        sources = _sources(module, root)
        beside = {name: path for name, path in sources.items() if root == folder and path == _file(name, folder)}
        _remember(beside, folder)
        _remember({name: path for name, path in sources.items() if name not in beside}, None)
        loaded = _import(module, folder)
    try:
        return attrgetter(attribute)(loaded)
    except AttributeError:
        raise BadInput(f"{spec}: {loaded.__file__} defines no '{attribute}'.") from None


def object_digest(spec: str, folder: Path, without: str | None = None) -> str:
    """Hash the module and the user's own modules that it imports, less the function that `without` names."""
    module, attribute = _parts(spec)
    with _LOCK:
        _forget_outdated(folder.resolve())
        sources = _sources(module, _root(module, folder.resolve()))
    texts = {name: path.read_bytes() for name, path in sources.items()}
    if without and (left_out := _parts(without))[0] in texts:
        texts = _less_function(texts, *left_out)
    return digest(attribute, {name: digest_bytes(text) for name, text in texts.items()})


def script_digest(script: Path) -> str:
    """Hash a script and the modules beside it that it imports."""
    return digest(
        {name: digest_bytes(path.read_bytes()) for name, path in _sources(script.stem, script.parent).items()}
    )


def explain(error: BaseException) -> str:
    """An error in the user's code, with the line that raised it."""
    if isinstance(error, BadInput):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    return f"{type(error).__name__}: {error} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"


def _parts(spec: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"(\w+(?:\.\w+)*):(\w+(?:\.\w+)*)", spec)) or match[1].endswith(".py"):
        raise BadInput(f"'{spec}' is not module:attribute. For `tools` in shop.py, write shop:tools.")
    return match[1], match[2]


def _file(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((path for path in (base / "__init__.py", base.with_name(f"{base.name}.py")) if path.is_file()), None)


def _root(module: str, folder: Path) -> Path:
    """The folder from which the module is imported."""
    if root := folder if _file(module, folder) else _installed_root(module):
        return root
    raise BadInput(f"There is no module '{module}': it is not installed, and {folder} has no file for it.")


def _installed_root(module: str) -> Path | None:
    top = module.partition(".")[0]
    found = None if top == "__main__" else importlib.util.find_spec(top)
    locations = (found.submodule_search_locations or [found.origin or ""]) if found else []
    return next((root for root in (Path(location).parent for location in locations) if _file(module, root)), None)


def _own_file(module: str, root: Path) -> Path | None:
    """The user's code is that under `root`, or in a checkout on the path, as `pip install -e` leaves it."""
    top = module.partition(".")[0]
    if top == __name__.partition(".")[0]:
        return None
    home = root if _file(module, root) else None if top in sys.stdlib_module_names else _installed_root(module)
    return _file(module, home) if home and home.name not in ("site-packages", "dist-packages") else None


def _sources(module: str, root: Path) -> dict[str, Path]:
    """The module and what it imports of the user's code. Among installed libraries, only its own package counts."""
    sources: dict[str, Path] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name and name not in sources:
            pending.append(name.rpartition(".")[0])
            same_package = name.partition(".")[0] == module.partition(".")[0]
            if path := _file(name, root) if same_package else _own_file(name, root):
                sources[name] = path
                pending += _imports(name, path, path.read_bytes())
    return sources


@lru_cache(maxsize=4096)
def _imports(module: str, path: Path, text: bytes) -> list[str]:
    package = module.split(".") if path.name == "__init__.py" else module.split(".")[:-1]
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise BadInput(f"{path}, line {error.lineno}: {error.msg}") from None
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            names += (".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names)
    return names


def _less_function(texts: dict[str, bytes], module: str, function: str) -> dict[str, bytes]:
    """Cut a top-level function out, unless other code uses it."""
    trees = {name: ast.parse(text) for name, text in texts.items()}
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    if any(function in (getattr(node, "id", None), getattr(node, "attr", None)) for node in nodes):
        return texts
    lines = texts[module].splitlines(keepends=True)
    for node in reversed(trees[module].body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == function:
            del lines[node.lineno - 1 : node.end_lineno]
    return texts | {module: b"".join(lines).rstrip()}


def _forget_outdated(folder: Path) -> None:
    """Drop the modules of other experiments, and all of this one's once one of them was edited."""
    known = [source for home in (None, folder) for source in _IMPORTED.get(home, {}).values()]
    edited = any(not path.is_file() or path.read_bytes() != text for path, text in known)
    for home in list(_IMPORTED):
        if edited or home not in (None, folder):
            for name in _IMPORTED.pop(home):
                sys.modules.pop(name, None)
                if home:
                    sys.modules.pop(name.partition(".")[0], None)  # A package without `__init__.py`.
            with suppress(ValueError):
                sys.path.remove(str(home))


def _remember(sources: dict[str, Path], home: Path | None) -> None:
    for name, path in sources.items():
        if name not in sys.modules:
            with suppress(OSError):  # Bytecode misses an edit that keeps the size and falls in the same second.
                Path(importlib.util.cache_from_source(str(path))).unlink()
        elif home and Path(getattr(sys.modules[name], "__file__", None) or "").resolve() != path.resolve():
            raise BadInput(f"{path} has the name of another module, '{name}'. Rename the file.")
    if home and str(home) not in sys.path:
        sys.path.append(str(home))  # For imports inside functions. Last, so that it hides no library.
    _IMPORTED.setdefault(home, {}).update({name: (path, path.read_bytes()) for name, path in sources.items()})


def _import(module: str, folder: Path) -> Any:
    importlib.invalidate_caches()
    sys.path.insert(0, str(folder))
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise BadInput(f"Importing '{module}' failed with {explain(error)}") from None
    finally:
        sys.path.remove(str(folder))
