"""Says how a tensor program is sharded, which collectives it runs, and why.

plan = shardc.compile(jitted.lower(*args))
plan.out_specs    # PartitionSpecs, in the shape of the function's result
plan.explain()    # what makes the traffic, and what would save some

found = shardc.search(step, state, batch, devices=64)    # for a model with no shardings
step = shardc.jit(step)    # in place of jax.jit: the devices run the plan
shardc.audit(jitted.lower(*args).compile())    # the plan that jax.jit runs
"""

from shardc._audit import audit
from shardc._breakdown import Breakdown, Cost, Scope
from shardc._calibrate import Calibration, calibrate
from shardc._changes import Change, CollectiveChange, Diff, TensorChange
from shardc._checks import Checks, Violation
from shardc._client import Client, Tls
from shardc._compile import compile
from shardc._diagnostics import Diagnostic, Frame, Place
from shardc._diff import diff
from shardc._display import Rows
from shardc._errors import (
    DeadlineError,
    Error,
    InternalError,
    InvalidProgramError,
    LimitError,
    NoPlanWarning,
    UnavailableError,
    UnsupportedError,
)
from shardc._explanation import Cause, Explanation, Suggestion, Value
from shardc._jit import jit
from shardc._parts import Collective, HostUse, Summary, Tensor
from shardc._plan import Plan
from shardc._ranking import Ranking, Trial
from shardc._search import search
from shardc._search_parts import Bound, Rule, Strategy, TriedMesh
from shardc._search_result import Alternative, NoFitError, SearchResult
from shardc._shortfall import Activation, Remedy, Shortfall
from shardc._sweep import sweep
from shardc._verification import Verification
from shardc._version import __version__

__all__ = [
    "Activation",
    "Alternative",
    "Bound",
    "Breakdown",
    "Calibration",
    "Cause",
    "Change",
    "Checks",
    "Client",
    "Collective",
    "CollectiveChange",
    "Cost",
    "DeadlineError",
    "Diagnostic",
    "Diff",
    "Error",
    "Explanation",
    "Frame",
    "HostUse",
    "InternalError",
    "InvalidProgramError",
    "LimitError",
    "NoFitError",
    "NoPlanWarning",
    "Place",
    "Plan",
    "Ranking",
    "Remedy",
    "Rows",
    "Rule",
    "Scope",
    "SearchResult",
    "Shortfall",
    "Strategy",
    "Suggestion",
    "Summary",
    "Tensor",
    "TensorChange",
    "Tls",
    "Trial",
    "TriedMesh",
    "UnavailableError",
    "UnsupportedError",
    "Value",
    "Verification",
    "Violation",
    "__version__",
    "audit",
    "calibrate",
    "compile",
    "diff",
    "jit",
    "search",
    "sweep",
]
