"""Teaches papermill to set the parameters of a gophernb notebook."""

import json
import re

from nbformat.v4 import new_code_cell
from papermill.engines import NBClientEngine, papermill_engines
from papermill.models import Parameter
from papermill.translators import Translator, papermill_translators

INJECTED = "injected-parameters"


def has_tag(cell, tag):
    return tag in cell.metadata.get("tags", [])


def place_settings(nb):
    """Puts each new setting where gophernb run -p does: before all code if Param reads it, else after the parameters cell."""
    injected = [cell for cell in nb.cells if has_tag(cell, INJECTED)]
    if not injected or injected[0].get("execution_count"):  # No parameters were given this time.
        return
    cells = [cell for cell in nb.cells if not has_tag(cell, INJECTED)]
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    read = re.findall(r'\bParam(?:\[.*?\])?\(\s*"([^"]+)"', code)
    lines = [line for line in injected[0].source.split("\n") if line.startswith("%param ")]
    early = [line for line in lines if line[len("%param "):].split("=")[0] in read]
    late = [line for line in lines if line not in early]
    after_parameters = next((i + 1 for i, cell in enumerate(cells) if has_tag(cell, "parameters")), 0)
    for at, part in ((after_parameters, late), (0, early)):
        if part:
            cells.insert(at, new_code_cell("\n".join(["// Parameters"] + part), metadata=dict(injected[0].metadata)))
    nb.cells = cells


class Engine(NBClientEngine):
    """Papermill's usual engine. Papermill has entry points for engines and none for translators, so this loads the module."""

    @classmethod
    def execute_notebook(cls, nb, kernel_name, **kwargs):
        if kernel_name == "gophernb" and nb.metadata.get("papermill", {}).get("parameters"):
            place_settings(nb)
        return super().execute_notebook(nb, kernel_name, **kwargs)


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
if papermill_engines.get_engine(None) is NBClientEngine:
    papermill_engines.register(None, Engine)
