"""The tests that BRIEF_TESTS=1 leaves out, so that a sanitizer's run fits into CI's time."""
import collections


def divide(items):
    """Leaves out the lengthy tests, and every second case of a test that starts jobs, but no way
    of sampling."""
    cases = collections.Counter()
    kept, left_out = [], []
    for item in items:
        test = item.path, item.originalname
        cases[test] += 1
        is_spare = (item.get_closest_marker("mpi") and cases[test] % 2 == 0
                    and item.path.parent.name != "sampling")
        (left_out if is_spare or item.get_closest_marker("lengthy") else kept).append(item)
    return kept, left_out
