"""Tables in, tables out: everything in pairjury that needs no database.

The public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.design.comparison_plan import plan_comparison
    from analysis.design.from_scores import sample_pairs
    from analysis.design.planning import plan
    from analysis.errors import InputError
    from analysis.homogeneity.build import measure_homogeneity
    from analysis.llm.client import ShortRun
    from analysis.llm.generation import generate
    from analysis.llm.judging import judge
    from analysis.llm.labels import Labeller
    from analysis.metrics.definitions.plugins import plugin
    from analysis.metrics.scoring import score
    from analysis.report.build import analyze

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "Labeller",
    "ShortRun",
    "analyze",
    "generate",
    "judge",
    "measure_homogeneity",
    "plan",
    "plan_comparison",
    "plugin",
    "sample_pairs",
    "score",
]

_MODULES = {
    "InputError": "analysis.errors",
    "Labeller": "analysis.llm.labels",
    "ShortRun": "analysis.llm.client",
    "analyze": "analysis.report.build",
    "generate": "analysis.llm.generation",
    "judge": "analysis.llm.judging",
    "measure_homogeneity": "analysis.homogeneity.build",
    "plan": "analysis.design.planning",
    "plugin": "analysis.metrics.definitions.plugins",
    "plan_comparison": "analysis.design.comparison_plan",
    "sample_pairs": "analysis.design.from_scores",
    "score": "analysis.metrics.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
