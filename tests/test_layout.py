import re
import subprocess
import sys
import tomllib
from graphlib import CycleError, TopologicalSorter

import grimp
import pytest

from tests.support.folders import ROOT

PACKAGE = ROOT / "analyzer" / "knockon"


def test_imports_go_one_way():
    linter = "from importlinter.cli import lint_imports_command; lint_imports_command(['--no-cache'])"
    done = subprocess.run([sys.executable, "-c", linter], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "kept, 0 broken" in done.stdout


@pytest.mark.parametrize(("library", "owner"), [("z3", "solver"), ("quickjs", "simulator")])
def test_only_one_package_imports_each_engine(library, owner):
    importing = re.compile(rf"^\s*(import|from) _?{library}\b", re.MULTILINE)
    users = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py") if importing.search(path.read_text())}
    assert users == {owner}


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent for pattern in ("*.py", "*.js") for path in PACKAGE.rglob(pattern)}
    assert {".".join(folder.relative_to(PACKAGE.parent).parts) for folder in folders} | {"knockon.grammars"} == set(
        listed
    )


def test_no_modules_import_each_other_in_a_cycle():
    """Imports inside functions and behind TYPE_CHECKING count too."""
    imports = grimp.build_graph("knockon", cache_dir=None)
    try:
        TopologicalSorter({name: imports.find_modules_directly_imported_by(name) for name in imports.modules}).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
