"""Shows the `name: text` lines of docstrings as a list, which Markdown would run together."""

import re
from typing import Any

import griffe

_ARGUMENT = re.compile(r"^([a-z_]+(?:, [a-z_]+)*): ", re.MULTILINE)


class ArgumentLists(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = _ARGUMENT.sub(r"- **\1**: ", obj.docstring.value)
