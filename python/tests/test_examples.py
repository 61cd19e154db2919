"""Each example checks its own result."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[2] / "examples" / "python").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example(example, request):
    if "import torch" in example.read_text():
        request.getfixturevalue("torch")
    runpy.run_path(str(example))
