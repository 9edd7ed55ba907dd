import re


def test_the_example_in_the_manual_prints_what_it_says(root, capsys):
    example = re.search(
        r"```python\n(.*?)```", (root / "docs/solver.md").read_text("utf-8"), re.DOTALL
    )[1]
    exec(example)  # noqa: S102
    assert f"# {capsys.readouterr().out}" in example


def test_the_example_of_queries_prints_what_it_says(root, capsys):
    text = (root / "docs/queries.md").read_text("utf-8")
    example = re.search(r"```python\n(.*?)```", text, re.DOTALL)[1]
    exec(example, {})  # noqa: S102
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", example)
