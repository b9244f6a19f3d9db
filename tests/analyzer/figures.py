"""Reads the JSON report in microseconds, the unit that the tests' traces are written in."""


def us(seconds):
    return [us(each) for each in seconds] if isinstance(seconds, list) else round(seconds * 1e6, 3)


def waits_of(report, key="by_rank"):
    """Only the kinds that occur."""
    return {kind: us(wait[key]) for kind, wait in report["waits"].items() if wait["time_s"]}


def routine(report, name):
    (found,) = [row for row in report["routines"] if row["name"] == name]
    return found


def warnings_of(report):
    return " | ".join(warning["text"] for warning in report["warnings"])


def only(counts):
    """The counts of messages that are not 0."""
    return {key: count for key, count in counts.items() if count and isinstance(count, int)}
