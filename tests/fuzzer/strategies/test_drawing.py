import os
import pickle
import subprocess
import sys

import pytest
from hypothesis import find, settings

from backend.errors import InputError
from backend.ir.printer import print_module
from fuzzer.strategies import Recipe, draw_batch, functions
from fuzzer.strategies.features import SHAPES
from tests.fuzzer.strategies.cases import body, swarmed

SCRIPT = """
from backend.ir.printer import print_module
from fuzzer.strategies import Recipe, Swarm, draw_batch
swarm = Swarm(Recipe(), 0)
batches = [draw_batch(*swarm.next_batch(), 8, first=8 * number) for number in range(6)]
print(print_module(sum(batches, [])), end="")
"""


def test_the_seed_alone_decides_and_nothing_is_left_behind(tmp_path, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    environment = os.environ | {"CI": "true", "PYTHONHASHSEED": "7", "XDG_CACHE_HOME": str(cache)}
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, text=True
    )
    assert output == print_module(swarmed(Recipe(), 6))
    assert not list(tmp_path.iterdir())


def test_seeds_differ_and_a_smaller_batch_is_a_prefix():
    recipe = pickle.loads(pickle.dumps(Recipe()))
    long, short, other = (
        [body(function) for function in draw_batch(recipe, seed, count)]
        for seed, count in ((1, 21), (1, 5), (2, 21))
    )
    assert len(long) == 21
    assert short == long[:5]
    assert not [case for case in other if case in long]


def smallest(strategy, condition):
    options = settings(derandomize=True, database=None, max_examples=500)
    return body(find(strategy, condition, settings=options))


def test_the_simplest_function_returns_its_argument():
    assert smallest(functions(), lambda function: True) == ["ret i32 %a0"]


def test_hypothesis_alone_drops_the_steps_around_and_between_what_matters():
    def has_both(function):
        return {"sub", "sext"} <= {node.opcode for node in function.instructions()}

    others = {*SHAPES} - {"offset", "extend", "mask", "shift"}
    assert smallest(functions("ext", without=others), has_both) in (
        ["%v1 = sub i32 %a0, 1", "%v2 = sext i32 %v1 to i64", "ret i64 %v2"],
        ["%v1 = sext i32 %a0 to i64", "%v2 = sub i64 %v1, 1", "ret i64 %v2"],
    )


def test_unknown_words_are_refused_by_name():
    with pytest.raises(InputError, match="unknown focus 'geps'"):
        functions("geps")
    with pytest.raises(InputError, match="unknown feature 'loops'"):
        functions(without=["loops"])
