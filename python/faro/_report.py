import html
import os
from pathlib import Path


class Report:
    """The page about all that a Context has run: its stages, tasks, memory and traffic. A notebook shows it.

    Only rank 0 has the page. On any other, `html` is empty, and `save` does nothing.
    """

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page, which needs no other file."""
        if self.html:
            Path(path).write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return "<faro.Report: save() writes it as HTML>"

    def _repr_html_(self) -> str:
        page = html.escape(self.html)
        return f'<iframe sandbox="allow-scripts" style="width: 100%; height: 40em; border: 0" srcdoc="{page}"></iframe>'
