"""The number, cost and latency of a run's requests."""

import math

from msgspec import Struct

from pytest_jev.core.records import RequestRecord
from pytest_jev.core.serialization import format_count


class Usage(Struct):
    requests: int = 0
    cached: int = 0
    failed: int = 0
    tokens: int = 0
    cost: float = 0.0
    unpriced: int = 0  # successful requests whose cost is unknown
    latencies: list[float] = []
    served: set[str] = set()  # the models that answered

    def add_request(self, request: RequestRecord) -> None:
        self.cached += request.cached
        if request.served_model:
            self.served.add(request.served_model)
        if request.attempts:
            self.requests += 1
            self.failed += bool(request.error)
            self.tokens += request.tokens
            self.cost += request.cost or 0.0
            self.unpriced += request.cost is None and not request.error
            self.latencies.append(request.latency)

    def compute_latency(self, quantile: float) -> float:
        latencies = sorted(self.latencies) or [0.0]
        return latencies[int(quantile * (len(latencies) - 1) + 0.5)]

    def __str__(self) -> str:
        parts = [format_count(self.requests, "request"), f"{self.cached:,} cached"]
        if self.failed:
            parts.append(f"{self.failed:,} failed")
        parts += [f"{self.tokens:,} tokens", "cost unknown" if self.unpriced else format_dollars(self.cost)]
        if self.requests:
            parts.append(f"{self.compute_latency(0.5):.2f} s{' median' * (self.requests > 1)}")
        return ", ".join([*parts, " and ".join(sorted(self.served)) or "no model answered"])


def format_dollars(amount: float) -> str:
    if amount >= 0.1 or amount <= 0:
        return f"${amount:.2f}"
    decimals = 6 if amount >= 1e-6 else 1 - math.floor(math.log10(amount))  # two significant digits
    return f"${amount:.{decimals}f}".rstrip("0")
