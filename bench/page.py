"""Writes the table and the chart: always beside the records, and into the docs if it may."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import chart
import table
from rows import Record

BEGIN = "<!-- make bench writes from here -->"
END = "<!-- to here -->"
CHART = "performance.svg"
# The README's rows: one or two for each kind of job, won or lost.
HEADLINES = [
    ("Gaussian sum, 262,144², f32", "cuda"),
    ("Gaussian sum, 262,144², f64", "cuda"),
    ("Gaussian sum on one set, 262,144², f32", "cuda"),
    ("logsumexp of Gaussians, 262,144², f32", "cuda"),
    ("Gaussian sums, 4,096 clouds of 256, f32", "cuda"),
    ("Gaussian sums, 4,096 clouds of 16 to 1,000, f32", "cuda"),
    ("16 nearest among 1,000,000 in 3-D, f32", "cuda"),
    ("Lennard-Jones forces with the list kept, 1,000,000 atoms at 2.5 σ, f32", "cuda"),
    ("Gaussian sum, 64 features, 65,536², f32", "cuda"),
    ("Gaussian sum, 784 features in 100 clusters, 32,768², f32", "cuda"),
    ("10 nearest, 128 features, 10,000 x 1,000,000, f32", "cuda"),
    ("Coulomb sum at 3e-4, 1,000,000 points, uniform, f32", "cuda"),
    ("Coulomb sum at 1e-3, 1,000,000 points, Plummer, f64", "cpu"),
    ("sum of a cross-entropy, 2^26, f32", "cuda"),
    ("GB obc2, 16,090 atoms, f32", "cuda"),
    ("GB obc2, 8,279 atoms, f32", "cuda"),
    ("GB obc2, 16,090 atoms, f32", "cpu"),
    ("W2, 96 points x 16,384 nodes, f64", "cuda"),
    ("Genz 8-D, worst of six families", "cuda"),
    ("Genz 8-D with compiling, worst of six families", "cuda"),
    ("1,000,000 Gaussian spots of 5x5, f32, host to host", "cuda"),
    ("1,000,000 Gaussian spots of 5x5, f32, on the device", "cuda"),
    ("`curve_fit` of 100 points, called again", "cpu"),
    ("`quad` of a Gaussian, called again", "cpu"),
]


def with_section(page: str, section: str) -> str:
    before, begin, rest = page.partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"the page lacks the line {BEGIN} or the later line {END}")
    return f"{before}{begin}\n\n{section}\n\n{end}{after}"


def write(records: Sequence[Record], folder: Path, root: Path, even_with_gaps: bool) -> str:
    """Says what it did. A run on a lesser machine must not wipe the pages' rows unawares."""
    page, readme = root / "docs" / "performance.md", root / "README.md"
    section = f"![The ratios of the table below]({CHART})\n\n{table.markdown(records)}"
    copy = folder / page.name
    folder.mkdir(parents=True, exist_ok=True)
    copy.write_text(f"{section}\n")
    (folder / CHART).unlink(missing_ok=True)
    try:
        chart.draw(table.shown_rows(records), folder / CHART)
    except ModuleNotFoundError as error:
        return f"The table is in {copy}. Its chart, and so {page}, need {error.name}."
    if (gaps := table.gaps(records)) and not even_with_gaps:
        kept = f"{page} is unchanged, since these rows are absent. --replace-page writes it anyway."
        return "\n".join([f"The table and the chart are in {copy}.", kept, *gaps])
    page.write_text(with_section(page.read_text(), section))
    shutil.copyfile(folder / CHART, page.parent / CHART)
    readme.write_text(with_section(readme.read_text(), table.excerpt(records, HEADLINES)))
    return f"The table and the chart are in {page}, and an excerpt is in {readme}."
