import pytest
from kiln.physics_core import model as m
from kiln.physics_core.fitting.overlaps import starting_overlaps


@pytest.mark.parametrize("of_a, of_b, count", [((), (), 1), (["b"], (), 0), ((), ["a"], 0)])
def test_bodies_that_pass_through_each_other_do_not_overlap(of_a, of_b, count):
    a = m.Body("a", m.Sphere(1), ignores=of_a)
    b = m.Body("b", m.Sphere(1), position=(1, 0, 0), ignores=of_b)
    assert len(list(starting_overlaps(m.Model([a, b])))) == count
