"""The package's source avoids some habits that make code hard to read."""

import ast

import pytest


def is_called_own(node):
    # These fields name variables, attributes, parameters, keywords, definitions and imports.
    return any(
        getattr(node, field, None) == "own" for field in ("id", "attr", "arg", "name", "asname")
    )


def last_name(node):
    """Give `c` for both `c` and `a.b.c`."""
    return getattr(node, "id", None) or getattr(node, "attr", "")


def is_text_or_list(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str | bytes)
    return isinstance(node, ast.JoinedStr | ast.List | ast.Tuple)


def is_truth_value(node):
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Call(func=ast.Name("bool")):
            return True
        case ast.BoolOp():
            return any(map(is_truth_value, node.values))
        case ast.Call():
            return is_truth_value(node.func)
    return last_name(node).lstrip("_").startswith(("is_", "has_"))


def multiplies_by_truth(node):
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    factors = node.left, node.right
    return any(map(is_text_or_list, factors)) and any(map(is_truth_value, factors))


def takes_locals_late(node):
    """Tell a function whose `**locals()` could hand on more than its arguments."""
    if not isinstance(node, ast.FunctionDef):
        return False
    later = node.body[2:] if ast.get_docstring(node) else node.body[1:]
    return any("**locals()" in ast.unparse(statement) for statement in later)


@pytest.fixture(scope="module")
def modules(root):
    paths = sorted((root / "python" / "painfeat").rglob("*.py*"))
    return {
        path.relative_to(root): ast.parse(path.read_text("utf-8"))
        for path in paths
        if path.suffix in (".py", ".pyi")
    }


@pytest.mark.parametrize(
    ("has_habit", "advice"),
    [
        (is_called_own, "name it by what it is"),
        (multiplies_by_truth, "use an `if`"),
        (takes_locals_late, "hand on locals() in the first statement"),
    ],
    ids=["own", "product", "locals"],
)
def test_the_package_is_free_of_the_habit(modules, has_habit, advice):
    assert modules
    places = [
        f"{path}:{node.lineno}"
        for path, tree in modules.items()
        for node in ast.walk(tree)
        if has_habit(node)
    ]
    assert not places, f"{advice}: {', '.join(places)}"


@pytest.mark.parametrize(
    ("has_habit", "code", "expected"),
    [
        (is_called_own, "[own for own in rows]", True),
        (is_called_own, "lambda own: 0", True),
        (is_called_own, "self.own", True),
        (is_called_own, "owner = 'own'", False),
        (multiplies_by_truth, "'s' * (n > 1)", True),
        (multiplies_by_truth, "[x] * bool(y)", True),
        (multiplies_by_truth, "is_late * f'{x}'", True),
        (multiplies_by_truth, "[x] * self.has_unit", True),
        (multiplies_by_truth, "[x] * (y and not z)", True),
        (multiplies_by_truth, "'-' * (width or 80)", False),
        (multiplies_by_truth, "samples * (samples > 0)", False),
        (takes_locals_late, "def f(x): y = x; return g(**locals())", True),
        (takes_locals_late, "def f(x): 'About it.'; return g(**locals())", False),
    ],
)
def test_the_habits_are_recognised(has_habit, code, expected):
    assert any(map(has_habit, ast.walk(ast.parse(code)))) == expected
