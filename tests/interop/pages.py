"""The code in the documentation, as files."""

import re

from tests.support.stack import CHECKOUT


def write_examples(page, folder):
    """Each Python block starts with a comment that names its file."""
    text = (CHECKOUT / "docs" / f"{page}.md").read_text()
    for block in re.findall(r"^```python\n(.*?)^```", text, re.M | re.S):
        path = folder / re.match(r"# (\S+\.py)\n", block)[1]
        path.parent.mkdir(exist_ok=True)
        path.write_text(block)
