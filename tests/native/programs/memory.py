"""A leak of 20 MB into a global, a peak of 60 MB, and 400 MB of churn."""

import numpy as np

kept = [None] * 200


def leak(index):
    kept[index] = np.empty(100_000, np.uint8)


def churn():
    for _ in range(5):
        np.empty(400_000, np.uint8)


def spike(lines):
    for index in range(600):
        lines[index] = np.empty(102_400, np.uint8)


spike([None] * 600)
for turn in range(200):
    leak(turn)
    churn()
