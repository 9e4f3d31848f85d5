"""Every code block in the README and the docs runs, and every link leads somewhere."""

import doctest
import re
import shlex
import shutil

import pytest
from conftest import ROOT

from scratchml.cli import main

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def run_line(line, python):
    """Set-up commands run here in the present environment. `.ci/run` tests them in a new one."""
    setup = re.match(
        r"python3 -m venv \.venv && \.venv/bin/pip install -q -e '\.\[(\w+)\]' && ", line
    )
    if setup:
        assert f"\n{setup[1]} =\n" in (ROOT / "setup.cfg").read_text()
    program, *args = shlex.split(line[setup.end() if setup else 0 :].removeprefix(".venv/bin/"))
    if program == "scratchml":
        assert main(args) == 0
    else:
        assert program == "python"
        python(*args, *["--version"] * ("pytest" in args))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks(page, python, tmp_path, monkeypatch):
    for folder in "data", "examples":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, page.name, 0)
            assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            names = test.globs
        elif language == "sh":
            for line in code.splitlines():
                run_line(line, python)
        else:
            assert language in ("math", "bat")  # the Windows commands cannot run here


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
