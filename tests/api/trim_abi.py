"""Usage: trim_abi.py BASELINE CURRENT

Cuts each struct in CURRENT that opens with `size` back to its size in BASELINE, since it may grow
at its end. abidiff's own rule for that also hides changes to the members that were there.
"""

import sys
from xml.etree import ElementTree


def trim(baseline: str, current: str) -> None:
    sizes = {
        struct.get("name"): int(struct.attrib["size-in-bits"])
        for struct in ElementTree.parse(baseline).iterfind(".//class-decl[@size-in-bits]")
        if struct.find("data-member[1]/var-decl[@name='size']") is not None
    }
    document = ElementTree.parse(current)
    for struct in document.iterfind(".//class-decl[@size-in-bits]"):
        size = sizes.get(struct.get("name"))
        if size is None or int(struct.attrib["size-in-bits"]) <= size:
            continue
        struct.set("size-in-bits", str(size))
        for member in struct.findall("data-member"):
            if int(member.attrib["layout-offset-in-bits"]) >= size:
                struct.remove(member)
    document.write(current)


if __name__ == "__main__":
    trim(*sys.argv[1:])
