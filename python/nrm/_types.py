"""The keywords and the fields of each command. `make reference` writes this file from the commands themselves."""

# ruff: noqa: UP013

from __future__ import annotations

import builtins
import os
from collections.abc import Collection, Mapping

from typing_extensions import NotRequired, TypedDict  # Gymnasium requires it.

Text = str | os.PathLike[str]
# A symbol is a name, a set of atoms, or None for "empty".
Value = Text | Collection[str] | None

# The fields of an audit that JSON holds as strings, and a result as ints.
COUNTS = {"breaking", "breaking_at_least", "breaking_at_most", "maps", "maps_at_least", "maps_at_most", "maps_with_tasks", "shortcuts"}


class CompileOptions(TypedDict, total=False):
    dialect: Text | None
    file: Text | Collection[Value] | None
    format: Text | None
    props: bool | None
    reward: Text | None
    stats: bool | None
    symbols: Text | Collection[Value] | None


class AuditOptions(TypedDict, total=False):
    allow: str | Collection[str] | Mapping[str, Value] | None
    checked: bool | None
    data: Text | None
    dialect: Text | None
    end: Text | None
    extractor: Text | None
    fail_on: Text | None
    file: Text | Collection[Value] | None
    injective: bool | None
    list: float | None
    map: str | Collection[str] | Mapping[str, Value] | None
    pin: Text | Collection[Value] | None
    policy: Text | None
    props: bool | None
    repair: bool | None
    reward: Text | None
    sample: Text | None
    seed: float | None
    static: Text | None
    steps: float | None
    suite: Text | None
    support: Text | None
    symbols: Text | Collection[Value] | None
    timeout: Text | None
    traces: Text | None
    transfer: Text | Collection[Value] | None
    world: Text | None


class TrainOptions(TypedDict, total=False):
    world: Text | None
    data: Text | None
    obs: Text | None
    reward: Text | None
    end: Text | None
    props: bool | None
    grounder: Text | None
    label_dir: Text | None
    out: Text | None
    config: Text | None
    resume: Text | None
    checkpoint_every: Text | None
    backend: Text | None
    file: Text | Collection[Value] | None
    dialect: Text | None
    symbols: Text | Collection[Value] | None
    sample: Text | None
    hold_out: Text | Collection[Value] | None
    agent: Text | None
    algo: Text | None
    network: Text | None
    encoder: Text | None
    reads: Text | None
    loss: Text | None
    mitigate: Text | Collection[Value] | None
    preset: Text | None
    without: Text | Collection[Value] | None
    env_reward: float | None
    labels: float | None
    fine_tune: bool | None
    seed: float | None
    steps: float | None
    until: float | None
    time: Text | None
    eval_every: float | None
    envs: float | None
    shards: float | None
    rollout: float | None
    epochs: float | None
    minibatches: float | None
    learning_rate: float | None
    gamma: float | None
    lambda_: float | None
    clip: float | None
    entropy_bonus: float | None
    value_weight: float | None
    batch_size: float | None
    update_ratio: float | None
    return_steps: float | None
    replay_steps: float | None
    replay_mib: float | None
    features: float | None
    hidden: float | None
    temperature: float | None
    failure_weight: float | None
    advice: float | None
    grounder_steps: float | None
    grounder_learning_rate: float | None
    mitigation_weight: float | None
    max_states: float | None
    max_symbols: float | None


class EvalOptions(TypedDict, total=False):
    backend: Text | None
    data: Text | None
    dialect: Text | None
    end: Text | None
    episodes: float | None
    file: Text | Collection[Value] | None
    mixture: bool | None
    sample: Text | None
    seed: float | None
    without: Text | Collection[Value] | None
    world: Text | None


class DiagnoseOptions(TypedDict, total=False):
    backend: Text | None
    data: Text | None
    dialect: Text | None
    end: Text | None
    examples: Text | None
    file: Text | Collection[Value] | None
    force: bool | None
    frames: float | None
    maps: Text | None
    mixture: bool | None
    sample: Text | None
    seed: float | None
    world: Text | None


class RepairOptions(TypedDict, total=False):
    ask: bool | None
    backend: Text | None
    context: bool | None
    data: Text | None
    label_dir: Text | None
    labels: float | None
    out: Text | None
    random: bool | None
    seed: float | None
    test: Text | None
    world: Text | None


class ExportOptions(TypedDict, total=False):
    dialect: Text | None
    end: Text | None
    file: Text | Collection[Value] | None
    sample: Text | None


class LoadOptions(TypedDict, total=False):
    backend: Text | None
    data: Text | None
    dialect: Text | None
    end: Text | None
    file: Text | Collection[Value] | None
    mixture: bool | None
    sample: Text | None
    world: Text | None


class TaskOptions(TypedDict, total=False):
    counterfactual: bool | None
    dialect: Text | None
    end: Text | None
    props: bool | None
    reward: Text | None
    symbols: Text | Collection[Value] | None


class AutomatonFields:
    __slots__ = ()
    version: int
    task: str
    props: bool
    symbols: list[str]
    states: int
    accepting: int
    notes: list[str] | None = None
    automaton: list[StateDict] | None = None
    output: str | None = None


class AuditFields:
    __slots__ = ()
    name: str | None = None
    tasks: builtins.list[TaskDict]
    sample: SampleDict | None = None
    symbols: builtins.list[str]
    reward: str
    end: str
    support: str
    pinned: builtins.list[str]
    injective: bool
    notes: builtins.list[str]
    upper_bound: bool | None = None
    explanation: builtins.list[str] | None = None
    context: ContextDict | None = None
    list: builtins.list[dict[str, str]] | None = None
    map: MapTestDict | None = None
    transfer: TransferDict | None = None
    repair: RepairDict | None = None
    gate: GateDict | None = None
    complete: bool
    stopped: str | None = None
    maps: int | None = None
    shortcuts: int | None = None
    maps_at_least: int | None = None
    maps_at_most: int | None = None
    safe: builtins.list[str] | None = None
    swaps: builtins.list[builtins.list[str]] | None = None
    collapses: builtins.list[builtins.list[str]] | None = None
    misreadings: builtins.list[MisreadingDict] | None = None
    ignored: builtins.list[str] | None = None
    atoms: AtomSummaryDict | None = None
    concepts: builtins.list[ConceptDict] | None = None
    label: str | None = None
    labels: int | None = None
    combinations: int | None = None
    seen: int | None = None
    extractor: str | None = None
    knowledge_complexity: float | None = None
    k_unambiguous: bool | None = None
    ambiguity: builtins.list[str] | None = None
    passed: bool | None = None
    audits: builtins.list[ReportDict | None] | None = None


class EvaluationFields:
    __slots__ = ()
    episodes: int
    success: float
    task_success: list[float]
    mean_return: float
    mean_steps: float | None
    optimal_steps: float | None
    reward_accuracy: float | None
    belief_calibration_error: float | None
    laps: float | None


class RunFields:
    __slots__ = ()
    run: str
    reward: str | None = None
    algo: str
    env_steps: int
    reward_model: RewardModelDict | None = None
    impossible_episodes: int | None = None
    seconds: float
    learned: MachineDiagnosisDict | None = None
    solved: bool
    steps: int
    episodes: int
    success: float
    task_success: list[float]
    mean_return: float
    mean_steps: float | None
    optimal_steps: float | None
    reward_accuracy: float | None
    belief_calibration_error: float | None
    laps: float | None
    verdict: str | None = None
    kind: str | None = None
    detector: list[AtomScoreDict] | None = None
    unmet: list[str] | None = None
    unknown: list[str] | None = None
    regions: list[str] | None = None
    groups: list[GroupDict] | None = None
    mapping: dict[str, str] | None = None
    accuracy: float | None = None
    task_accuracy: float | None = None
    admitted: bool | None = None
    f1: float | None = None
    collapse: float | None = None
    labels: int | None = None
    cause: CauseDict | None = None
    misreadings: list[RunMisreadingDict] | None = None
    calibration_error: float | None = None
    entropy: dict[str, float] | None = None
    samples: SamplesDict | None = None
    task_grounded: bool | None = None
    atoms: list[AtomScoreDict] | None = None
    concept_risk: float | None = None
    reward_risk: float | None = None
    shortcut_risk: float | None = None


class RepairFields:
    __slots__ = ()
    run: str
    asked: int
    given: int | None = None
    complete: bool
    renamed: dict[str, str]
    collapsed: list[list[str]]
    unsure: list[str]
    unseen: list[str]
    contradicted: bool
    corrected: int
    tuned: bool
    doubtful: bool
    spent: bool
    read_as: dict[str, str]
    retrained: bool
    env_steps: int
    reward_model: RewardModelDict | None = None
    impossible_episodes: int | None = None
    seconds: float
    learned: MachineDiagnosisDict | None = None
    solved: bool
    steps: int
    episodes: int
    success: float
    task_success: list[float]
    mean_return: float
    mean_steps: float | None
    optimal_steps: float | None
    reward_accuracy: float | None
    belief_calibration_error: float | None
    laps: float | None
    verdict: str | None = None
    kind: str | None = None
    detector: list[AtomScoreDict] | None = None
    unmet: list[str] | None = None
    unknown: list[str] | None = None
    regions: list[str] | None = None
    groups: list[GroupDict] | None = None
    mapping: dict[str, str] | None = None
    accuracy: float | None = None
    task_accuracy: float | None = None
    admitted: bool | None = None
    f1: float | None = None
    collapse: float | None = None
    labels: int | None = None
    cause: CauseDict | None = None
    misreadings: list[RunMisreadingDict] | None = None
    calibration_error: float | None = None
    entropy: dict[str, float] | None = None
    samples: SamplesDict | None = None
    task_grounded: bool | None = None
    atoms: list[AtomScoreDict] | None = None
    concept_risk: float | None = None
    reward_risk: float | None = None
    shortcut_risk: float | None = None
    scored_on: str | None = None
    label_accuracy: float | None = None
    maps: str | None = None
    audit: str | None = None
    symbols: list[str] | None = None
    detector_check: DetectorCheckDict | None = None
    confusion: list[list[float]] | None = None
    truth_probability: dict[str, float] | None = None


class DiagnosisFields:
    __slots__ = ()
    symbols: list[str]
    confusion: list[list[float]]
    states: list[StateConfusionDict]
    audit: str
    next: list[str]
    detector_check: DetectorCheckDict | None = None
    verdict: str | None = None
    kind: str | None = None
    detector: list[AtomScoreDict] | None = None
    unmet: list[str] | None = None
    unknown: list[str] | None = None
    regions: list[str] | None = None
    groups: list[GroupDict] | None = None
    mapping: dict[str, str] | None = None
    accuracy: float | None = None
    task_accuracy: float | None = None
    admitted: bool | None = None
    f1: float | None = None
    collapse: float | None = None
    labels: int | None = None
    cause: CauseDict | None = None
    misreadings: list[RunMisreadingDict] | None = None
    calibration_error: float | None = None
    entropy: dict[str, float] | None = None
    samples: SamplesDict | None = None
    task_grounded: bool | None = None
    atoms: list[AtomScoreDict] | None = None
    concept_risk: float | None = None
    reward_risk: float | None = None
    shortcut_risk: float | None = None
    episodes: int | None = None
    label_accuracy: float | None = None
    maps: str | None = None
    truth_probability: dict[str, float] | None = None
    runs: list[str] | None = None
    frames: int | None = None
    agreement: float | None = None
    disputed: list[str] | None = None
    equivalent: bool | None = None
    difference: DifferenceDict | None = None
    fit: AgreementDict | None = None
    successes: AgreementDict | None = None
    failures: AgreementDict | None = None


class ExportFields:
    __slots__ = ()
    dir: str
    files: list[str]


EdgeDict = TypedDict("EdgeDict", {
    "to": "int",
    "guard": "str",
    "symbols": NotRequired["list[str]"],
    "reward": NotRequired["float"],
})


StateDict = TypedDict("StateDict", {
    "name": "str",
    "status": "str",
    "edges": "list[EdgeDict]",
})


TaskDict = TypedDict("TaskDict", {
    "name": "str",
    "text": "str",
})


SampleDict = TypedDict("SampleDict", {
    "sampler": "str",
    "drawn": "int",
    "enough": "int",
    "none_left": "bool",
})


MisreadingDict = TypedDict("MisreadingDict", {
    "symbols": "list[str]",
    "as": "list[str]",
})


UncheckedDict = TypedDict("UncheckedDict", {
    "atom": "str",
    "while": NotRequired["str"],
    "without": NotRequired["str"],
})


AtomSummaryDict = TypedDict("AtomSummaryDict", {
    "safe": "list[str]",
    "swaps": "list[list[str]]",
    "unchecked": "list[UncheckedDict]",
})


RevealDict = TypedDict("RevealDict", {
    "task": "int",
    "symbol": "str",
    "states": "list[int]",
    "accuracy": "float",
    "revealed": "bool",
})


FramesDict = TypedDict("FramesDict", {
    "reveal": "bool",
    "symbols": "list[RevealDict]",
})


WitnessDict = TypedDict("WitnessDict", {
    "task": "str",
    "trace": "list[str]",
    "rewards": "list[float]",
    "outcome": "str",
    "mapped_trace": "list[str]",
    "mapped_rewards": "list[float]",
    "mapped_outcome": "str",
})


GroupChecksDict = TypedDict("GroupChecksDict", {
    "symbols": "list[str]",
    "read_as": "list[str]",
    "witness": NotRequired["WitnessDict"],
})


StateChecksDict = TypedDict("StateChecksDict", {
    "task": "int",
    "state": "int",
    "where": "str",
    "groups": "list[GroupChecksDict]",
})


FreedomDict = TypedDict("FreedomDict", {
    "task": "int",
    "state": "int",
    "where": "str",
    "symbol": "str",
    "as": NotRequired["list[str]"],
})


ContextTransferDict = TypedDict("ContextTransferDict", {
    "relied": "int",
    "readings": "list[FreedomDict]",
    "witness": NotRequired["WitnessDict"],
})


ContextRepairDict = TypedDict("ContextRepairDict", {
    "frames": "int",
    "labels": "list[FreedomDict]",
    "tasks": "list[str]",
    "left": "int",
})


ContextDict = TypedDict("ContextDict", {
    "unchecked": "int",
    "explanation": "list[str]",
    "relaxed": NotRequired["bool"],
    "frames": NotRequired["FramesDict"],
    "states": NotRequired["list[StateChecksDict]"],
    "transfer": NotRequired["ContextTransferDict"],
    "repair": NotRequired["ContextRepairDict"],
})


MapTestDict = TypedDict("MapTestDict", {
    "map": "dict[str, str]",
    "admitted": "bool",
    "reason": NotRequired["str"],
    "witness": NotRequired["WitnessDict"],
})


TransferDict = TypedDict("TransferDict", {
    "tasks": "list[TaskDict]",
    "breaking": NotRequired["int"],
    "breaking_at_least": NotRequired["int"],
    "breaking_at_most": NotRequired["int"],
    "example": NotRequired["dict[str, str]"],
    "witness": NotRequired["WitnessDict"],
})


RepairDict = TypedDict("RepairDict", {
    "labels": "list[str]",
    "smallest": "bool",
    "tasks": "list[str]",
    "maps_with_tasks": "int",
})


ChangeDict = TypedDict("ChangeDict", {
    "symbol": "str",
    "as": "str",
})


GateDict = TypedDict("GateDict", {
    "fail_on": "str",
    "passed": "bool",
    "open": NotRequired["bool"],
    "misreadings": "list[ChangeDict]",
    "allowed": "int",
    "unchecked": NotRequired["list[FreedomDict]"],
})


ConceptDict = TypedDict("ConceptDict", {
    "name": "str",
    "values": "list[str]",
})


ReportDict = TypedDict("ReportDict", {
    "name": NotRequired["str"],
    "tasks": "list[TaskDict]",
    "sample": NotRequired["SampleDict"],
    "symbols": "list[str]",
    "reward": "str",
    "end": "str",
    "support": "str",
    "pinned": "list[str]",
    "injective": "bool",
    "notes": "list[str]",
    "upper_bound": NotRequired["bool"],
    "explanation": NotRequired["list[str]"],
    "context": NotRequired["ContextDict"],
    "list": NotRequired["list[dict[str, str]]"],
    "map": NotRequired["MapTestDict"],
    "transfer": NotRequired["TransferDict"],
    "repair": NotRequired["RepairDict"],
    "gate": NotRequired["GateDict"],
    "complete": "bool",
    "stopped": NotRequired["str"],
    "maps": NotRequired["int"],
    "shortcuts": NotRequired["int"],
    "maps_at_least": NotRequired["int"],
    "maps_at_most": NotRequired["int"],
    "safe": NotRequired["list[str]"],
    "swaps": NotRequired["list[list[str]]"],
    "collapses": NotRequired["list[list[str]]"],
    "misreadings": NotRequired["list[MisreadingDict]"],
    "ignored": NotRequired["list[str]"],
    "atoms": NotRequired["AtomSummaryDict"],
})


RewardModelDict = TypedDict("RewardModelDict", {
    "scale": "float",
    "cost": "float",
    "decay": "float",
    "noise": "float",
    "spread": "float",
    "flat_failure": NotRequired["bool"],
    "failure": NotRequired["float"],
})


AtomScoreDict = TypedDict("AtomScoreDict", {
    "name": "str",
    "recall": "float",
    "precision": "float",
})


GroupDict = TypedDict("GroupDict", {
    "play": "str",
    "outcome": "str",
    "agreed": "int",
    "episodes": "int",
})


CauseDict = TypedDict("CauseDict", {
    "name": "str",
    "atoms": "list[str]",
    "transitions_help": NotRequired["bool"],
})


RunMisreadingDict = TypedDict("RunMisreadingDict", {
    "task": "int",
    "state": "int",
    "where": "str",
    "symbol": "str",
    "as": "str",
    "steps": "int",
    "of": "int",
    "checked": "bool",
})


SampledGroundingDict = TypedDict("SampledGroundingDict", {
    "misreads": "list[str]",
    "share": "float",
})


SamplesDict = TypedDict("SamplesDict", {
    "sequences": "int",
    "fit": "float",
    "right": "float",
    "groundings": "list[SampledGroundingDict]",
})


LastStepDict = TypedDict("LastStepDict", {
    "reward": "float",
    "outcome": "str",
})


DifferenceDict = TypedDict("DifferenceDict", {
    "task": "str",
    "trace": "list[str]",
    "true": "LastStepDict",
    "learned": "LastStepDict",
})


AgreementDict = TypedDict("AgreementDict", {
    "agreed": "int",
    "episodes": "int",
})


MachineDiagnosisDict = TypedDict("MachineDiagnosisDict", {
    "verdict": "str",
    "mapping": "dict[str, str]",
    "unmet": NotRequired["list[str]"],
    "accuracy": "float",
    "task_accuracy": "float",
    "equivalent": "bool",
    "difference": NotRequired["DifferenceDict"],
    "states": "list[int]",
    "symbols": "list[str]",
    "fit": "AgreementDict",
    "successes": "AgreementDict",
    "failures": "AgreementDict",
    "task_grounded": NotRequired["bool"],
    "atoms": NotRequired["list[AtomScoreDict]"],
})


DetectedAtomDict = TypedDict("DetectedAtomDict", {
    "name": "str",
    "paid": "int",
    "found": "float",
    "ruled_out": "int",
    "false_alarms": "float",
    "called": NotRequired["str"],
})


DetectorCheckDict = TypedDict("DetectorCheckDict", {
    "atoms": "list[DetectedAtomDict]",
    "unshown": "list[str]",
})


StateConfusionDict = TypedDict("StateConfusionDict", {
    "task": "int",
    "state": "int",
    "where": "str",
    "confusion": "dict[str, dict[str, int]]",
})


ClusterDict = TypedDict("ClusterDict", {
    "reads": "list[str]",
    "frames": "int",
    "entropy": "float",
    "disputed": "bool",
})
