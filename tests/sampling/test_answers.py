"""Real runs get their true answer, as a trace and as a profile."""
import pytest

from support.programs import marked_line
from support.sampled import OPTIMISED

pytestmark = pytest.mark.lengthy

ON_THE_MACHINE = {"busy_node", "shared_cpus", "oversubscribed", "os_noise"}


def first_finding(job, mode, *arguments):
    """On the program: other work on the machine rightly gets a finding of its own."""
    job.run(2, [job.programs.compile("sampling/answers.c", *OPTIMISED), *arguments], MODE=mode)
    report = job.stats()
    findings = [each for each in report["findings"] if each["kind"] not in ON_THE_MACHINE]
    assert findings, report["findings"]
    return report, findings[0]


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_the_third_hottest_function_is_the_one_to_blame(job, mode):
    job.needs_timer()
    report, finding = first_finding(job, mode)
    assert [each["function"] for each in report["functions"][:3]] == ["hottest", "second", "third"]
    assert (finding["function"], finding["rank"]) == ("third", 1)
    assert f"third (answers.c:{marked_line('sampling/answers.c', 'third')})" in finding["text"]


def test_one_rank_writes_text(job):
    job.needs_timer()
    _, finding = first_finding(job, "trace", "numbers.txt")
    assert [finding[key] for key in ("kind", "rank", "function", "line")] == [
        "serial_output", 0, "save", marked_line("sampling/answers.c", "save")]
    assert "writing text files" in finding["text"]
