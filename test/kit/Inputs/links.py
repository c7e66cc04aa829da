"""Prints each link in the manual that leads nowhere, and each source file that it names and the tree lacks."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1]).resolve()
pages = [*root.glob("*.md"), *root.glob("docs/*.md"), *root.glob("utils/**/*.md")]
sources = [path for folder in ("plugin", "targets", "utils", "test", "docs") for path in (root / folder).rglob("*")]
OF_THE_READER = ("demo/", "main.c", "k.")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


for page in pages:
    text = page.read_text()
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            print(f"{page.name}: no {file}#{anchor}")
    for name in re.findall(r"`((?:utils|test|plugin|targets|docs)/[\w/.*-]+|[\w/*]+\.(?:c|h|def|py|sh))[` ]", text):
        if not name.startswith(OF_THE_READER) and not any(path.match(name) for path in sources):
            print(f"{page.name}: no {name}")
print(len(pages), "pages")
