"""Fills the templates of the HTML pages. All text is escaped; only pictures that were drawn here go in as markup."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from attrigram.data.results import shown
from attrigram.report.canvas import Canvas


def inline(picture: Canvas | str) -> Markup:
    svg = picture.svg().decode() if isinstance(picture, Canvas) else picture
    return Markup(svg[svg.index("<svg") :])


def _text(value: Any) -> Any:
    return shown(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    loader = PackageLoader("attrigram_templates", "pages")
    options: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "keep_trailing_newline": True}
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, finalize=_text, **options)


def page(template: str, title: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html.j2").render(title=title, **values)
