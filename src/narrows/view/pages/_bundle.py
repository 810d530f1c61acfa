"""Join ES modules into one script, in which each keeps its own scope.

A page is one file, so its modules cannot import each other by address. An import map of ``data:``
addresses would serve, but a notebook that allows only inline scripts would then show nothing.
"""

import posixpath
import re
from importlib.resources.abc import Traversable

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(\.[^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|function|async function) ([\w$]+))", re.MULTILINE)


def bundle(folder: Traversable, entry: str) -> str:
    """The module ``entry`` after all that it imports, each as a function that returns its exports.

    Modules use ``import { a, b } from "./c.js"``, ``export const`` and ``export function``, and
    form no circle. Any other import or export is left as it is, which is then a syntax error.
    """
    modules: dict[str, str] = {}

    def add(path: str) -> str:
        def link(found: re.Match[str]) -> str:
            imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), found[2]))
            return f"const {found[1]} = {add(imported)};"

        name = f'$modules["{path}"]'
        if path not in modules:
            source = _IMPORT.sub(link, folder.joinpath(path).read_text(encoding="utf-8"))
            body = _EXPORT.sub("", source)
            exports = ", ".join(_EXPORT.findall(source))
            modules[path] = f"{name} = await (async () => {{\n{body}return {{ {exports} }};\n}})();"
        return name

    add(entry)
    return "\n".join(["const $modules = {};", *modules.values()])
