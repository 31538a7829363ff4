import subprocess
from dataclasses import replace
from pathlib import Path
from statistics import mean

import pytest
from llvmlite import binding

from backend.ir import edit
from backend.ir.listing import ModuleText
from backend.ir.printer import print_module
from backend.ir.verifier import verify
from backend.releases import LATEST, OLDEST
from fuzzer.shrinking import size_of
from fuzzer.strategies import FOCUSES, Recipe, draw_batch
from fuzzer.strategies.features import SHAPES, menu
from tests.fuzzer.strategies.cases import body, swarmed


@pytest.fixture(scope="module", params=FOCUSES)
def cases(request):
    return swarmed(Recipe(focuses=(request.param,)), 40)


def test_cases_are_valid(cases):
    for function in cases:
        verify(function)
    binding.parse_assembly(print_module(cases)).verify()


def test_every_value_is_live(cases):
    assert not [function for function in cases if edit.remove_dead_code(edit.clone(function))]


def test_a_case_has_one_undef_at_most(cases):
    assert max(" ".join(body(function)).count(" undef") for function in cases) <= 1


def test_cases_are_distinct_and_of_a_useful_size(cases):
    assert len({tuple(body(function)) for function in cases}) >= 0.98 * len(cases)
    assert 10 <= mean(map(size_of, cases)) <= 16


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_is_valid_alone_with_every_trait(name):
    recipe = Recipe(without=frozenset(SHAPES) - {name}, steps=3)
    assert {shape.name for shape in menu(recipe)} == {name}
    for function in draw_batch(recipe, 0, 16):
        verify(function)


@pytest.mark.parametrize("release", range(OLDEST, LATEST))
def test_only_what_a_release_reads_is_written(release):
    cases = swarmed(Recipe(release=release), 12, seed=release)
    # The printer refuses whatever the release lacks.
    assert len(ModuleText(print_module(cases, release)).definitions) == len(cases)


def test_an_old_release_reads_its_cases(llvm14):
    text = print_module(swarmed(Recipe(release=14), 40), 14)
    done = subprocess.run(
        [Path(llvm14) / "opt", "-disable-output"], input=text, text=True, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_a_feature_that_is_off_never_shows():
    signs = {
        "calls": "@keep",
        "globals": "@buffer",
        "loop": "phi",
        "undef": " undef",
        "flags": "nsw",
    }
    everything = print_module(draw_batch(Recipe(), 0, 200))
    assert all(sign in everything for sign in signs.values())
    without = Recipe.without | {*signs, "branch", "switch", "indirect-branch"}
    nothing = print_module(draw_batch(replace(Recipe(), without=without), 0, 200))
    assert not [sign for sign in signs.values() if sign in nothing]
