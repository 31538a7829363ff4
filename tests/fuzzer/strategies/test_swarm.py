from backend.compiler import Snapshot, Trace
from backend.ir.listing import ModuleText
from fuzzer.strategies import Recipe, Swarm, patterns_of


def steered(seed, feedback):
    swarm, recipes = Swarm(Recipe(), seed), []
    for number in range(200):
        recipe, _ = swarm.next_batch()
        swarm.observe(recipe, *feedback(number, recipe))
        recipes.append(recipe)
    return recipes


def share(recipes):
    return sum(map(is_fruitful, recipes[100:])) / 100


def is_fruitful(recipe):
    return recipe.focuses == ("gep",) and "loop" not in recipe.without


def test_effort_moves_to_where_the_compiler_shows_something_new():
    blind = steered(1, lambda number, recipe: ({0},))
    guided = steered(1, lambda number, recipe: ({0, number * is_fruitful(recipe)},))
    assert share(guided) > 2 * share(blind)


def test_effort_moves_to_what_is_rewarded():
    assert share(steered(1, lambda number, recipe: ((), is_fruitful(recipe)))) > 0.4


def test_steering_is_repeatable_and_keeps_the_compilers_limits():
    first, again = (steered(5, lambda number, recipe: ({number % 9},)) for _ in range(2))
    assert first == again
    assert all(recipe.without >= Recipe.without for recipe in first)
    assert len(set(first)) > 190


def patterns(before, after):
    source, result = (
        ModuleText(f"define i8 @f(i8 %x) {{\n  {line}\n  ret i8 %x\n}}").definitions["f"]
        for line in (before, after)
    )
    return patterns_of(Trace(source, (Snapshot("pass", result),) if before != after else ()))


def test_patterns_see_opcodes_but_not_names_or_numbers():
    seen = patterns("%y = mul i8 %x, 2", "%y = shl i8 %x, 1")
    assert seen == patterns("%z = mul i8 %x, 8", "%w = shl i8 %x, 3")
    assert seen != patterns("%y = mul i8 %x, 2", "%y = add i8 %x, %x")
    assert patterns("%y = mul i8 %x, 2", "%y = mul i8 %x, 2") == set()
