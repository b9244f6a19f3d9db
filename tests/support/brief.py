"""The tests that BRIEF_TESTS=1 leaves out, so that a sanitizer's run fits into CI's time."""
import collections


def divide(items):
    """Leaves out the lengthy tests and those in a browser. Of a test's cases it keeps every third,
    but each way of sampling."""
    cases = collections.Counter()
    kept, left_out = [], []
    for item in items:
        test = item.path, item.originalname
        cases[test] += 1
        is_spare = cases[test] % 3 != 1 and item.path.parent.name != "sampling"
        is_slow = item.get_closest_marker("lengthy") or "tab" in item.fixturenames
        (left_out if is_spare or is_slow else kept).append(item)
    return kept, left_out
