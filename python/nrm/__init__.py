"""Neural reward machines: compile and audit LTLf tasks, and train agents that learn their symbols from rewards.

Each function runs the `nrm` command of its name. Any keyword is one of that command's flags, with _ for -:
`nrm.train(task, learning_rate=1e-3)`. `nrm train --help` lists them.
"""

from nrm._agent import Agent, load
from nrm._commands import Audit, Automaton, Diagnosis, Evaluation, Export, Repair, Result, Run, audit, command, compile, diagnose, eval, export, repair, train
from nrm._environment import Environment
from nrm._process import Error, InputError, LimitError
from nrm._wrappers import Labelled, TaskWrapper

__all__ = [
    "Agent",
    "Audit",
    "Automaton",
    "Diagnosis",
    "Environment",
    "Error",
    "Evaluation",
    "Export",
    "InputError",
    "Labelled",
    "LimitError",
    "Repair",
    "Result",
    "Run",
    "TaskWrapper",
    "audit",
    "command",
    "compile",
    "diagnose",
    "eval",
    "export",
    "load",
    "repair",
    "train",
]
