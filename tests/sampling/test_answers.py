"""Real runs get their true answer, as a trace and as a profile."""
import json
import shutil

import pytest

from support.programs import marked_line, output_of
from support.sampled import OPTIMISED

pytestmark = pytest.mark.lengthy

ON_THE_MACHINE = {"busy_node", "shared_cpus", "oversubscribed", "os_noise"}


def first_finding(job, mode, *arguments):
    """On the program. Other work on the machine rightly gets a finding of its own, and if it can
    explain all the waiting, the report says to run again."""
    for _ in range(3):
        shutil.rmtree(job.directory, ignore_errors=True)
        job.run(2, [job.programs.compile("sampling/answers.c", *OPTIMISED), *arguments], MODE=mode)
        report = job.stats()
        findings = [each for each in report["findings"] if each["kind"] not in ON_THE_MACHINE]
        if findings or not any("held back" in each["text"] for each in report["findings"]):
            break
    assert findings, report["findings"]
    return report, findings[0]


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_the_third_hottest_function_is_the_one_to_blame(job, mode):
    job.needs_timer()
    report, finding = first_finding(job, mode)
    assert [each["function"] for each in report["functions"][:3]] == ["hottest", "second", "third"]
    assert (finding["function"], finding["rank"]) == ("third", 1)
    assert f"third (answers.c:{marked_line('sampling/answers.c', 'third')})" in finding["text"]


def test_the_gain_of_a_real_run(job):
    """A step takes 207 ms of CPU time, 35 ms less with `third` balanced, and 40 ms less with
    `hottest` halved. Other work on the machine stretches the run, and widens the range."""
    job.needs_timer()
    _, finding = first_finding(job, "trace")

    def predict(*changes):
        words = [f"--what-if={change}" for change in changes]
        report = json.loads(output_of(job.build.stats, "-f", "json", *words, job.directory))
        return report["what_if"]

    assert predict(finding["what_if"])["gain_s"] == finding["gain_s"]
    for change, saved in ("balance:third", 35 / 207), ("faster:hottest=2", 40 / 207):
        what_if = predict(change)
        assert what_if["low_s"] < (1 - saved) * what_if["base_wall_s"] < what_if["high_s"]


def test_one_rank_writes_text(job):
    job.needs_timer()
    _, finding = first_finding(job, "trace", "numbers.txt")
    assert [finding[key] for key in ("kind", "rank", "function", "line")] == [
        "serial_output", 0, "save", marked_line("sampling/answers.c", "save")]
    assert "writing text files" in finding["text"]
