"""What a report's tables and page come to on paper."""

import shutil
import subprocess

from tests.support.needs import require


def compile_tables(tables, folder):
    """The text of a plain article that holds these LaTeX tables, none of which may overrun the page."""
    require(shutil.which("pdflatex"), "pdflatex")
    body = "\\clearpage\n".join(tables)
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.tex").write_text(source)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    log = (folder / "paper.log").read_text(errors="replace")
    faults = ("Overfull", "Float too large", "Missing character")
    assert [line for line in log.splitlines() if any(fault in line for fault in faults)] == []
    return pdf_text(folder / "paper.pdf")


def pdf_text(path):
    require(shutil.which("pdftotext"), "pdftotext")
    text = subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, text=True, check=True).stdout
    return " ".join(text.split())
