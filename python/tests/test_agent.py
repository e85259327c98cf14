import copy
import importlib.util
import json
import os
import re
import shutil
import unittest
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from support import FOLDER, ROOT, Courier, courier_run

import nrm


def play(agent, env, seed):
    """Return the symbols of an episode of the courier's task."""
    (observation, _), symbols = env.reset(seed=seed), []
    agent.reset(seed=seed)
    while len(symbols) < 30 and not ("parcel" in symbols and symbols[-1] == "house"):
        observation, _, _, _, info = env.step(agent.act(observation))
        symbols.append(info["symbol"] or "empty")
    return symbols


def forget_conversion(checkpoint):
    with zipfile.ZipFile(checkpoint) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    agent = json.loads(files["agent.json"])
    del agent["spec"]["conversion"]
    with zipfile.ZipFile(checkpoint, "w") as archive:
        for name, data in {**files, "agent.json": json.dumps(agent)}.items():
            archive.writestr(name, data)


class Agents(unittest.TestCase):
    def test_a_loaded_agent_does_its_task(self):
        with nrm.load(courier_run().run) as agent:
            episodes = [play(agent, Courier(), seed) for seed in range(100)]
            self.assertGreaterEqual(sum(len(symbols) < 30 and "dog" not in symbols for symbols in episodes), 90)
            self.assertEqual(play(copy.deepcopy(agent), Courier(), 7), episodes[7])

    def test_it_reads_symbols(self):
        agent, env = nrm.load(courier_run()), Courier()
        env.reset(seed=0)
        steps = [env.step(action) for action in np.random.default_rng(0).integers(4, size=300)]
        readings = np.array([agent.read(step[0]) for step in steps])
        np.testing.assert_allclose(readings.sum(axis=1), 1)
        told = [agent.symbols.index(step[4]["symbol"] or "empty") for step in steps]
        self.assertEqual(set(told), {0, 1, 2, 3})
        self.assertGreater(np.mean(readings.argmax(axis=1) == told), 0.97)

    def test_misuse_is_refused_and_the_agent_goes_on(self):
        agent, (frame, _) = nrm.load(courier_run()), Courier().reset(seed=0)
        for message, call in {
            "must be Reset": lambda: agent.act(frame),
            "task": lambda: agent.reset(1),
            "wrong shape": lambda: agent.read(frame[1:]),
            r"has \(\)": lambda: agent.read(None),
            "cannot take": lambda: agent.read((frame, {})),
        }.items():
            with self.subTest(message), self.assertRaisesRegex(nrm.InputError, message):
                call()
        agent.reset()
        self.assertIn(agent.act(frame), range(4))

    @unittest.skipUnless(importlib.util.find_spec("onnxruntime") or os.environ.get("CI"), "needs onnxruntime")
    def test_the_docs_play_an_export_with_onnx_runtime(self):
        folder, page = FOLDER / "onnx", {}
        files = nrm.export(courier_run(), out=folder).files
        self.assertEqual([os.path.basename(file) for file in files], ["grounder.onnx", "machines.json", "policy.onnx", "task0.toml"])
        self.assertTrue(nrm.command("check", folder / "task0.toml", "parcel", "empty", "house").accept)
        with self.assertRaisesRegex(nrm.InputError, "not empty"):
            nrm.export(courier_run(), out=folder)
        exec(re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"))[-1], page)
        exported = page["Exported"](folder)
        episodes = [play(exported, Courier(), seed) for seed in range(100)]
        self.assertGreaterEqual(sum(len(symbols) < 30 and "dog" not in symbols for symbols in episodes), 85)
        agent, (frame, _) = nrm.load(courier_run()), Courier().reset(seed=0)
        np.testing.assert_allclose(exported.grounder.run(["probabilities"], agent.inputs(frame))[0], [agent.read(frame)], atol=1e-4)

    def test_the_first_example_of_the_docs(self):
        example = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"))[0]
        page = {}
        exec(example.replace('"runs/first"', repr(str(FOLDER / "docs")) + ", quiet=True").replace("print(", "shown = ("), page)
        self.assertGreater(page["shown"][0], 0.9)

    def test_other_tasks(self):
        run, task = nrm.train(sample="mixed", world="letterworld", steps=1000, out=FOLDER / "sampled", quiet=True), "F(a & F(b & F c))"
        self.assertEqual(nrm.eval(run, task, "F d", episodes=5).episodes, 5)
        tables = json.loads(Path(nrm.export(run, task, out=FOLDER / "sampled-onnx", quiet=True).files[1]).read_text())
        self.assertEqual([len(task["next"]) for task in tables["tasks"]], [4])
        agent = nrm.load(run, task)
        agent.reset()
        self.assertIn(agent.act(np.zeros([tables["spec"][axis] for axis in ("height", "width", "channels")], np.uint8)), range(4))
        self.assertRaisesRegex(nrm.InputError, "task", agent.reset, 1)
        self.assertRaisesRegex(nrm.InputError, "cannot generalise", nrm.load, courier_run(), "F house")

    def test_a_run_with_no_spaces(self):
        old = shutil.copytree(courier_run(), FOLDER / "old")
        manifest = json.loads((old / "run.json").read_text())
        del manifest["spaces"], manifest["conversion"]
        forget_conversion(old / "checkpoint.zip")
        (old / "run.json").write_text(json.dumps(manifest))
        frame, _ = Courier().reset(seed=0)
        with self.assertWarnsRegex(UserWarning, "give env="):
            agent = nrm.load(old)
        expected = nrm.load(courier_run()).read(frame)
        np.testing.assert_array_equal(agent.read(frame), expected)
        with self.assertRaisesRegex(nrm.InputError, r"uint8 of shape \(20, 20, 3\)"):
            agent.read(frame / 255)

        def channels_first():
            return gym.wrappers.TransformObservation(Courier(), lambda o: o.transpose(2, 0, 1), spaces.Box(0, 255, (3, 20, 20), np.uint8))

        np.testing.assert_array_equal(nrm.load(old, env=channels_first).read(frame.transpose(2, 0, 1)), expected)

    def test_an_id_of_this_process_with_its_own_spaces(self):
        class Dial(gym.Env):
            metadata = {"symbols": ["high"]}
            observation_space = spaces.Dict(angle=spaces.Box(-np.inf, np.inf, (2,)), word=spaces.Text(9))

            def __init__(self, low):
                self.action_space = spaces.Box(low, low + 1, (1,))

            def reset(self, *, seed=None, options=None):
                return {"angle": np.zeros(2, np.float32), "word": "go"}, {}

            def step(self, action):
                return {"angle": np.repeat(action, 2), "word": "on"}, 0, False, False, {"symbol": "high" if action[0] > 10.9 else None}

        gym.register("Dial-v0", Dial, max_episode_steps=4, disable_env_checker=True)
        run = nrm.train("F high", env=nrm.Environment("Dial-v0", {"low": np.float32(10)}, key="angle"), steps=500, out=FOLDER / "dial", quiet=True)
        agent = nrm.load(run.run)
        agent.reset(seed=0)
        self.assertIn(agent.act(Dial(10).reset()[0]), Dial(10).action_space)
        self.assertEqual({name: array.tolist() for name, array in agent.inputs({"angle": [1, 2]}).items()}, {"observation": [[1, 2]]})
