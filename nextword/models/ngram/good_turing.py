"""Good-Turing's adjusted counts: r* = (r + 1) N_{r+1} / N_r, where N_r n-grams were seen r times."""

from typing import NamedTuple

import numpy as np

from nextword.results import Fitted

_COMMON = 256  # nearly all counts are below this, and go through a table


class Adjusted(NamedTuple):
    """r* for some counts r. Any other count stays as it is."""

    r: list[int]
    r_star: list[float]
    fallback: bool = False

    def of(self, count: np.ndarray) -> np.ndarray:
        adjusted = self._look_up(np.arange(_COMMON)).take(count, mode="clip")
        large = np.flatnonzero(count >= _COMMON)
        adjusted[large] = self._look_up(count[large])
        return adjusted

    def _look_up(self, count: np.ndarray) -> np.ndarray:
        at = np.searchsorted(self.r, count)
        return np.where(np.append(self.r, -1)[at] == count, np.append(self.r_star, 0)[at], count)

    def described(self) -> Fitted:
        return self._asdict()


def simple_good_turing(count: np.ndarray) -> tuple[Adjusted, float]:
    """Gale and Sampson (1995). Also returns the count set aside for unseen n-grams, N₁."""
    frequency = np.bincount(count, minlength=2)
    r = np.flatnonzero(frequency[1:]) + 1
    n, total = frequency[r].astype(np.float64), float(count.sum())
    if len(r) < 2 or not frequency[1]:
        # No line to fit, or nothing seen once: take half a count from every n-gram.
        return Adjusted(r.tolist(), (r - 0.5).tolist(), fallback=True), 0.5 * float(n.sum())
    # Spread each N_r over the gap to its neighbours, and fit log Z = a + b log r.
    before, after = np.append(0, r[:-1]), np.append(r[1:], 2 * r[-1] - r[-2])
    slope = np.polyfit(np.log(r), np.log(2 * n / (after - before)), 1)[0]
    smoothed = (r + 1) * (1 + 1 / r) ** slope
    n_next = np.append(frequency, 0)[r + 1]
    turing = (r + 1) * n_next / n
    # Turing's estimate stands until it first fails to differ significantly from the smoothed one.
    deviation = (r + 1) / n * np.sqrt(n_next * (1 + n_next / n))
    trusted = np.logical_and.accumulate((n_next > 0) & (np.abs(turing - smoothed) > 1.96 * deviation))
    r_star = np.where(trusted, turing, smoothed)
    r_star *= (total - n[0]) / (n * r_star).sum()
    return Adjusted(r.tolist(), r_star.tolist()), float(n[0])


def katz_counts(counts_of_counts: list[int]) -> Adjusted:
    """Katz (1987) discounts counts up to k = 5. On little text, k is the largest that gives 0 < d_r < 1."""
    n = [0, *counts_of_counts]
    for k in range(5, 1, -1):
        if not all(n[1 : k + 2]) or (k + 1) * n[k + 1] >= n[1]:
            continue
        common = (k + 1) * n[k + 1] / n[1]
        d = [((r + 1) * n[r + 1] / (r * n[r]) - common) / (1 - common) for r in range(1, k + 1)]
        if all(0 < d_r < 1 for d_r in d):
            return Adjusted(list(range(1, k + 1)), [r * d_r for r, d_r in enumerate(d, 1)])
    return Adjusted([1, 2, 3, 4, 5], [r - 0.5 for r in range(1, 6)], fallback=True)
