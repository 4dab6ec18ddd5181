"""Run notebooks/report.ipynb on the file that DATA names, and save the page and the edge table."""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert import HTMLExporter

HERE = Path(__file__).parent


def announce(cell: nbformat.NotebookNode, cell_index: int) -> None:
    """Name each section as it starts."""
    if cell.source.startswith("## "):
        print(cell.source.splitlines()[0].removeprefix("## "), file=sys.stderr)


def main() -> None:
    """Write both files, or leave any earlier ones as they are and say what went wrong."""
    data = Path(os.environ.get("DATA", "")).expanduser().absolute()
    if not data.is_file():
        sys.exit(f"Name your table, as in: make report DATA=my.csv. There is no file {data}.")
    # Tables of one name in different folders are common.
    name = f"{data.resolve().parent.name}-{data.name}".replace(".", "-")
    folder = Path(os.environ.get("OUT") or Path("build/report", name)).expanduser().absolute()
    folder.mkdir(parents=True, exist_ok=True)
    notebook = nbformat.read(HERE.parent / "notebooks/report.ipynb", 4)
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        client = NotebookClient(
            notebook,
            extra_arguments=["--log-level=ERROR"],
            on_cell_start=announce,
            coalesce_streams=True,
        )
        try:
            client.execute(cwd=draft, env=os.environ | {"DATA": str(data)})
        except CellExecutionError as error:
            hint = "\nGive keywords to make in capitals, as in: INDEX=none" * ("=" in error.evalue)
            sys.exit(f"No report was made. {error.evalue}{hint}")
        notebook.cells = [
            c for c in notebook.cells if "book-only" not in c.metadata.get("tags", ())
        ]
        exporter = HTMLExporter(template_file=str(HERE / "page.html.j2"))
        page = exporter.from_notebook_node(notebook, {"table": data.name})[0]
        Path(draft, "report.html").write_text(page, encoding="utf-8")
        for file in ("edges.csv", "report.html"):
            print(Path(draft, file).replace(folder / file))


if __name__ == "__main__":
    main()
