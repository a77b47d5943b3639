"""Made-up records, for the commands that read them."""

import json
import statistics
from pathlib import Path
from typing import Any

FORCES = "silicon-32768/forces/gpu/mixed"
NOISE = (0.996, 1.003, 1.0, 0.998, 1.004)


def timing(name: str, times: list[float], **counters: Any) -> list[dict[str, Any]]:
    """A row for each time, in microseconds, then the median's."""
    def row(time: float, **more: Any) -> dict[str, Any]:
        return {"name": name, "run_name": name, "iterations": 100, "real_time": time, "cpu_time": time,
                "time_unit": "us", **more}
    return [*(row(time, run_type="iteration", repetition_index=i) for i, time in enumerate(times)),
            {**row(statistics.median(times), run_type="aggregate", aggregate_name="median"),
             "name": f"{name}_median", "processes": len(times), **counters}]


def steady(name: str, time: float, **counters: Any) -> list[dict[str, Any]]:
    return timing(name, [time * noise for noise in NOISE], **counters)


def check(name: str = FORCES, status: str = "pass", **details: Any) -> dict[str, Any]:
    return {"name": name, "status": status, "value": 0.1, "limit": 1, **details}


def write_record(path: Path, rows: list[dict[str, Any]], checks: "list[dict[str, Any]] | None" = None,
                 **context: Any) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    context = {"format_version": 1, "date": "2026-01-01T02:00:00+00:00", "gpu": "A GPU", "cpu": "A CPU",
               "kernel_hash": "0123456789abcdef", "driver": "1", **context}
    path.write_text(json.dumps({"context": context, "checks": [check()] if checks is None else checks,
                                "benchmarks": rows}))
    return path


def scale_times(path: Path, factor: float) -> None:
    """Makes every timing of a real record `factor` times its median, with little noise."""
    record = json.loads(path.read_text())
    medians = [row for row in record["benchmarks"] if row.get("aggregate_name") == "median"]
    record["benchmarks"] = [row for median in medians for row in steady(median["run_name"], factor * median["real_time"])]
    path.write_text(json.dumps(record))
