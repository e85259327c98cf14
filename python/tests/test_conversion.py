"""One observation is read alike in training, from a file, from a label, by a loaded agent and by an export."""

import importlib.util
import json
import os
import unittest
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from support import FOLDER

import nrm

TASK = "F(key & F door)"
HAS_ONNX = importlib.util.find_spec("onnxruntime") or os.environ.get("CI")


class Hall(gym.Env):
    """Nine cells, with the key in the first and the door in the last. `show` draws a cell."""

    metadata = {"symbols": ["key", "door"], "horizon": 30}

    def __init__(self, space, show, actions=None):
        self.observation_space, self.show, self.action_space = space, show, actions or spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = int(self.np_random.integers(3, 6))
        return self.show(self.cell), {}

    def step(self, action):
        assert self.action_space.contains(action), repr(action)
        self.cell = min(8, max(0, self.cell + (1 if np.ravel(action)[0] > 0.4 else -1)))
        return self.show(self.cell), 0.0, False, False, {"symbol": {0: "key", 8: "door"}.get(self.cell)}


def hall(space, show, actions=None, **options):
    return nrm.Environment(lambda: Hall(space, show, actions), **options)


def codes(cell):
    return np.array([cell, 0, 0], np.uint8)


def mask(cell):
    return np.arange(49).reshape(7, 7) // 5 == cell


CODES = spaces.Box(0, 10, (3,), np.uint8)
TRUTH = [0] + [2] * 7 + [1]  # each cell's symbol


def save_episodes(name, show):
    """Write episodes that wander to the key and then to the door."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(200):
        cell, state = rng.integers(3, 6), 0
        for step in range(30):
            cell = min(8, max(0, cell + (1 if rng.random() < (0.8 if state else 0.3) else -1)))
            gain = cell == (0, 8)[state]
            state += gain
            rows.append((show(cell), 50.0 * gain, state == 2, state < 2 and step == 29))
            if state == 2:
                break
    np.savez(FOLDER / name, **dict(zip(["next_observations", "rewards", "terminals", "timeouts"], map(np.array, zip(*rows)))))
    return FOLDER / name


def ground(name, data):
    return nrm.command("ground", TASK, data=data, steps=60_000, out=FOLDER / name, quiet=True).run


def predict(run, **arrays):
    np.savez(FOLDER / "frames.npz", **arrays)
    nrm.command("predict", run, data=FOLDER / "frames.npz", out=FOLDER / "predicted.npy", force=True)
    return np.load(FOLDER / "predicted.npy")


def export(run, name):
    from onnxruntime import InferenceSession

    files = nrm.export(run, out=f"{os.fspath(run)}-{name}").files
    return InferenceSession(next(file for file in files if file.endswith(f"{name}.onnx")))


class Conversions(unittest.TestCase):
    def test_small_integers(self):
        run = nrm.train(TASK, env=hall(CODES, codes), until=0.95, out=FOLDER / "codes", quiet=True)
        frames = np.array([codes(cell) for cell in range(9)])
        read = predict(run, next_observations=frames)
        self.assertEqual(read.argmax(1).tolist(), TRUTH)
        np.testing.assert_array_equal(predict(run, next_observations=frames.astype(float)), read)
        with self.assertRaisesRegex(nrm.InputError, "row 0: .* holds 11, which is outside the bounds"):
            predict(run, next_observations=frames + 11)

        with self.subTest("a run that stored only its spaces"):
            manifest = json.loads(Path(run, "run.json").read_text())
            del manifest["conversion"]
            Path(run, "run.json").write_text(json.dumps(manifest))
            np.testing.assert_array_equal(predict(run, next_observations=frames), read)

        with self.subTest("a recording"):
            nrm.command("record", run, episodes=20, out=FOLDER / "recorded.npz")
            with np.load(FOLDER / "recorded.npz") as recorded:
                for grounder in (run, ground("codes-ground", save_episodes("codes.npz", codes))):
                    np.testing.assert_array_equal(predict(grounder, **recorded).argmax(1), recorded["symbols"])

    def test_a_grounder_from_data_reads_a_world_of_any_shape(self):
        for name, space, show in [("vector", CODES, codes), ("mask", spaces.Box(0, 1, (7, 7), bool), mask), ("number", spaces.Discrete(9), int)]:
            with self.subTest(name):
                grounder = ground(name, save_episodes(f"{name}.npz", show))
                run = nrm.train(TASK, env=hall(space, show), grounder=grounder, steps=500, out=FOLDER / f"{name}-policy", quiet=True)
                self.assertEqual(nrm.diagnose(run).verdict, "grounded")
                with nrm.load(run) as agent:
                    self.assertEqual([agent.read(show(cell)).argmax() for cell in range(9)], TRUTH)

    def test_equal_values_are_read_alike_in_any_dtype(self):
        frames, readings = np.array([mask(cell) for cell in range(9)]), []
        for dtype in ("bool", "uint8", "float64"):
            run = ground(dtype, save_episodes(f"{dtype}.npz", lambda cell, dtype=dtype: mask(cell).astype(dtype)))
            readings += [predict(run, next_observations=frames.astype(other)) for other in ("bool", "uint8")]
        np.testing.assert_array_equal(readings, [readings[0]] * len(readings))

    @unittest.skipUnless(HAS_ONNX, "needs onnxruntime")
    def test_an_export_takes_and_gives_the_environments_own_values(self):
        stack = spaces.Box(0, np.array([9, 5, 2]).reshape(3, 1, 1) * np.ones((2, 3, 6, 10)), dtype=np.int16)
        mixed = spaces.Dict(cell=spaces.Discrete(9, start=-4), dice=spaces.MultiDiscrete([2, 3], start=[1, 5]), view=spaces.Box(0, 1, (4, 4, 1), bool), word=spaces.Text(3))
        half_open = spaces.Box(np.float32([-np.inf, 0]), np.float32([np.inf, 0.1]))
        for name, space, actions, options in [
            ("codes", CODES, spaces.Box(0.1, 0.7, (1,), np.float64), {}),
            ("stack", stack, spaces.MultiDiscrete([[2, 3]], start=[[0, 5]]), {"shrink": 2}),
            ("mixed", mixed, spaces.Discrete(3, start=-1), {}),
            ("squashed", half_open, spaces.Box(np.array([-3, 20]), np.array([3, 25]), dtype=np.int32), {"bytes": True}),
        ]:
            with self.subTest(name):
                space.seed(0)
                frames = [space.sample() for _ in range(9)]
                run = nrm.train(TASK, env=hall(space, frames.__getitem__, actions, **options), steps=3000, out=FOLDER / f"own-{name}", quiet=True)
                with nrm.load(run) as agent:
                    read, inputs = np.array([agent.read(frame) for frame in frames]), [agent.inputs(frame) for frame in frames]
                    agent.reset()
                    self.assertIn(agent.act(frames[0]), actions)
                feed = {key: np.concatenate([one[key] for one in inputs]) for key in inputs[0]}
                if space is not mixed:
                    np.testing.assert_array_equal(feed["observation"], frames)
                self.assertGreater(np.ptp(read, axis=0).max(), 0.01)
                np.testing.assert_allclose(export(run, "grounder").run(["probabilities"], feed)[0], read, atol=1e-4)
                np.testing.assert_allclose(predict(run, **{f"next_{key}".replace("observation", "observations"): feed[key] for key in feed}), read, atol=1e-4)
                self.check_actions(export(run, "policy"), feed, actions)

    def check_actions(self, policy, feed, space):
        size = next(node.shape[1] for node in policy.get_inputs() if node.name == "context")
        for scale in (1, 1000):  # The second takes a mean past its bounds.
            context = scale * np.random.default_rng(0).normal(size=(9, size)).astype(np.float32)
            outputs = dict(zip([node.name for node in policy.get_outputs()], policy.run(None, {**feed, "context": context})))
            self.assertTrue(all(action in space for action in outputs["action"]), outputs["action"])
            if isinstance(space, spaces.Box):
                expected = space.low + (outputs["mean"].clip(-1, 1) + 1) / 2 * (space.high - space.low)
                np.testing.assert_allclose(outputs["action"], expected if space.dtype.kind == "f" else expected.round(), atol=1e-6)
            elif isinstance(space, spaces.Discrete):
                np.testing.assert_array_equal(outputs["action"], outputs["probabilities"].argmax(1) + space.start)
