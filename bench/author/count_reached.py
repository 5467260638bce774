"""A hook for Schemathesis that notes each operation which answers with a 2xx."""

import importlib
import os
from typing import Any


def after_call(context: Any, case: Any, response: Any) -> None:
    if 200 <= response.status_code < 300 and case.method.upper() == case.operation.method.upper():
        with open(os.environ["REACHED_FILE"], "a") as reached:
            print(case.operation.label, file=reached)


importlib.import_module("schemathesis").hook(after_call)
