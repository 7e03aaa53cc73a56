"""Tells from a function's source what becomes of a value that it reads from the GPU.

It follows names within the function, whatever the order of its lines, and goes on in the caller
where the value is returned. It does not follow the value into the functions that are given it.
"""

from __future__ import annotations

import ast
import functools
import itertools
import linecache
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any


def names(text: str) -> set[str]:
    return set(text.split())


READERS = names("item tolist cpu numpy to float int bool equal allclose is_nonzero")
SHAPERS = names(
    "range arange empty zeros ones full rand randn randint randperm linspace eye view reshape"
    " expand repeat tile repeat_interleave split chunk tensor_split split_with_sizes narrow topk"
    " pad interpolate resize_ new_empty new_zeros new_ones new_full all_to_all_single nonzero"
    " unique masked_select pack_padded_sequence"
)
LOGGERS = names(
    "print log info debug warning warn error warning_once write format str repr dump dumps decode"
    " batch_decode add_scalar set_postfix set_description log_dict log_metric log_metrics"
)
# These do not depend on the value, since computed numbers are taken to be finite.
BLIND = names("len isinstance type isnan isinf isfinite shape dtype device ndim size numel dim")
COLLECTORS = {"append", "extend", "add", "insert", "update"}
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Module)
BODIES = ("body", "orelse", "finalbody", "handlers", "cases")


@dataclass
class Flow:
    shapes: bool = False
    branches: bool = False
    ends_loop: bool = False
    is_returned: bool = False
    is_returned_as_it_is: bool = False
    # If the value is a check's condition itself: the answer with which the check passes.
    passes_with: bool | None = None


def name_of(node: ast.AST) -> str:
    if isinstance(node, ast.Call):
        return name_of(node.func)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def is_reader(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and name_of(node) in READERS


def header_of(statement: ast.AST) -> Iterator[ast.AST]:
    for field, value in ast.iter_fields(statement):
        for child in value if isinstance(value, list) else [value]:
            if field not in BODIES and isinstance(child, ast.AST):
                yield from ast.walk(child)


def only_logs(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        return name_of(statement.value) in LOGGERS
    return isinstance(statement, ast.Pass)


def is_check(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return not node.orelse and isinstance(node.body[-1], ast.Raise)
    return isinstance(node, ast.Assert)


def answers_for(test: ast.AST, wanted: bool) -> set[bool | None]:
    """What each part that may be the value has to be, for the test to give that. None: unclear."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return answers_for(test.operand, not wanted)
    if isinstance(test, ast.BoolOp):
        calling = [part for part in test.values if any(map(is_call, ast.walk(part)))]
        return set().union(*(answers_for(part, wanted) for part in calling or test.values))
    return {wanted if is_reader(test) or not any(map(is_reader, ast.walk(test))) else None}


def is_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and name_of(node) not in BLIND


class Source:
    def __init__(self, text: str) -> None:
        self.tree = ast.parse(text)
        self.parents: dict[ast.AST, ast.AST] = {}

    def statement_at(self, line: int) -> tuple[ast.AST, ast.AST]:
        """The innermost statement on the line, and the function that has it."""
        scope: ast.AST = self.tree
        node: ast.AST = self.tree
        while True:
            children = (child for field in BODIES for child in getattr(node, field, ()))
            inner = next((child for child in children if spans(child, line)), None)
            # After `if done:` on the same line, the test is likelier to read.
            if not inner or (isinstance(node, (ast.If, ast.While)) and spans(node.test, line)):
                break
            scope = node if isinstance(node, SCOPES) else scope
            node = inner
        for parent in ast.walk(scope):
            self.parents.update(dict.fromkeys(ast.iter_child_nodes(parent), parent))
        return node, scope


def spans(node: Any, line: int) -> bool:
    if not hasattr(node, "lineno"):  # A case of a match.
        return any(spans(child, line) for child in node.body)
    return bool(node.lineno <= line <= node.end_lineno)


def nodes_of(scope: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(scope):
        if not isinstance(child, SCOPES):
            yield child
            yield from nodes_of(child)


class Follower:
    def __init__(self, source: Source, scope: ast.AST) -> None:
        self.parents, self.scope = source.parents, scope
        self.flow = Flow()
        self.followed: set[str] = set()

    def follow_target(self, target: ast.AST, is_container: bool = False) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            for item in target.elts:
                self.follow_target(item)
        elif isinstance(target, ast.Starred):
            self.follow_target(target.value)
        elif isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Constant):
            self.follow_target(target.value, True)
        elif (key := ast.unparse(target)) not in self.followed:
            self.followed.add(key)
            for node in nodes_of(self.scope):
                is_load = type(node) is type(target) and isinstance(
                    getattr(node, "ctx", 0), ast.Load
                )
                if is_load and ast.unparse(node) == key:
                    self.follow(node, is_container)

    def is_in_endless_loop(self, node: ast.AST) -> bool:
        while not isinstance(node, (ast.While, ast.For, *SCOPES)):
            node = self.parents[node]
        return isinstance(node, ast.While) and isinstance(node.test, ast.Constant)

    def decide(self, node: ast.AST) -> None:
        if isinstance(node, ast.While):
            self.flow.branches = self.flow.ends_loop = True
        elif isinstance(node, ast.If):
            statements = node.body + node.orelse
            leaves = any(isinstance(each, (ast.Break, ast.Return)) for each in statements)
            self.flow.branches |= not is_check(node) and not all(map(only_logs, statements))
            self.flow.ends_loop |= leaves and self.is_in_endless_loop(node)
        elif isinstance(node, ast.IfExp) and not any(map(is_call, ast.walk(node.body))):
            self.follow(node)
        elif not isinstance(node, ast.Assert):
            self.flow.branches = True

    def pass_to(self, call: ast.Call) -> None:
        name = name_of(call)
        if name in SHAPERS:
            self.flow.shapes = True
        elif name in COLLECTORS and isinstance(call.func, ast.Attribute):
            self.follow_target(call.func.value, True)
        elif name not in LOGGERS and name not in BLIND:
            self.follow(call)

    def follow(self, node: ast.AST, is_container: bool = False) -> None:
        """`is_container`: the node only has the value among its items."""
        parent = self.parents[node]
        if node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ()):
            if not is_container:
                self.decide(parent)
        elif isinstance(parent, ast.Call):
            self.pass_to(parent)
        elif isinstance(parent, ast.Slice):
            self.flow.shapes = True
        elif isinstance(parent, ast.Return):
            self.flow.is_returned = True
        elif isinstance(parent, ast.Assign):
            for target in parent.targets:
                self.follow_target(target, is_container)
        elif isinstance(
            parent, (ast.AugAssign, ast.AnnAssign, ast.NamedExpr, ast.For, ast.comprehension)
        ):
            self.follow_target(parent.target)
            if isinstance(parent, ast.NamedExpr):
                self.follow(parent)
        elif isinstance(parent, ast.Compare):
            is_identity = isinstance(parent.ops[0], (ast.Is, ast.IsNot))
            if not is_identity and not is_container:
                self.follow(parent)
        elif isinstance(parent, ast.JoinedStr) or name_of(parent) in BLIND:
            return
        elif isinstance(parent, (ast.expr, ast.keyword)):
            self.follow(parent, is_container and isinstance(parent, (ast.BoolOp, ast.UnaryOp)))


@functools.lru_cache(maxsize=8)
def source_of(file: str) -> Source | None:
    words = getattr(sys, "orig_argv", [])
    is_command = file == "<string>" and "-c" in words
    text = words[words.index("-c") + 1] if is_command else "".join(linecache.getlines(file))
    try:
        return Source(text) if text else None
    except (SyntaxError, ValueError):
        return None


def calls_ending_here(nodes: list[ast.AST], code: CodeType, instruction: int) -> list[ast.AST]:
    """Only Python 3.11 and newer say where on its line an instruction is."""
    positions: Any = getattr(code, "co_positions", tuple)()
    _, line, _, column = next(itertools.islice(positions, instruction // 2, None), (None,) * 4)
    calls = (node for node in nodes if isinstance(node, ast.Call))
    return [call for call in calls if (call.end_lineno, call.end_col_offset) == (line, column)]


@functools.lru_cache(maxsize=4096)
def flow_at(code: CodeType, file: str, line: int, instruction: int, kind: str) -> Flow | None:
    """`kind`: "bool" or "int" for one such value, or "other"; "result" for what a callee has made
    of it, or "verdict" if that is the same bool."""
    source = source_of(file)
    if not source:
        return None
    statement, scope = source.statement_at(line)
    if statement is scope:
        return None
    nodes = list(header_of(statement))
    follower = Follower(source, scope)
    calls = calls_ending_here(nodes, code, instruction)
    tests = [node.test for node in [statement, *nodes] if hasattr(node, "test")]
    tests += [test for node in nodes for test in getattr(node, "ifs", ())]
    if kind in ("result", "verdict"):
        reads = calls or [node for node in nodes if isinstance(node, ast.Call)]
    elif kind == "bool" and tests and not any(map(is_reader, calls)):
        reads = tests
    else:
        reads = list(filter(is_reader, calls or nodes))
    for read in reads:
        follower.follow(read)
    # An operator that reads an integer by itself takes it for a size.
    if not reads and kind == "int":
        follower.flow.shapes = not any(name_of(call) in LOGGERS for call in calls or nodes)
    if kind not in ("bool", "verdict"):
        return follower.flow
    if isinstance(statement, ast.Return):
        follower.flow.is_returned_as_it_is = statement.value in reads
    elif is_check(statement):
        answers = answers_for(tests[0], isinstance(statement, ast.Assert))
        follower.flow.passes_with = answers.pop() if len(answers) == 1 else None
    return follower.flow
