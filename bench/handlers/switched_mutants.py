"""Is imported by a server's Python as it starts, and builds every mutant of the handlers into them, switched off.

A shared file holds the number of the one that is switched on, and then a mark for each that has been reached.
"""

from __future__ import annotations

import ast
import builtins
import json
import mmap
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

SWITCH_BYTES = 4
SETTINGS = Path(__file__).with_suffix(".json")
LOGGERS = {"log", "logger", "LOG", "logging", "warnings"}


class Mutator(ast.NodeTransformer):
    """Negates the conditions of functions, and removes those of their statements that bind no name."""

    def __init__(self, first: int) -> None:
        self.first, self.depth = first, 0
        self.mutants: list[tuple[int, str]] = []

    def switch(self, node: ast.expr | ast.stmt, change: str) -> ast.Call:
        self.mutants.append((node.lineno, f"{change} `{ast.unparse(node)[:80]}`"))
        return ast.Call(ast.Name("_is_mutated", ast.Load()), [ast.Constant(self.first + len(self.mutants) - 1)], [])

    def visit(self, node: ast.AST) -> Any:
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        self.depth += is_function
        self.generic_visit(node)
        self.depth -= is_function
        if self.depth and isinstance(node, ast.If | ast.IfExp):
            truth = ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), node.test))
            node.test = ast.Compare(truth, [ast.NotEq()], [self.switch(node.test, "negate")])
        elif self.depth and isinstance(node, ast.stmt) and is_removable(node):
            return ast.copy_location(ast.If(ast.UnaryOp(ast.Not(), self.switch(node, "remove")), [node], []), node)
        return node


def is_removable(node: ast.stmt) -> bool:
    if isinstance(node, ast.Expr):
        names = {it.id for it in ast.walk(getattr(node.value, "func", node)) if isinstance(it, ast.Name)}
        return isinstance(node.value, ast.Call | ast.Await) and not names & LOGGERS
    if isinstance(node, ast.Assign):
        return isinstance(node.targets[0], ast.Attribute | ast.Subscript)
    return isinstance(node, ast.AugAssign | ast.Raise | ast.Delete)


def mutate(file: Path, first: int) -> tuple[ast.Module, list[tuple[int, str]]]:
    mutator = Mutator(first)
    return ast.fix_missing_locations(mutator.visit(ast.parse(file.read_bytes()))), mutator.mutants


def install() -> None:
    settings = json.loads(SETTINGS.read_text())
    with open(settings["switches"], "r+b") as file:
        shared = mmap.mmap(file.fileno(), 0)

    def is_mutated(number: int) -> bool:
        shared[SWITCH_BYTES + number] = 1
        return int.from_bytes(shared[:SWITCH_BYTES], "little") == number + 1

    class Loader(SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType:
            return compile(
                mutate(Path(self.path), settings["files"][self.path])[0], self.path, "exec", dont_inherit=True
            )

    class Finder:
        @staticmethod
        def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
            spec = PathFinder.find_spec(name, path)
            if spec is None or spec.origin not in settings["files"]:
                return None
            spec.loader = Loader(name, str(spec.origin))
            return spec

    vars(builtins)["_is_mutated"] = is_mutated
    sys.meta_path.insert(0, Finder)
