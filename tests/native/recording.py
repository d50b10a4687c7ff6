"""Writes perf.data, for what no machine at hand records."""

import struct

IP, TID, TIME, READ, CALLCHAIN, PERIOD, BRANCHES = 1, 2, 4, 16, 32, 256, 2048
RAW, REGISTERS, STACK, IDENTIFIER = 1024, 4096, 8192, 65536
USUAL = IDENTIFIER | IP | TID | TIME | PERIOD | CALLCHAIN
KERNEL, USER, DEFERRED = (2**64 - number for number in (128, 512, 640))
CODE = 0x400000


def words(*values):
    return struct.pack(f"{len(values)}Q", *values)


def text(value):
    data = str(value).encode() + b"\0"
    return data + bytes(-len(data) % 8)


def record(kind, body, misc=2):
    return struct.pack("IHH", kind, misc, 8 + len(body)) + body


class Recording:
    """In the form that perf writes to a pipe, or with as_file() in the other."""

    def __init__(self):
        self.events, self.records = [], []

    def event(self, name, fields=USUAL, read_format=0, branches=0, registers=0, flags=0, kind=0):
        number = len(self.events) + 1
        start = struct.pack("IIQQQQQ", kind, 96, 0, 1, fields, read_format, 1 << 18 | flags)
        attr = start + bytes(24) + words(branches, registers, 0)
        self.events.append((attr, number))
        self.records.append(record(78, words(2, number) + text(name)))
        return number

    def add(self, kind, body, time, pid=7, tid=None, misc=2):
        trailer = struct.pack("iiQQ", pid, tid or pid, time, 1)
        self.records.append(record(kind, body + trailer, misc))

    def comm(self, name, time=0, pid=7):
        self.add(3, struct.pack("ii", pid, pid) + text(name), time, pid)

    def mmap(self, path, time=0, start=CODE, pid=7, build_id=b"", size=0x100000):
        identity = struct.pack("B3x20s", len(build_id), build_id)
        body = struct.pack("iiQQQ", pid, pid, start, size, 0) + identity + words(5) + text(path)
        self.add(10, body, time, pid, misc=2 | (1 << 14 if build_id else 0))

    def fork(self, child, time, parent=7):
        self.add(7, struct.pack("iiiiQ", child, parent, child, parent, time), time, child)

    def sample(self, chain, time, period=1, event=1, pid=7, counts=b"", rest=b""):
        start = words(event, 0) + struct.pack("iiQQ", pid, pid, time, period)
        self.records.append(record(9, start + counts + words(len(chain), *chain) + rest))

    def as_pipe(self):
        events = (record(64, attr + words(number)) for attr, number in self.events)
        return b"PERFILE2" + words(16) + b"".join((*events, *self.records))

    def as_file(self):
        count, data = len(self.events), b"".join(self.records)
        ids = words(*(number for _, number in self.events))
        table = b"".join(attr + words(104 + 8 * (n - 1), 8) for attr, n in self.events)
        start = 104 + 8 * count
        header = words(104, 112, start, len(table), start + len(table), len(data), *[0] * 6)
        return b"PERFILE2" + header + ids + table + data
