"""Writes the table and the chart: always beside the records, and into the manual if it may."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import chart
import table
from rows import Record

BEGIN = "<!-- make bench writes from here -->"
END = "<!-- to here -->"
CHART = "performance.svg"


def with_section(page: str, section: str) -> str:
    before, begin, rest = page.partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"the page lacks the line {BEGIN} or the later line {END}")
    return f"{before}{begin}\n\n{section}\n\n{end}{after}"


def write(records: Sequence[Record], folder: Path, page: Path, even_with_gaps: bool) -> str:
    """Says what it did. A run on a lesser machine must not wipe the page's rows unawares."""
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
    return f"The table and the chart are in {page}."
