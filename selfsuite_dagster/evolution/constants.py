"""Reads and changes a program's constants without running it."""

import ast
from collections.abc import Iterator, Mapping
from functools import lru_cache

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@lru_cache(maxsize=4096)
def numbers_of(code: str) -> dict[str, float]:
    """The numbers that are assigned to upper-case names at the top level."""
    return {name: ast.literal_eval(value) for name, value in _constants(code) if _is_number(value)}


def with_constants(code: str, values: Mapping[str, float | str]) -> str:
    """The program with these values, and all else as it was written."""
    lines = code.encode().splitlines(keepends=True)  # The parser counts columns in bytes.
    for name, value in reversed(dict(_constants(code)).items()):
        if name in values:
            first, last = value.lineno - 1, (value.end_lineno or value.lineno) - 1
            before, after = lines[first][: value.col_offset], lines[last][value.end_col_offset :]
            lines[first : last + 1] = [before + repr(values[name]).encode() + after]
    return b"".join(lines).decode()


def same_but_for_numbers(code: str, other: str) -> bool:
    try:
        return ast.dump(_Masked().visit(ast.parse(code))) == ast.dump(_Masked().visit(ast.parse(other)))
    except UNPARSABLE:
        return False


def _constants(code: str) -> Iterator[tuple[str, ast.expr]]:
    for statement in ast.parse(code).body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                if name.isupper():
                    yield name, value


def _is_number(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value) | ast.UnaryOp(ast.USub(), ast.Constant(value)):
            return type(value) in (int, float)
    return False


class _Masked(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        return ast.Constant(0) if _is_number(node) else self.generic_visit(node)
