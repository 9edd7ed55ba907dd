"""The manual's links lead somewhere, and its examples run.

A page's blocks run in order, in a folder that has the samples. A `python` block starts in an empty
scene, and a comment after a `print` is what that must print. In an `sh` block, each `kiln` command
must succeed. A block with a title is a file of that name, and a `diff` edits Kiln for what follows.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from glob import glob
from pathlib import Path
from urllib.parse import unquote

import pytest
from kiln.addon.cli import entry

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^(?:python tools/run\.py )?kiln (.*)", re.MULTILINE)
PRINTED = re.compile(r"^ *print\(.*\)  # (.*)", re.MULTILINE)

# Edited modules keep their paths, so that the compiled solver is found in the cache.
RUNNER = """
import json, os, sys, traceback
from importlib.machinery import SourceFileLoader

example, edited = json.load(sys.stdin)
stored = SourceFileLoader.get_code

def get_code(loader, name):
    source = edited.get(name)
    return compile(source, loader.path, "exec") if source else stored(loader, name)

SourceFileLoader.get_code = get_code
try:
    import bpy, functools, kiln, math
    from kiln.addon import api
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if "kiln.register()" not in example:
        kiln.register()
    with open("printed.txt", "w", encoding="utf-8") as printed:  # apart from Blender's chatter
        show = functools.partial(print, file=printed)
        exec(example, {"bpy": bpy, "api": api, "math": math, "print": show})
except BaseException:
    traceback.print_exc()
    os._exit(1)
os._exit(0)  # bpy 4.5 can hang when Python exits
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200, **options)
    assert done.returncode == 0, f"{command[-6:]}\n{done.stderr}"


def run_python(example, edited):
    run(sys.executable, "-c", RUNNER, input=json.dumps([example, edited]))
    assert Path("printed.txt").read_text("utf-8").splitlines() == PRINTED.findall(example)


def run_command(line):
    words = [each for word in shlex.split(line, True) for each in sorted(glob(word)) or [word]]
    if "--cluster" in words:  # it names the reader's own machines
        entry._parser().parse_args(words)
    else:
        run(shutil.which("kiln", path=Path(sys.executable).parent), *words)


def edits_in(diff):
    """Each edited module's new source. A hunk adds lines beside others, which place it."""
    for path, hunks in re.findall(r"^--- (\S+)\n((?:[ +@].*\n)+)", diff, re.MULTILINE):
        source = (ROOT / path).read_text("utf-8")
        for lines in (hunk.splitlines() for hunk in hunks.split("@@\n")):
            old, new = ("".join(f"\n{x[1:]}" for x in lines if x[0] in it) for it in (" ", " +"))
            assert source.count(f"{old}\n") == 1, f"{path} must have this once: {old}"
            source = source.replace(f"{old}\n", f"{new}\n")
        yield f"kiln/{path}".removesuffix(".py").removesuffix("/__init__").replace("/", "."), source


def has_examples(text):
    blocks = BLOCK.findall(text)
    return any(kind == "python" or kind == "sh" and COMMAND.search(x) for kind, _, x in blocks)


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if has_examples(text)])
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_blends", tmp_path / "sample_blends")
    monkeypatch.chdir(tmp_path)
    edited = {}
    for kind, title, text in BLOCK.findall(PAGES[page]):
        if title:
            Path(title).write_text(text, "utf-8")
        elif kind == "diff":
            edited.update(edits_in(text))
        elif kind == "python":
            run_python(text, edited)
        elif kind == "sh":
            for line in COMMAND.findall(text.replace("\\\n", "")):
                run_command(line)


def anchors_in(text):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_in(page):
    """Each one's file and anchor, for those that stay in the project."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", PAGES[page])):
        path, _, anchor = unquote(link).partition("#")
        yield ((ROOT / page).parent / path if path else ROOT / page).resolve(), anchor


def test_every_link_leads_somewhere():
    broken = [
        f"{page}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links_in(page)
        if not path.exists() or anchor and anchor not in anchors_in(path.read_text("utf-8"))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_a_page_to_every_picture():
    assert {ROOT / page for page in PAGES} - {path for path, _ in links_in("README.md")} == {
        ROOT / "README.md"
    }
    shown = {path for page in PAGES for path, _ in links_in(page)}
    assert {
        path for path in ROOT.glob("docs/**/*") if path.suffix in (".png", ".jpg", ".gif")
    } <= shown


def test_the_files_that_it_names_are_there():
    pattern = r"(?<![\w/])(?:addon|physics_core|tests|tools|benchmarks|sample_blends)/[\w/]+\.\w+"
    named = {name for text in PAGES.values() for name in re.findall(pattern, text)}
    assert {name for name in named if "NAME" not in name and not (ROOT / name).exists()} == set()
