"""Learning with ±1 weights: Fang and Venkatesh's harmonic update, its theory, and solvers that get near capacity."""

from cubelearn.onebit.asymptotics import (
    asymptotic_violation_probability,
    critical_examples,
    majority_expected_violations,
    majority_threshold_function,
    normal_violation_probability,
    poisson_probability,
    poisson_rate,
    real_solution_probability,
    threshold_function,
    vertex_solution_bound,
)
from cubelearn.onebit.curves import success_curves
from cubelearn.onebit.exact import (
    expected_violations,
    joint_violation_probability,
    simulate,
    success_probability,
    threshold,
    violations_probability,
)
from cubelearn.onebit.harmonic import HarmonicUpdate
from cubelearn.onebit.majority import MajorityRule
from cubelearn.onebit.memory import agreement_probability, harmonic_rule, memory_covariances, moments
from cubelearn.onebit.solver import Solution, directed_drift, solve
from cubelearn.onebit.vertices import Vertices, pack

__all__ = [
    "HarmonicUpdate",
    "MajorityRule",
    "Solution",
    "Vertices",
    "agreement_probability",
    "asymptotic_violation_probability",
    "critical_examples",
    "directed_drift",
    "expected_violations",
    "harmonic_rule",
    "joint_violation_probability",
    "majority_expected_violations",
    "majority_threshold_function",
    "memory_covariances",
    "moments",
    "normal_violation_probability",
    "pack",
    "poisson_probability",
    "poisson_rate",
    "real_solution_probability",
    "simulate",
    "solve",
    "success_curves",
    "success_probability",
    "threshold",
    "threshold_function",
    "vertex_solution_bound",
    "violations_probability",
]
