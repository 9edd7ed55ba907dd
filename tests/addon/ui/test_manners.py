"""The rules that every property, button and panel keeps to."""

import re

import bpy
import pytest
from kiln.addon import api
from kiln.physics_core.formats.catalog import TARGETS

# What Kiln keeps for itself, by group, and never lets anyone edit. None is all of a group.
BOOKKEEPING = {
    **dict.fromkeys(["KilnAlias", "KilnFault", "KilnFit", "KilnPlace", "KilnSetup", "KilnSource"]),
    **dict.fromkeys(["KilnSwitch", "KilnTake", "KilnTakeEntry", "KilnWarning"]),
    "KilnClip": "kept_take kept_bodies kept_count",
    "KilnGlue": "generated",
    "KilnLimb": "part active_shape",
    "KilnObject": "bone_names made_by",
    "KilnPad": "points",
    "KilnPick": None,
    "KilnRagdoll": "humanoid covered error",
    "KilnSoft": "bone_error",
    "KilnSound": "active_sample",
    "KilnSwing": "chosen way",
    "KilnThrow": "velocity",
}
RATIO = re.compile(r"ratio|friction|drag$|gravity_scale|falloff|power|turbulence|travel")
UNIT = re.compile(r"\(\S+\)$")
UNIT_IN_WORDS = re.compile(r"\b[Ii]n (N|Blender units|a second)\b|Blender units|clock")
# These depend on the size and length of the scene, so Blender leaves its own open too.
OPEN_ENDED = re.compile(r"frame$|seed$|^trim_|_until$|^index$")
OPEN_ENDED_GROUPS = {"KilnFalloff"}


def kilns(base):
    for kind in base.__subclasses__():
        if kind.__module__.startswith("kiln.") and kind.is_registered:
            yield kind
        yield from kilns(kind)


def operators():
    return [getattr(bpy.ops.kiln, name) for name in dir(bpy.ops.kiln)]


def properties():
    """Each one that a user can meet, with its owner's name."""
    owners = [kind.bl_rna for kind in kilns(bpy.types.PropertyGroup)]
    for owner in owners + [operator.get_rna_type() for operator in operators()]:
        if (private := BOOKKEEPING.get(owner.identifier, "")) is not None:
            for prop in owner.properties:
                own = prop.identifier not in ("rna_type", "name", "filepath", *private.split())
                if own and not prop.is_hidden and not is_group(prop):
                    yield owner.identifier, prop
    for host in bpy.types.PoseBone, bpy.types.WindowManager, bpy.types.Scene:
        for prop in host.bl_rna.properties:
            if (
                re.match("kiln_(?!version)", prop.identifier)
                and not prop.is_hidden
                and not is_group(prop)
            ):
                yield host.__name__, prop


def is_group(prop):
    return prop.type in ("POINTER", "COLLECTION") and not isinstance(prop.fixed_type, bpy.types.ID)


def faults_of(owner, prop):
    if not (prop.name and prop.description):
        yield "no tooltip"
    if prop.description.endswith("."):
        yield "a period, which Blender adds itself"
    if prop.type == "ENUM" and not all(item.description for item in prop.enum_items):
        yield "a choice with no tooltip"
    if prop.type not in ("FLOAT", "INT") or prop.unit != "NONE":
        return
    named = UNIT.search(prop.name) or UNIT_IN_WORDS.search(prop.description)
    is_ratio = prop.subtype == "FACTOR" or RATIO.search(prop.identifier)
    is_open = OPEN_ENDED.search(prop.identifier) or owner in OPEN_ENDED_GROUPS
    if prop.type == "FLOAT" and not (named or is_ratio or prop.name == "Frame"):
        yield "no unit"
    if max(-prop.soft_min, prop.soft_max) > 1e9 and not is_open:
        yield "no range"


def test_every_property_has_a_tooltip_a_unit_and_a_range(addon):
    found = list(properties())
    assert len(found) > 300
    faults = [f"{o}.{p.identifier}: {fault}" for o, p in found for fault in faults_of(o, p)]
    assert not faults, "\n".join(faults)


def test_every_operator_has_a_label_and_a_tooltip(addon):
    kinds = list(kilns(bpy.types.Operator))
    assert len(kinds) > 70
    assert [
        k.__name__ for k in kinds if not (k.bl_label and k.__doc__ and k.__doc__[-1] != ".")
    ] == []


def test_every_greyed_out_button_says_why(studio):
    def unexplained():
        greyed = [operator for operator in operators() if not operator.poll()]
        assert len(greyed) > 10
        for operator in greyed:
            with pytest.raises(RuntimeError) as raised:
                operator()
            if "context is incorrect" in str(raised.value):
                yield operator.idname()

    assert list(unexplained()) == []
    bpy.ops.mesh.primitive_cube_add()
    assert list(unexplained()) == []
    bpy.ops.object.mode_set(mode="EDIT")
    assert list(unexplained()) == []


def test_every_button_and_menu_that_a_panel_names_exists(addon, root):
    source = "".join(path.read_text("utf-8") for path in (root / "addon" / "ui").glob("*.py"))
    assert set(re.findall(r'operator\w*\(\s*"kiln\.(\w+)"', source)) <= set(dir(bpy.ops.kiln))
    assert all(hasattr(bpy.types, name) for name in re.findall(r'"(KILN_\w+)"', source))


def sidebar():
    """The labels of the top-level panels that show, and of those that start open."""
    panels = [k for k in kilns(bpy.types.Panel) if k.bl_category and not hasattr(k, "bl_parent_id")]
    shown = [k for k in panels if not hasattr(k, "poll") or k.poll(bpy.context)]
    opened = [k for k in shown if "DEFAULT_CLOSED" not in getattr(k, "bl_options", ())]
    return {k.bl_label for k in shown}, {k.bl_label for k in opened}


@pytest.mark.parametrize(
    ("label", "add"),
    [
        ("Body", lambda: bpy.ops.kiln.add_bodies()),
        ("Joint", lambda: bpy.ops.kiln.add_joint()),
        ("Soft", lambda: bpy.ops.kiln.add_softs()),
        ("Force", lambda: bpy.ops.kiln.add_force()),
        ("Trigger", lambda: bpy.ops.kiln.add_trigger()),
        ("Water", lambda: bpy.ops.kiln.add_water()),
    ],
)
def test_the_sidebar_opens_one_panel_for_what_is_active(scene, label, add):
    bpy.ops.mesh.primitive_cube_add()
    shown, opened = sidebar()
    assert opened == {"Add Physics", "Bake"} and len(shown) <= 8
    add()
    assert sidebar() == (shown | {label}, opened | {label})


def test_the_jobs_pages_use_the_words_of_the_panels(addon, root):
    words = {
        kind.bl_label
        for base in ("Panel", "Menu", "Operator")
        for kind in kilns(getattr(bpy.types, base))
    }
    for _, prop in properties():
        words |= {prop.name, *(item.name for item in getattr(prop, "enum_items", ()))}
    words |= {target.label for target in TARGETS.values()} | {name.title() for name in api.PRESETS}
    for path in (root / "addon" / "ui").glob("*.py"):
        words |= set(re.findall(r'(?:text|heading)="([^"]+)"', path.read_text("utf-8")))
    words = {UNIT.sub("", word).strip(". ") for word in words}
    pages = list((root / "docs" / "jobs").glob("*.md"))
    assert len(pages) == 5
    for page in pages:
        bold = re.findall(r"\*\*(.+?)\*\*", " ".join(page.read_text("utf-8").split()))
        assert {word for path in bold for word in path.split(" ▸ ")} - words == set(), page.name


def test_each_jobs_page_adds_up_its_clicks_and_has_a_small_picture(jobs, root):
    for name in jobs.JOBS:
        page = (root / "docs" / "jobs" / f"{name}.md").read_text("utf-8")
        steps = map(int, re.findall(r"\| (\d+) \|$", page, re.MULTILINE))
        assert f"It takes {sum(steps)} clicks" in page
        assert (root / "docs" / "images" / f"job-{name}.jpg").stat().st_size < 150_000
