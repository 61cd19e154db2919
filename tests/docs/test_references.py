"""What the manual says of the tree is so: its links, its paths and its numbers."""

import re

from manual import PAGES, ROOT, each_page, prose_of

LINK = re.compile(r'\[([^]]+)\]\(([^)#\s]*)(?:#([^)\s]+))?(?: "([^"]+)")?\)')


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def arithmetic(expression):
    assert re.fullmatch(r"[\d.e*<+\-() ]+", expression), f"'{expression}' is no plain number"
    return eval(expression)


def stated(text):
    text = text.replace(",", "").replace("^", "**")
    return arithmetic(text.replace(" MiB", " << 20").replace(" GiB", " << 30"))


def constant(name, path):
    definitions = re.findall(rf"(?<![\w.]){name} = ([^;\n]+)", path.read_text())
    assert len(definitions) == 1, f"{path} defines {name} {len(definitions)} times"
    plain = re.sub(r"std::\w+\{(\d+)\}", r"\1", definitions[0]).replace("'", "")
    return str(arithmetic(plain.replace("INT32_MAX", "2**31 - 1")))


@each_page
def test_links_lead_somewhere(page):
    for _, path, anchor, _ in LINK.findall(prose_of(page)):
        target = page.parent / path if path else page
        assert path.startswith("https:") or target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@each_page
def test_paths_exist(page):
    folders = "bench|cli|docs|examples|include|python|scripts|src|tests"
    paths = re.findall(rf"`((?:{folders})/[\w/.-]+)[` ]", prose_of(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_leads_to_every_page():
    readme, *pages = PAGES
    assert set(pages) <= {ROOT / path for _, path, _, _ in LINK.findall(prose_of(readme))}


@each_page
def test_numbers_are_those_of_the_code(page):
    for text, path, _, title in LINK.findall(prose_of(page)):
        if title:
            name = re.search(r"[A-Za-z_]\w*", title)[0]
            value = arithmetic(title.replace(name, constant(name, page.parent / path)))
            assert stated(text) == value, f"{name} in {path}"


def test_error_bounds_are_those_that_are_tested():
    page = prose_of(ROOT / "docs" / "precision.md")
    rows = re.findall(r"^\| `(.+?)`.*?((?: \| [\d.]+){6}) \|$", page, re.MULTILINE)
    names = {"x / y": "div", "x / sqrt(y)": "div by sqrt"}
    shown = [(names.get(name, name), numbers.split(" | ")[1:]) for name, numbers in rows]
    entries = re.findall(
        r'^    \{(?:CMATH\((\w+)|"([^"]+)")(?:(?!^    \{).)*?(\{\{[\d.,{} ]+\}\})',
        (ROOT / "tests" / "math" / "bounds.hpp").read_text(),
        re.MULTILINE | re.DOTALL,
    )
    tested = [(a or b, re.findall(r"[\d.]+", numbers)) for a, b, numbers in entries]
    assert shown and sorted(shown) == sorted(tested)


def test_every_limit_names_its_constant():
    text = prose_of(ROOT / "docs" / "limits.md")
    tables = re.findall(r"\| what \| at most \|\n.*\n((?:\|.*\n)+)", text)
    rows = "".join(tables).splitlines()
    assert rows
    assert [row for row in rows if not row.endswith('") |')] == []
