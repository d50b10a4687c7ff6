"""The statistics of the regression check, written again with NumPy and SciPy.

It takes a table of counts, with a row for each run and a column for each function.
"""

import numpy as np
from scipy import stats

PRIOR = 8


def factor(growth):
    return ((4 + growth) / (4 - growth)) ** 2


def first_growth(d, m, log_totals):
    ratio = np.exp(-log_totals)
    by_totals = 4 * (ratio**0.5 - 1) / (ratio**0.5 + 1)
    nearest = (d / m)[np.argmin(abs(d / m - by_totals))]
    vote = nearest if abs(by_totals) > 0.02 and abs(nearest - by_totals) < 0.1 else 0
    values, weights = np.append(d / m, vote), np.append(m, m.max())
    order = np.argsort(values, kind="stable")
    return values[order][np.argmax(np.cumsum(weights[order]) > weights.sum() / 2)]


def robust_fit(d, columns, variance, start, ridge):
    line = np.array(start, float)
    for _ in range(10):
        weights = np.maximum(0, 1 - (d - columns @ line) ** 2 / (16 * variance)) ** 2 / variance
        normal = columns.T @ (columns * weights[:, None]) + np.diag(ridge)
        line = np.linalg.solve(normal, columns.T @ (weights * d))
    return line, 1 / normal[0, 0]


def changes(before, after):
    """For functions that both sides have: each one's change and the half of its 95% interval."""
    sides = [np.array(side, float) for side in (before, after)]
    totals = [side.sum(axis=1) for side in sides]
    shares = [side / total[:, None] for side, total in zip(sides, totals, strict=True)]
    samples = stats.hmean(np.concatenate(totals))
    y = [2 * np.sqrt(samples * share + 3 / 8) for share in shares]
    d = y[1].mean(axis=0) - y[0].mean(axis=0)
    m = (y[1].mean(axis=0) + y[0].mean(axis=0)) / 4
    r = np.concatenate([side - side.mean(axis=0) for side in y])
    x = np.concatenate([np.log(total) - np.log(total).mean() for total in totals])
    h = 1 / len(before) + 1 / len(after)
    log_totals = np.log(totals[1]).mean() - np.log(totals[0]).mean()

    u = 1 / (x @ x + 1 / (0.4 * m) ** 2)
    b = u * (x @ r)
    f = len(x) - 2 - u * (x @ x)
    s2 = ((r - np.outer(x, b)) ** 2).sum(axis=0) / f
    pooled = (PRIOR * max(1, np.median(s2)) + f * s2) / (PRIOR + f)
    v = np.maximum.reduce([s2, pooled, 1 - (shares[0].mean(axis=0) + shares[1].mean(axis=0)) / 2])

    (k,), _ = robust_fit(d, m[:, None], v * h, [first_growth(d, m, log_totals)], [0])
    load = doubted = log_totals + np.log(factor(k))
    (_, by_slopes), _ = robust_fit(d, np.column_stack([m, b]), v * h, [k, 0], [0, 1 / 0.3**2])
    if abs(load - by_slopes) > 0.05 + 3 / np.sqrt((b**2 / (v * h)).sum()):
        load, doubted = by_slopes, min(abs(load), 0.3)

    e, variance = d - load * b, v * (h + doubted**2 * u)
    (k,), k_variance = robust_fit(e, m[:, None], variance, [first_growth(e, m, log_totals)], [0])
    error = np.sqrt(variance + m**2 * k_variance)
    error *= np.clip(np.quantile(abs(e - k * m) / error, 0.75) / 1.15, 1, 1.5)
    to_share = m / (samples * np.sqrt(factor(k)))
    return (e - k * m) * to_share, error * to_share * stats.t.ppf(0.975, f + PRIOR)
