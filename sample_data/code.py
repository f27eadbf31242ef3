"""Summarise a request log: traffic, errors and latency for each route."""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

# Example: GET /api/v2/orders/1847 200 12.5ms
LINE = re.compile(r"(?P<method>[A-Z]+) (?P<path>/\S*) (?P<status>\d{3}) (?P<ms>[\d.]+)ms")


@dataclass(frozen=True)
class Request:
    route: str
    status: int
    elapsed_ms: float


def parse_requests(lines: Iterable[str]) -> Iterator[Request]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        match = LINE.search(line)
        if match is None:
            raise ValueError(f"line {number}: cannot parse {line!r}")
        # /orders/1 and /orders/2 are the same route.
        path = re.sub(r"/\d+", "/{id}", match["path"])
        yield Request(f"{match['method']} {path}", int(match["status"]), float(match["ms"]))


def summarise(requests: Iterable[Request], limit: int = 10) -> Iterator[str]:
    by_route: dict[str, list[Request]] = defaultdict(list)
    for request in requests:
        by_route[request.route].append(request)

    busiest = sorted(by_route.items(), key=lambda item: -len(item[1]))
    for route, hits in busiest[:limit]:
        error_rate = sum(hit.status >= 500 for hit in hits) / len(hits)
        latency = median(hit.elapsed_ms for hit in hits)
        yield f"{route:<32} {len(hits):>8,} {error_rate:>7.1%} {latency:>8.2f} ms"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("-n", "--limit", type=int, default=10)
    args = parser.parse_args()
    with args.log.open(encoding="utf-8") as file:
        print("\n".join(summarise(parse_requests(file), args.limit)))
