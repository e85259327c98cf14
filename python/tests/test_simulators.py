import base64
import copy
import gzip
import importlib.util
import json
import pickle
import struct
import unittest
import warnings

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from support import FOLDER, TASK, Courier, courier_run

import nrm
from nrm import adapter

HALL = "F(key & F door)"


def make_hall():
    """The classes are local, so that they are pickled whole and the adapter need not import this file."""

    class Hall(gym.Env):
        """Nine cells, with the key in the first and the door in the last. A third action is never allowed, nor is a step into a wall."""

        metadata = {"symbols": ["key", "door"], "horizon": 30, "copies": "together"}
        observation_space, action_space = spaces.Box(0, 1, (9,)), spaces.Discrete(3)

        def action_masks(self):
            return np.array([self.cell > 0, self.cell < 8, False])

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.cell = int(self.np_random.integers(3, 6))
            return np.eye(9, dtype=np.float32)[self.cell], {}

        def step(self, action):
            assert Hall.action_masks(self)[action], "a masked action"
            self.cell += 2 * action - 1
            return np.eye(9, dtype=np.float32)[self.cell], 0.0, False, False, {"symbol": {0: "key", 8: "door"}.get(self.cell)}

    class Mixed(Hall):
        """It moves only if its push is over 3."""

        metadata = Hall.metadata | {"render_modes": ["rgb_array"], "action_names": ["push", "way", "on", "off"], "feature_names": list("abcdefghi")}
        action_space = spaces.Dict({"a": spaces.Box(2, 4, (1,)), "b": spaces.Tuple([spaces.Discrete(3, start=5), spaces.MultiBinary(2)])})

        def render(self):
            return np.full((200, 800, 3), 20 * self.cell, np.uint8) if self.render_mode == "rgb_array" else None

        def action_masks(self):
            return {"b": (super().action_masks(), None)}

        def step(self, action):
            assert self.action_space.contains(action), repr(action)
            before, result = self.cell, super().step(action["b"][0] - 5)
            if action["a"][0] > 3:
                return result
            self.cell = before
            return np.eye(9, dtype=np.float32)[before], 0.0, False, False, {"symbol": {0: "key", 8: "door"}.get(before)}

    return Hall, Mixed


Hall, Mixed = make_hall()


def solves(agent, env):
    (observation, _), seen = env.reset(seed=1), []
    agent.reset(seed=1)
    for _ in range(30):
        observation, _, _, _, info = env.step(agent.act(observation, env.action_masks()))
        seen.append(info["symbol"])
    return "key" in seen and "door" in seen[seen.index("key") :]


class Actions(unittest.TestCase):
    def test_masks_in_off_policy_training_and_its_resume(self):
        run = nrm.train(HALL, env=Hall, algo="dqn", steps=1500, eval_every=-1, out=FOLDER / "masked", quiet=True)
        nrm.train(resume=run, env=Hall, steps=4000, quiet=True)
        with nrm.load(run) as agent:
            self.assertTrue(solves(agent, Hall()))
            for allowed in range(3):
                self.assertEqual(agent.act(np.eye(9)[4], np.eye(3)[allowed]), allowed)
            with self.assertRaisesRegex(nrm.InputError, "each of the 3 values"):
                agent.act(np.eye(9)[4], [1, 1])
            with self.assertWarnsRegex(UserWarning, "trained with action masks"):
                agent.act(np.eye(9)[4])

    def test_masks_in_a_table(self):
        run = nrm.train(HALL, env=Hall, agent="qrm", steps=4000, eval_every=-1, out=FOLDER / "masked table", quiet=True)
        self.assertEqual(run.success, 1)

    def test_mixed_actions(self):
        run = nrm.train(HALL, env=Mixed, until=0.9, steps=60_000, eval_every=-1, out=FOLDER / "mixed", quiet=True)
        self.assertTrue(run.solved)
        nrm.command("record", run, env=Mixed, out=FOLDER / "mixed.replay")
        nrm.command("record", FOLDER / "mixed.replay", out=FOLDER / "mixed.png")
        replay = json.loads(gzip.decompress((FOLDER / "mixed.replay").read_bytes()))
        self.assertEqual((replay["actions"], replay["features"]), (["way", "on", "off", "push"], list("abcdefghi")))
        steps = replay["episodes"][0]["steps"]
        self.assertEqual(struct.unpack(">II", base64.b64decode(steps[0]["rendering"])[16:24]), (400, 100))
        self.assertEqual(len({(step["frame"], step["rendering"]) for step in steps}), len({step["rendering"] for step in steps}))
        with nrm.load(run) as agent:
            self.assertTrue(solves(agent, Mixed()))
            inputs = agent.inputs(np.eye(9)[4])
        if not importlib.util.find_spec("onnxruntime"):
            return
        from onnxruntime import InferenceSession

        policy = InferenceSession(next(file for file in nrm.export(run, out=FOLDER / "mixed export").files if file.endswith("policy.onnx")))
        width = next(given.shape[1] for given in policy.get_inputs() if given.name == "context")
        inputs |= {"context": np.zeros((1, width), np.float32), "action_mask": np.array([[0, 0, 1, 1, 0, 0, 1]], bool)}
        push, mean, move, flags = policy.run(["action/a", "mean", "action/b/0", "action/b/1"], inputs)
        self.assertEqual((move.tolist(), flags.tolist()), ([7], [[0, 1]]))
        np.testing.assert_allclose(push, np.clip(3 + mean, 2, 4), rtol=1e-6)

    def test_forms_of_masks(self):
        form = adapter.form_of(adapter.write_space(spaces.MultiDiscrete([2, 3])))
        for mask in ([1, 0, 0, 1, 1], (np.array([1, 0]), np.array([0, 1, 1])), [[True, False], [False, True, True]]):
            self.assertEqual(form.flatten_mask(mask), [True, False, False, True, True])
        for mask in ([1, 0], [0, 0, 0, 1, 2], "10011"):
            self.assertRaises(adapter.Misuse, form.flatten_mask, mask)


class Environments(unittest.TestCase):
    def test_an_id_of_this_process(self):
        gym.register("OwnLake-v0", "gymnasium.envs.toy_text:FrozenLakeEnv", max_episode_steps=17)
        self.addCleanup(gym.registry.pop, "OwnLake-v0")
        checked = nrm.command("check-env", env=lambda: nrm.Labelled(gym.make("OwnLake-v0"), away=lambda cell: cell > 0), steps=100, quiet=True)
        self.assertIn("17", repr(checked))

    def test_six_values(self):
        class Costly(Hall):
            def step(self, action):
                observation, *rest = super().step(action)
                return observation, 0.0, *rest

        with warnings.catch_warnings(), self.assertRaisesRegex(nrm.InputError, "six values, as in Safety-Gymnasium"):
            env = nrm.Labelled(Costly(), key=bool)
            env.reset(seed=0)
            env.step(0)


class Copies(unittest.TestCase):
    def test_a_wrapper_in_mid_episode(self):
        env = nrm.TaskWrapper(Hall(), HALL)
        self.addCleanup(env.close)
        env.reset(seed=0)
        while env.unwrapped.cell > 0:
            env.step(0)
        twin = copy.deepcopy(env)
        self.addCleanup(twin.close)
        for each in env, twin:
            self.assertEqual([each.step(1)[1] for _ in range(8)], [0] * 7 + [50])

    def test_an_agent_and_a_belief_in_mid_episode(self):
        env = nrm.TaskWrapper(Courier(), TASK, grounder=courier_run())
        self.addCleanup(env.close)
        with nrm.load(courier_run()) as agent:
            observation, _ = env.reset(seed=3)
            agent.reset(seed=3)
            while observation["task_state"].argmax() == 0:
                observation, *_ = env.step(agent.act(observation["observation"]))
            endings = []
            for each_agent, each_env in pickle.loads(pickle.dumps((agent, env))), (agent, env):
                seen, ended, steps = observation, False, []
                while not ended:
                    seen, reward, terminated, truncated, _ = each_env.step(each_agent.act(seen["observation"]))
                    steps.append((reward, seen["task_state"].tolist()))
                    ended = terminated or truncated
                endings.append(steps)
        self.assertEqual(*endings)
