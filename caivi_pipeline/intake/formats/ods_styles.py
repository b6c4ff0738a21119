"""The styles of an OpenDocument workbook that change what a cell says."""

from xml.etree.ElementTree import Element

_STYLE, _NUMBER = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("style", "datastyle"))


class Styles:
    """Sets of styles, by name. `common` is the part that has the named ones."""

    def __init__(self, common: Element) -> None:
        self.struck: set[str] = set()
        self.struck_as_shown: set[str] = set()  # the same, by the names that a user sees
        self.struck_by_rule: set[str] = set()  # those that turn into one of them on some condition
        self.fixed: set[str] = set()  # those that set how many decimals show, under which 1.1 is meant as 1.1
        self._fixed_formats: set[str | None] = set()
        self.add(common)

    def add(self, part: Element) -> None:
        """Take in the styles of one more part."""
        for form in part.iter(_NUMBER + "number-style"):
            if any(piece.get(_NUMBER + "decimal-places", "0") != "0" for piece in form):
                self._fixed_formats.add(form.get(_STYLE + "name"))
        styles = [(style.get(_STYLE + "name", ""), style) for style in part.iter(_STYLE + "style")]
        for name, style in styles:
            lines = [line for each in style if (line := each.get(_STYLE + "text-line-through-style"))]
            if lines[0] != "none" if lines else style.get(_STYLE + "parent-style-name") in self.struck:
                self.struck.add(name)
                self.struck_as_shown.add(style.get(_STYLE + "display-name", name))
            if style.get(_STYLE + "data-style-name") in self._fixed_formats:
                self.fixed.add(name)
        for name, style in styles:
            if not self.struck.isdisjoint(rule.get(_STYLE + "apply-style-name") for rule in style):
                self.struck_by_rule.add(name)
