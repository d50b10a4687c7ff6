"""Two threads do two kinds of work each. Prints the seconds of each, by the threads' clocks."""

import json
import os
import sys
import threading
import time
import zlib
from collections import Counter

SECONDS = float(sys.argv[1])
TEXT = os.urandom(60000)
NUMBERS = [n * 7919 % 10007 for n in range(20000)]
ZEROS = os.open("/dev/zero", os.O_RDONLY)


def pure_python():
    for _ in range(60000):
        pass


def keeps_gil():
    sorted(NUMBERS)


def releases_gil():
    zlib.compress(TEXT)


def system_calls():
    for _ in range(200):
        os.read(ZEROS, 65536)


def timed(kind, calls):
    start = time.thread_time()
    for _ in range(calls):
        kind()
    spent[kind.__name__] += time.thread_time() - start


def take_turns(first, second):
    """The clock is read seldom, as that invites the scheduler to let a sampler in."""
    for kind, seconds in ((first, SECONDS / 6), (second, SECONDS / 3)):
        calls = 4
        timed(kind, calls)
        while spent[kind.__name__] < 0.9 * seconds:
            more = min(4 * calls, int(calls * (seconds / spent[kind.__name__] - 1)) + 1)
            timed(kind, more)
            calls += more


spent = Counter()
other = threading.Thread(target=take_turns, args=[keeps_gil, releases_gil])
other.start()
take_turns(pure_python, system_calls)
other.join()
print(json.dumps(spent))
