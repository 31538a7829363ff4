from backend.ir.printer import print_module
from fuzzer.strategies import Swarm, draw_batch


def swarmed(recipe, batches, count=8, seed=0):
    """Functions with distinct names, from as many sets of features as there are batches."""
    swarm = Swarm(recipe, seed)
    return [
        function
        for number in range(batches)
        for function in draw_batch(*swarm.next_batch(), count, first=number * count)
    ]


def body(function):
    """The lines between the braces."""
    text = print_module([function])
    lines = text[text.index("define") :].split("\n}")[0].splitlines()[1:]
    return [line.strip() for line in lines if line and line != "entry:"]
