"""Modules joined into one script behave as ES modules do, or else do not run."""

import pytest
from playwright.sync_api import expect

from narrows.view.pages._bundle import bundle

MODULES = {
    "shared/log.js": "export const log = await Promise.resolve([]);\nlog.push('once');",
    "page/a.js": """import { log } from "../shared/log.js";
const own = "a";
export function $a() { log.push(own, typeof mainOnly); }""",
    "page/main.js": """import {
  $a,
} from "./a.js";
import { log } from "../shared/log.js";
const [own, mainOnly] = ["main", 1];
$a();
document.body.append([...log, own].join(" "));""",
}


def page_of(folder, modules):
    for name, source in modules.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(source)
    (folder / "page.html").write_text(
        f"<script type=module>{bundle(folder, 'page/main.js')}</script>"
    )
    return folder / "page.html"


def test_each_module_runs_once_in_a_scope_of_its_own(visit, tmp_path):
    tab = visit(page_of(tmp_path, MODULES), settle=False)
    expect(tab.locator("body")).to_have_text("once a undefined main")


@pytest.mark.parametrize(
    "line", ["export let n = 0;", 'import { log as l } from "../shared/log.js";']
)
def test_other_forms_are_syntax_errors(visit, tmp_path, line):
    tab = visit(page_of(tmp_path, {**MODULES, "page/a.js": line}), settle=False)
    assert tab.inner_text("body") == ""
    assert [text.partition(":")[0] for text in tab.complaints] == ["SyntaxError"]
    tab.complaints.clear()
