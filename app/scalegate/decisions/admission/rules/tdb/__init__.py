"""The rules of a TopologyDisruptionBudget: by itself, and among its neighbours."""

from scalegate.decisions.admission.rule import KindRules
from scalegate.decisions.admission.rules.tdb import budget

RULES = KindRules(budget.parts)
