"""The public surface never shrinks or changes, and it is all in the manual."""

import re

import listing
import pytest

SHARED = "scene", "find", "layers", "ignore"  # keywords that are told of once, for many calls

pytestmark = pytest.mark.usefixtures("enabled")


def check(before, now):
    assert listing.broken(before, now) == [], "Users' programs or files rely on these: keep them"
    assert sorted(now - before) == [], (
        "If these are meant to be public for ever, put them in the manual and run tools/freeze.py. "
        "If not, hide them, or mark them as Kiln's own in tests/surface/listing.py"
    )


def reports():
    return {line for line in listing.pinned() if line.startswith("report ")}


def test_the_surface_is_as_listed():
    check(listing.pinned() - reports(), listing.current())


def test_the_reports_are_as_listed(tmp_path):
    blend = min(listing.LISTING.parent.glob("releases/*/everything.blend"))
    check(reports(), set(listing.report_lines(blend, tmp_path)))


@pytest.mark.parametrize(
    "lost, gained, breaks",
    [
        ("python api.bake", "", True),
        ("argument api.bake(name) 1 = None", "argument api.bake(name) 2 = None", True),
        ("", "argument api.bake(mood) keyword required", True),
        ("", "argument api.bake(mood) keyword = None", False),
        ("", "argument api.roast(name) 1 required", False),
    ],
)
def test_a_break_is_told_from_an_addition(lost, gained, breaks):
    before = listing.pinned()
    assert bool(listing.broken(before, before - {lost} | set(gained.splitlines()))) == breaks


def test_the_manual_names_it_all(root):
    """An argument must stand in a call of its function, and anything else in some code."""
    text = "\n".join(path.read_text("utf-8") for path in sorted(root.glob("docs/*.md")))
    blocks, prose = text.split("```")[1::2], " ".join(text.split("```")[::2])
    spans = re.findall(r"`([^`]+)`", prose)
    words = set(re.findall(r"\w+|-[\w-]+", " ".join(spans + blocks)))
    words |= {f"use_{word}" for word in words}
    words |= {  # a joint's limits are given by their pattern
        form.format(word) for word in words for form in ("use_{}_limits", "{}_min", "{}_max")
    }

    def is_named(kind, name, *_):
        owner, last = re.fullmatch(r"(?:(.*)[.(])?([\w-]+)\)?", name).groups()
        if (
            kind in ("argument", "property")
            and not owner.startswith("model.")
            and last not in SHARED
        ):
            call = rf"\b{owner.rpartition('.')[2]}\(.*\b{last}\b"
            return any(re.search(call, span, re.DOTALL) for span in spans)
        return last in words

    lines = [line for line in listing.pinned() if not line.startswith(("choice ", "stored "))]
    missing = sorted(line for line in lines if not is_named(*line.split()))
    assert not missing, "\n".join(["The manual lacks:", *missing])
