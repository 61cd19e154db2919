"""The README and the pages of docs/, taken apart."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    place: str
    language: str
    text: str


def blocks_of(page):
    text = page.read_text()
    for match in FENCED.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        yield Block(f"{page.name}:{line}", *match.groups())


def prose_of(page):
    return FENCED.sub("", page.read_text())


each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def each_block(*languages):
    blocks = [block for page in PAGES for block in blocks_of(page) if block.language in languages]
    assert blocks
    return pytest.mark.parametrize("block", blocks, ids=lambda block: block.place)
