"""Every sample has its whole stack, in the frames that differ most between processors."""
import pytest

from support.sampled import OPTIMISED, is_under, seconds


def test_stacks_are_whole_in_stubs_leaves_large_frames_and_handlers(job):
    job.needs_timer()
    signed = ["-mbranch-protection=standard"] * (job.build.settings["processor"] == "aarch64")
    program = job.programs.compile("sampling/frames.c", *OPTIMISED, *signed, "-fno-builtin",
                                   "-Wl,-z,now", "-lrt")
    archive = job.trace(1, [program], SAMPLE="timer", SAMPLE_RATE=1000)
    expected = {("calls_library",): 0.3, ("large_frame", "varying_frame"): 0.2,
                ("in_handler", "interrupted_leaf"): 0.2}
    assert {stack: seconds(archive, *stack, "frames", "main") for stack in expected} == {
        stack: pytest.approx(length_s, rel=0.5) for stack, length_s in expected.items()}
    running = [sample for sample in archive.samples if sample.state == "cpu time"]
    inside = [index for index, sample in enumerate(running) if is_under(sample, ["frames"])]
    assert [sample.site.functions() for sample in running[inside[0]:inside[-1]]
            if is_under(sample, ["[unknown callers]"])] == []
