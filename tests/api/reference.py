"""Rewrites the reference at the end of docs/c-api.md from the public headers."""

import re

from headers import ROOT, Declaration, read_headers

PAGE = ROOT / "docs" / "c-api.md"
MARKER = "<!-- The rest is made from the headers by `make docs`. Edit those, not this. -->\n"


def _markdown(comment: str) -> str:
    """Tags become a list, and names and quoted keys become code."""
    text = re.sub(r"^@param (\w+) +", r"- `\1`: ", comment, flags=re.MULTILINE)
    text = re.sub(r"^@return ", "- Returns ", text, flags=re.MULTILINE)
    text = re.sub(r"^ +", "  ", text, flags=re.MULTILINE)
    token = r'`[^`]*`|"[^"\n]*"|\b(?:flame|FLAME)_\w*(?:\(\))?'
    return re.sub(token, lambda found: f"`{found[0].strip('`')}`", text)


def _entry(declaration: Declaration) -> str:
    code = declaration.code
    if declaration.function:
        heading = f"#### {declaration.function}\n\n"
        code = code.removeprefix("FLAME_API ").replace("\n" + " " * len("FLAME_API "), "\n")
        return f"{heading}```c\n{code}\n```\n\n{_markdown(declaration.comment)}\n"
    return f"{_markdown(declaration.comment)}\n\n```c\n{code}\n```\n"


def current_page() -> str:
    headers = read_headers()
    links = [f"[{header.name}](#{header.name.replace('.', '')})" for header in headers]
    parts = [PAGE.read_text().split(MARKER)[0] + MARKER, " ·\n".join(links) + "\n"]
    for header in headers:
        parts.append(f"### {header.name}\n\n{_markdown(header.comment)}\n")
        # Types come first, so that none seems to belong to a function's heading.
        parts += map(_entry, sorted(header.declarations, key=lambda each: bool(each.function)))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(current_page())
