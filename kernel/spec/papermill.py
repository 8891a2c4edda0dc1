"""Teaches papermill to set the parameters of a gophernb notebook."""

import json
import re

from papermill.engines import NBClientEngine
from papermill.models import Parameter
from papermill.translators import Translator, papermill_translators

# Papermill has entry points for engines and none for translators. So it loads this module for its usual engine.
Engine = NBClientEngine


class GoTranslator(Translator):
    """Sets each parameter with %param, which reads the value as the type that the notebook has given it."""

    @classmethod
    def translate(cls, val):
        return json.dumps(val, ensure_ascii=False, default=str)

    @classmethod
    def comment(cls, cmt_str):
        return f"// {cmt_str}"

    @classmethod
    def assign(cls, name, str_val):
        return f"%param {name}={str_val}"

    @classmethod
    def inspect(cls, parameters_cell):
        """Finds the declarations that take one line each."""
        found = []
        for line in parameters_cell["source"].splitlines():
            if m := re.match(r"\s*(?:var |const )?(\w+(?:, *\w+)*) *([^=:]*?) *:?= *(.*?)(?: +// *(.*))?$", line):
                names, kind, default, remark = m.groups("")
                names = re.findall(r'\bParam\("([^"]+)"', default) or re.split(", *", names)
                found += [Parameter(name, kind or "None", default, remark) for name in names]
        return found


papermill_translators.register("gophernb", GoTranslator)
