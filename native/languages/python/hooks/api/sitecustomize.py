"""Python imports this at its start. It patches each test runner and each client as that is imported."""

from __future__ import annotations

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

# By the name of a module: the module of Antigen's that patches it, and the function there that does.
PATCHES = {
    "socket": ("antigen_traffic", "patch_socket"),
    "_pytest.config": ("antigen_reporter", "add_pytest_plugin"),
    "unittest.runner": ("antigen_unittest", "patch"),
    "httpx": ("antigen_httpx", "patch"),
    "httpx2": ("antigen_httpx", "patch"),
    "werkzeug.test": ("antigen_wsgi", "patch_werkzeug"),
    "webtest.app": ("antigen_wsgi", "patch_webtest"),
    "django.test.client": ("antigen_django", "patch"),
}
FOLDER = os.path.dirname(os.path.abspath(__file__))


def patch(module: Any) -> None:
    name, function = PATCHES[module.__name__]
    getattr(importlib.import_module(name), function)(module)


class PatchingLoader:
    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        patch(module)


class PatchingFinder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # A test may have reset `sys.path` by the time that a client is imported.
        if name.startswith("antigen_"):
            return PathFinder.find_spec(name, [FOLDER])
        spec: Any = PathFinder.find_spec(name, path) if name in PATCHES else None
        if spec and spec.loader:
            spec.loader = PatchingLoader(spec.loader)
        return spec or None


def run_hidden_sitecustomize() -> None:
    spec: Any = PathFinder.find_spec("sitecustomize", [it for it in sys.path if os.path.abspath(it) != FOLDER])
    if spec and spec.origin:
        exec(spec.loader.get_code(spec.name), {"__name__": spec.name, "__file__": spec.origin})


sys.meta_path.insert(0, PatchingFinder())
for imported in [sys.modules[name] for name in PATCHES if name in sys.modules]:
    patch(imported)
run_hidden_sitecustomize()
