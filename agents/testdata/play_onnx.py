"""Plays the episodes on standard input through exported agents, in one batch each, and prints the largest error."""

import base64
import json
import sys

import numpy as np
import onnxruntime


def runner(model):
    session = onnxruntime.InferenceSession(base64.b64decode(model))
    inputs, outputs = session.get_inputs(), [output.name for output in session.get_outputs()]
    return {i.name: i for i in inputs}, lambda feed: dict(zip(outputs, session.run(outputs, {i.name: feed[i.name] for i in inputs})))


def play(case):
    """Yield what was computed, with what the agent itself gave."""
    tasks, episodes = case["Export"]["tasks"], case["Episodes"]
    inputs, policy = runner(case["Policy"])
    grounder = case["Grounder"] and runner(case["Grounder"])[1]
    beliefs = [np.eye(len(task["next"]))[0] for task in tasks]
    feed = {"memory": np.zeros((len(tasks), inputs["memory"].shape[1]), np.float32)} if "memory" in inputs else {}
    for number, steps in enumerate(zip(*episodes)):
        frames = np.array([np.frombuffer(base64.b64decode(step["Frame"]), np.uint8) for step in steps])
        for name in filter(inputs.get, ("observation", "floats")):
            dtype, shape = np.dtype("u1" if "uint8" in inputs[name].type else "<f4"), inputs[name].shape[1:]
            part, frames = np.split(frames, [np.prod(shape) * dtype.itemsize], axis=1)
            feed[name] = part.copy().view(dtype).reshape(-1, *shape)
        if grounder:
            read = grounder(feed)
            yield read["own"], [step["Own"] for step in steps]
            yield read["probabilities"], [step["Read"] for step in steps]
            for i, task in enumerate(tasks if number else ()):
                after = np.zeros_like(beliefs[i])
                for state, symbol, to, weight in task["arcs"]:
                    after[to] += beliefs[i][state] * read["own"][i, symbol] * weight
                beliefs[i] = after * task["kept"]
                beliefs[i] /= beliefs[i].sum()
        feed["context"] = np.float32([belief @ task["contexts"] for belief, task in zip(beliefs, tasks)])
        out = policy(feed)
        feed["memory"] = out.get("next_memory")
        yield out["probabilities"] if "probabilities" in out else np.hstack([out["mean"], out["deviation"]]), [step["Actions"] for step in steps]
        yield out["value"], [step["Value"] for step in steps]


largest = 0
for name, case in json.load(sys.stdin).items():
    for got, wanted in play(case):
        np.testing.assert_allclose(got, np.array(wanted), rtol=0, atol=1e-4, err_msg=name)
        largest = max(largest, np.abs(got - wanted).max())
print(f"{largest:.1e}")
