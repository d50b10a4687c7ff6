"""Encodes, parses and sorts records, for as many seconds as its argument says."""

import json
import re
import sys
import time

end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    records = [{"id": n, "name": f"item-{n * 7919 % 1000}"} for n in range(500)]
    parsed = sorted(json.loads(json.dumps(records)), key=lambda record: record["name"])
    sum(len(re.findall(r"\d+", record["name"])) for record in parsed)
