"""Every example in the manual and in --help runs, and prints what is shown."""

import doctest
import math
import os
import re
import shutil
import subprocess
import sys

import inlace
import numpy as np
import pytest
from manual import ROOT, blocks_of, each_block, each_page, prose_of

EXCERPTS = ("cpp", "c", "python", "cmake")
NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"


def matches(shown, printed):
    """`...` stands for anything. Last digits differ among processors, and so may the spacing."""
    pattern, numbers = "", []
    for piece in re.split(rf"(\.\.\.|{NUMBER}|\s+)", shown.strip()):
        if re.fullmatch(NUMBER, piece):
            pattern += rf"(?<![\d.-])({NUMBER})"
            numbers.append(float(piece))
        else:
            pattern += ".*?" if piece == "..." else r"\s*" if piece.isspace() else re.escape(piece)
    found = re.fullmatch(pattern, printed.strip(), re.DOTALL)
    return found is not None and all(
        math.isclose(number, float(text), rel_tol=1e-6)
        for number, text in zip(numbers, found.groups())
    )


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        return matches(want, got)


@pytest.fixture(autouse=True)
def in_a_copy_of_the_data(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / "data", tmp_path / "data"))
    monkeypatch.setenv("INLACE_DEVICE", "cpu")


def run(command):
    if command.startswith("mpirun"):
        if not shutil.which("mpirun"):
            pytest.skip("Open MPI is not installed")
        command = command.replace("mpirun", f"mpirun {os.environ['INLACE_MPIRUN_OPTIONS']}")
    return subprocess.run(
        command, shell=True, capture_output=True, text=True, timeout=120, check=False
    )


def test_the_comparison_can_fail():
    assert matches("a 1.5\n...\nb,-2", "a  1.5000000000001\nx 7\nb,-2.0\n")
    for printed in ("a 1.50001\nb,-2", "a 1.5\nb,2", "a 1.5\nb,-2\nc", "A 1.5\nb,-2", ""):
        assert not matches("a 1.5\n...\nb,-2", printed)


@each_page
def test_no_block_escapes(page):
    known = {"console", "pycon", "sh", "text", *EXCERPTS}
    assert [block.place for block in blocks_of(page) if block.language not in known] == []
    assert re.findall(r"\n\n( {4}.*)", prose_of(page)) == [], "give it a fence and a language"


@each_block("console")
def test_commands(block):
    before, *examples = re.split(r"^\$ ", block.text, flags=re.MULTILINE)
    assert examples and not before
    for example in examples:
        command, _, shown = example.partition("\n")
        outcome = run(command)
        is_refusal = shown.startswith("inlace: ")
        assert outcome.returncode == (2 if is_refusal else 0), f"{command}\n{outcome.stderr}"
        printed = outcome.stderr if is_refusal else outcome.stdout
        assert matches(shown, printed), f"$ {command}\n{printed}"


@each_block("pycon")
def test_python(block):
    names = {} if block.place.startswith("README") else {"inlace": inlace, "np": np}
    session = doctest.DocTestParser().get_doctest(block.text, names, block.place, None, None)
    outcome = doctest.DocTestRunner(Checker(), verbose=False).run(session, out=sys.stdout.write)
    assert outcome.attempted > 0 and outcome.failed == 0


@each_block(*EXCERPTS)
def test_excerpts(block):
    heading, *lines = block.text.splitlines()
    path = re.fullmatch(r"(?://|#) ((?:examples|tests)/\S+)", heading)
    assert path, "the first line is a comment that names the file"
    remaining = map(str.strip, (ROOT / path[1]).read_text().splitlines())
    for line in filter(None, map(str.strip, lines)):
        assert line in remaining, f"{path[1]} lacks this line, or has it earlier"


def test_every_example_program_is_built():
    listed = re.findall(r"\w+", (ROOT / "examples" / "CMakeLists.txt").read_text())
    assert {path.stem for path in (ROOT / "examples").glob("*.cpp")} <= set(listed)


@each_page
def test_make_targets_exist(page):
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    scripts = "\n".join(block.text for block in blocks_of(page) if block.language == "sh")
    named = re.findall(r"`make ([a-z-]+)", prose_of(page)) + re.findall(r"make (\w[\w-]*)", scripts)
    assert set(named) <= set(targets)


@pytest.mark.parametrize(
    "command", ["", *sorted(path.stem for path in (ROOT / "cli" / "commands").glob("*.cpp"))]
)
def test_examples_in_help(command):
    examples = re.findall(r"^  (inlace .*)", run(f"inlace {command} --help").stdout, re.MULTILINE)
    assert examples
    for example in examples:
        outcome = run(example)
        assert outcome.returncode == 0, f"{example}\n{outcome.stderr}"
