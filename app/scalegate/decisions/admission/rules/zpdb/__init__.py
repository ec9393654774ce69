"""The rules of a ZoneAwarePodDisruptionBudget: by itself, and among its neighbours."""

from scalegate.decisions.admission.rule import KindRules
from scalegate.decisions.admission.rules.zpdb import budget, selections

RULES = KindRules(
    budget.parts,
    other_parts=(selections.Selection, selections.Concern, selections.Uncovered),
    modules=(selections,),
)
