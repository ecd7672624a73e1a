"""Shows the `name: text` lines of docstrings as a list, which Markdown would run together."""

import inspect
import re
from pkgutil import resolve_name
from typing import Any

import griffe

_ARGUMENT = re.compile(r"^([a-z_]+(?:, [a-z_]+)*): ", re.MULTILINE)


class ArgumentLists(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if not obj.docstring:
            return
        # Declared options join a docstring only when its module runs.
        if any("takes_options" in str(own.value) for own in getattr(obj, "decorators", ())):
            obj.docstring.value = inspect.getdoc(resolve_name(obj.path)) or ""
        obj.docstring.value = _ARGUMENT.sub(r"- **\1**: ", obj.docstring.value)
