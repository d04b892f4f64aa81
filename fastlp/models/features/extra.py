"""The indexes that a user adds with ``Auto(extra=...)``. Each is a feature and a proposer."""

from fastlp.graph import Graph
from fastlp.method import Fitted, fitted_to
from fastlp.models.features.feature import Feature, Recipe
from fastlp.runner import Runner


def proposers(graph: Graph, recipe: Recipe, runner: Runner) -> list[Fitted]:
    return [fitted_to(graph, method, runner) for method in recipe.extra]


def features(graph: Graph, recipe: Recipe, runner: Runner) -> list[Feature]:
    return [
        Feature(f"extra {number}: {fitted.method.short_name}", fitted.formula.expression)
        for number, fitted in enumerate(proposers(graph, recipe, runner), 1)
    ]
