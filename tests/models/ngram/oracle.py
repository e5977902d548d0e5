"""The smoothers as a textbook gives them: dictionaries and recursion, counting again for every query."""

import math
from collections import Counter
from functools import cache


class Oracle:
    """`fitted` supplies only what comes from held-out text or a regression: δ, λ and Good-Turing's r*."""

    def __init__(self, text, order, smoothing, fitted):
        sentences = [("<s>", *line.split(), "</s>") for line in text.splitlines()]
        self.order, self.smoothing, self.fitted = order, smoothing, fitted
        self.words = sorted({word for sentence in sentences for word in sentence[1:]} | {"<unk>"})
        spans = (
            (sentence, end, n)
            for sentence in sentences
            for end in range(2, len(sentence) + 1)
            for n in range(1, order + 1)
        )
        self.counts = Counter(sentence[end - n : end] for sentence, end, n in spans if n <= end)
        if "kneser-ney" in smoothing:
            before = Counter(gram[1:] for gram in self.counts)
            self.counts = Counter(
                {g: c if len(g) == order or g[0] == "<s>" else before[g] for g, c in self.counts.items()}
            )
        self.P, self.n = cache(self.P), cache(self.n)

    def n(self, order, times):
        return sum(len(gram) == order and count == times for gram, count in self.counts.items())

    def discount(self, order, c):
        n1, n2 = self.n(order, 1), self.n(order, 2)
        if self.smoothing != "modified-kneser-ney":
            return n1 / (n1 + 2 * n2) if n1 else 0.5
        n, D = [self.n(order, times) for times in range(5)], [0]
        if all(n[1:4]):
            D = [k - (k + 1) * n1 / (n1 + 2 * n2) * n[k + 1] / n[k] for k in (1, 2, 3)]
        return (D if min(D) > 1e-12 else [0.5, 1, 1.5])[min(c, 3) - 1]

    def adjusted(self, order, c):
        fitted = self.fitted[order - 1]
        return dict(zip(fitted["r"], fitted["r_star"], strict=True)).get(c, c)

    def P(self, w, h):
        V, order, name = len(self.words), len(h) + 1, self.smoothing
        seen = {word: self.counts[*h, word] for word in self.words if self.counts[*h, word]}
        c, C, T = seen.get(w, 0), sum(seen.values()), len(seen)
        if name == "mle":
            return c / C if C else 0
        if name in ("add-one", "add-delta"):
            delta = 1 if name == "add-one" else self.fitted[0]["delta"]
            return (c + delta) / (C + delta * V)
        if name == "good-turing":
            if not C:
                return 1 / V
            weights = {
                word: self.adjusted(order, seen[word]) if word in seen else self.fitted[order - 1]["c0"]
                for word in self.words
            }
            return weights[w] / sum(weights.values())
        lower = self.P(w, h[1:]) if h else 1 / V
        if name == "stupid-backoff":
            return c / C if c or not h else 0.4 * lower
        if not C:
            return lower
        if name == "witten-bell":
            return (c + T * lower) / (C + T)
        if name == "jelinek-mercer":
            lambdas = self.fitted[order - 1]["lambdas"]
            weight = lambdas[min(int(math.log2(C)), len(lambdas) - 1)]
            return weight * c / C + (1 - weight) * lower
        if name == "katz":
            kept = sum(self.adjusted(order, count) for count in seen.values())
            total = kept if h and T == V else C + (kept == C)
            if not h:
                return self.adjusted(order, c) / total + (1 - kept / total) / V
            unseen = sum(self.P(word, h[1:]) for word in self.words if word not in seen)
            return self.adjusted(order, c) / total if c else (1 - kept / total) * lower / unseen
        freed = sum(self.discount(order, count) for count in seen.values())
        return (c - self.discount(order, c) if c else 0) / C + freed / C * lower

    def sentence(self, line):
        tokens = ["<s>", *(word if word in self.words else "<unk>" for word in line.split()), "</s>"]
        return [self.P(tokens[at], tuple(tokens[max(at - self.order + 1, 0) : at])) for at in range(1, len(tokens))]
