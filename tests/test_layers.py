"""Each package imports only from those below it."""

import ast

from .support import ROOT

PACKAGE = ROOT / "clarray"
LAYERS = "runtime ops codegen graph core routines namespace random interop".split()  # noqa: SIM905


def imported_modules(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            module = [*start, *filter(None, (node.module or "").split("."))]
            yield from ([*module, alias.name] for alias in node.names)


def test_imports_go_one_way():
    for height, layer in enumerate(LAYERS):
        for path in (*PACKAGE.glob(f"{layer}/**/*.py"), *PACKAGE.glob(f"{layer}.py")):
            for top, *inner in imported_modules(path):
                assert top != "clarray" or not inner or inner[0] in LAYERS[: height + 1], path


def test_only_the_runtime_imports_pyopencl():
    for path in PACKAGE.rglob("*.py"):
        modules = [module for module in imported_modules(path) if module[0] == "pyopencl"]
        names_a_type = modules == [["pyopencl", "array", "Array"]]
        assert path.parent.name == "runtime" or not modules or names_a_type, path
