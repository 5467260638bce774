"""Answers a question about Python sources: `errors` or `mutants`. It runs none of them."""

import ast
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BYTE_ORDER_MARK = "\ufeff"


def errors(file: str, source: str) -> Iterator[dict[str, Any]]:
    try:
        compile(source.removeprefix(BYTE_ORDER_MARK), file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        yield {"file": file, "line": getattr(error, "lineno", 0) or 0, "message": getattr(error, "msg", str(error))}


def anchor(tree: ast.AST, line: int) -> str | None:
    """The line that coverage.py counts when this one runs. A function's defaults show when its body does."""
    around = [it for it in ast.walk(tree) if isinstance(it, ast.stmt) and it.lineno <= line <= (it.end_lineno or 0)]
    if not around:
        return None
    inner = around[-1]
    if isinstance(inner, (ast.FunctionDef, ast.AsyncFunctionDef)):
        counted = [it for it in inner.body[ast.get_docstring(inner) is not None :] if not isinstance(it, ast.Global)]
        inner = counted[0] if counted else inner
    return str(inner.lineno)


def mutants(file: str, source: str) -> Iterator[dict[str, Any]]:
    """The mutants that `mutmut run` would try: the ones in functions and methods."""
    import libcst  # type: ignore[import-not-found]
    from mutmut.mutation.file_mutation import create_mutations  # type: ignore[import-not-found]

    code = source.removeprefix(BYTE_ORDER_MARK)
    module, mutations, *_ = create_mutations(file, code)
    tree, whole, lead = ast.parse(code), module.code, len(source) - len(code)
    for mutation in mutations:
        function = mutation.contained_by_top_level_function
        if not isinstance(function, libcst.FunctionDef):
            continue
        before = module.code_for_node(mutation.original_node)
        after = module.code_for_node(mutation.mutated_node)
        start = offset_of(whole, before, mutation.source_span)
        if start is None:
            # A node of several lines is rendered without its indentation, so the whole file must be.
            start, before, after = difference(
                whole, module.deep_replace(mutation.original_node, mutation.mutated_node).code
            )
        offset = len(source[: lead + start].encode())
        line = whole.count("\n", 0, start) + 1
        yield {
            "file": file,
            "line": line,
            "mutator": type(mutation.original_node).__name__,
            "range": {"start": offset, "end": offset + len(before.encode())},
            "replacement": after,
            "anchor": anchor(tree, line),
        }


def offset_of(whole: str, text: str, span: Any) -> int | None:
    if span is None or "\n" in text:
        return None
    start: int = sum(len(line) + 1 for line in whole.split("\n")[: span.start_line - 1]) + span.start_column
    return start if whole.startswith(text, start) else None


def difference(one: str, other: str) -> tuple[int, str, str]:
    """The start of the lines that differ, and those lines in each of the two texts."""
    same = one.rfind("\n", 0, len(os.path.commonprefix([one, other]))) + 1
    one, other = one[same:], other[same:]
    tail = os.path.commonprefix([one[::-1], other[::-1]])[::-1]
    kept = len(tail) - tail.find("\n") if "\n" in tail else 0
    return same, one[: len(one) - kept], other[: len(other) - kept]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    question = {"errors": errors, "mutants": mutants}[sys.argv[1]]
    sources = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))
    json.dump([answer for file, source in sources for answer in question(file, source)], sys.stdout)
