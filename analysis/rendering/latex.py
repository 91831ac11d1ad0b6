"""A table as LaTeX floats that need only booktabs, and fit the page.

Words wrap. A table that is still too wide or too long is cut into parts, each with the first column and
the header. Lengths are in points.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from analysis.rendering.display import Cell, Display
from analysis.rendering.latex_text import escape, line_count, split_words, width

# The text width of LaTeX's article class, which is narrower than a table* in the usual templates.
LINE = 345
PAGE_LINES = 54
CAPTION_SIZE = 1.27  # relative to the table's font size
GAP, THIN_SPACE = 6, 1.5
NARROWEST_TEXT = 50
WIDEST_NUMBER = 70  # A wider cell holds words, and may wrap.
WIDEST_HEADER = 60  # over a column of numbers
BOLD, SMALL = 1.18, 0.96
LONGEST_CAPTION_WORD = 120
# LaTeX stops when too many floats are waiting for a page.
MOST_WAITING_FLOATS = 12


@dataclass(frozen=True)
class Column:
    index: int
    is_text: bool
    detailed: bool
    width: float  # with no cell wrapped

    @property
    def least(self) -> float:
        return min(self.width, NARROWEST_TEXT) if self.is_text else self.width


class TablePart:
    """Columns that fit side by side. If space is short, wide text columns wrap and share what is left."""

    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns
        gaps = GAP * (len(columns) - 1)
        tight = gaps + sum(column.width for column in columns) > LINE
        self.wrapped = [column for column in columns if tight and column.least < column.width]
        self.fixed = ceil(gaps + sum(column.width for column in columns if column not in self.wrapped))

    def room(self, column: Column) -> float:
        return (LINE - self.fixed) / len(self.wrapped) if column in self.wrapped else column.width

    def alignment(self, column: Column) -> str:
        if column in self.wrapped:
            return rf"p{{\dimexpr(\linewidth-{self.fixed + 1}pt)/{len(self.wrapped)}\relax}}"
        # An estimate and its interval take a column each, so that both line up.
        return r"r@{\,}l" if column.detailed else "l" if column.is_text else "r"

    def header(self, column: Column, name: str) -> str:
        room = self.room(column)
        text = escape(name, room)
        if column in self.wrapped:
            return rf"\raggedright {text}"
        if width(name) > room:
            side = r"\centering" if column.detailed else r"\raggedright" if column.is_text else r"\raggedleft"
            text = rf"\parbox[b]{{{room:.1f}pt}}{{{side} {text}}}"
        centred = "c@{}" if column == self.columns[-1] else "c"
        return rf"\multicolumn{{2}}{{{centred}}}{{{text}}}" if column.detailed else text

    def row(self, row: list[Cell]) -> str:
        if len(row) == 1:
            span = len(self.columns) + sum(column.detailed for column in self.columns)
            kind = "l" if BOLD * width(row[0].text) <= LINE else r"p{\linewidth}"
            text = rf"\emph{{{escape(row[0].text, LONGEST_CAPTION_WORD)}}}"
            ragged = "" if kind == "l" else r"\raggedright"
            return rf"\addlinespace\multicolumn{{{span}}}{{@{{}}{kind}@{{}}}}{{{ragged}{text}}}"
        return " & ".join(self._cell(column, row[column.index]) for column in self.columns)

    def lines(self, row: list[Cell]) -> float:
        """About how many lines a row takes."""
        if len(row) == 1:
            return 0.5 + line_count(row[0].text, LINE)
        cells = [(column, row[column.index]) for column in self.wrapped]
        return max((line_count(cell.text, self._room_for(column, cell)) for column, cell in cells), default=1)

    def _room_for(self, column: Column, cell: Cell) -> float:
        return (self.room(column) - 1) / (BOLD if cell.strong else 1)

    def _cell(self, column: Column, cell: Cell) -> str:
        wraps = column in self.wrapped
        text = escape(cell.text, self._room_for(column, cell) if wraps else LINE)
        text = rf"\textbf{{{text}}}" if cell.strong else text
        if column.detailed:
            return rf"{text} & {{\fontsize{{7}}{{9.5}}\selectfont {escape(cell.detail, LINE)}}}"
        return rf"\raggedright {text}" if wraps else text


def latex_table(display: Display, label: str) -> str:
    parts = [(part, rows) for part in _column_groups(display) for rows in _pages(part, display)]
    floats = []
    for number, (part, rows) in enumerate(parts, start=1):
        suffix = f"Part {number} of {len(parts)}." if len(parts) > 1 else ""
        caption = escape(f"{display.caption} {display.note} {suffix}", LONGEST_CAPTION_WORD)
        header = " & ".join(part.header(column, display.header[column.index]) for column in part.columns)
        floats += [
            r"\begin{table*}[tp]",
            rf"\centering\sloppy\caption{{{caption}}}\label{{tab:{label}{f':{number}' * (number > 1)}}}",
            r"\smallskip\fontsize{8}{9.5}\selectfont\frenchspacing",
            rf"\setlength{{\tabcolsep}}{{{GAP / 2}pt}}",
            rf"\begin{{tabular}}{{@{{}}{''.join(map(part.alignment, part.columns))}@{{}}}}",
            r"\toprule",
            rf"{header} \tabularnewline",
            r"\midrule",
            *(rf"{part.row(row)} \tabularnewline" for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
            *[r"\clearpage"] * (number % MOST_WAITING_FLOATS == 0),
        ]
    return "\n".join(floats) + "\n"


def _width(cell: Cell) -> float:
    return width(cell.text) * (BOLD if cell.strong else 1)


def _column(display: Display, index: int) -> Column:
    cells = [row[index] for row in display.cells if len(row) > 1]
    detailed, name = index in display.detailed_columns, display.header[index]
    body = max(map(_width, cells), default=0)
    if detailed:
        body += THIN_SPACE + SMALL * max(width(cell.detail) for cell in cells)
    is_text = not detailed and (index in display.text_columns or body > WIDEST_NUMBER)
    header = width(name) if is_text else min(WIDEST_HEADER, max(map(width, split_words(name)), default=0))
    return Column(index, is_text, detailed, max(body, header))


def _column_groups(display: Display) -> list[TablePart]:
    first, *rest = (_column(display, index) for index in range(len(display.header)))
    groups = [[first]]
    for column in rest:
        if len(groups[-1]) > 1 and sum(each.least + GAP for each in groups[-1]) + column.least > LINE:
            groups.append([first])
        groups[-1].append(column)
    return [TablePart(group) for group in groups]


def _pages(part: TablePart, display: Display) -> Iterator[list[list[Cell]]]:
    """Each later page repeats the heading that its first row stands under."""
    header = max(line_count(display.header[column.index], part.room(column)) for column in part.columns)
    caption = CAPTION_SIZE * line_count(f"{display.caption} {display.note} Part 1 of 2.", LINE / CAPTION_SIZE)
    page: list[list[Cell]] = []
    heading: list[list[Cell]] = []
    for row in display.cells:
        if len(row) == 1:
            heading = [row]
        elif page[-1:] != heading[-1:] and sum(map(part.lines, [*page, row])) > PAGE_LINES - header - caption:
            yield page
            page = list(heading)
        page.append(row)
    yield page
