"""The manual's links lead somewhere, and its recipes are the demo's own code."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_the_recipes_are_the_demos():
    recipes = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    _, *classes = (ROOT / "world/townsfolk.py").read_text(encoding="utf-8").split("\n\n\nclass ")
    assert len(classes) == 5 and all(each.strip() in recipes for each in classes)
