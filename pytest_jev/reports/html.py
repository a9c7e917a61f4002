"""Renders the HTML templates. Every value is escaped, and a page has no external resource."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from pytest_jev.core.usage import format_dollars
from pytest_jev.reports import plots


def render_page(template_name: str, **context: object) -> str:
    environment = Environment(
        loader=PackageLoader("pytest_jev.reports", "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": format_percent, "number": format_number, "dollars": format_dollars}
    return environment.get_template(template_name).render(plots=plots, **context)


def format_percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}".replace(".0%", "%")


def format_number(value: float | None, digits: int = 2) -> str:
    return "n/a" if value is None else f"{round(value, digits):,.10g}"
