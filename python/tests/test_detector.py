import unittest

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from support import FOLDER

import nrm

TASK = "F(key & F door)"


def define_hall():
    """The hall tells no symbols, and its detector swaps the key and the door. All is local, so that it is pickled whole."""

    class PaidHall(gym.Env):
        metadata = {"horizon": 30, "copies": "together"}
        observation_space, action_space = spaces.Discrete(9), spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.cell, self.state = int(self.np_random.integers(3, 6)), 0
            return self.cell, {}

        def step(self, action):
            self.cell = min(8, max(0, self.cell + 2 * action - 1))
            gain = self.cell == (0, 8)[self.state]
            self.state += gain
            return self.cell, 50.0 * gain, self.state == 2, False, {}

    return lambda: nrm.Labelled(PaidHall(), detected=lambda cell: {"door": np.float32(cell == 0), "key": cell == 8})


swapping_hall = define_hall()


def calls(check):
    return {atom["name"]: atom.get("called") for atom in check["atoms"]}


class Detectors(unittest.TestCase):
    def test_a_swap_is_named_with_no_true_symbols(self):
        run = nrm.train(TASK, env=swapping_hall, until=0.95, eval_every=-1, out=FOLDER / "swapping", quiet=True)
        self.assertTrue(run.solved)
        self.assertEqual(calls(nrm.diagnose(run).detector_check), {"key": "door", "door": "key"})

    def test_guesses_in_a_file(self):
        env, rng, rows = swapping_hall(), np.random.default_rng(0), []
        for seed in range(100):
            env.reset(seed=seed)
            for step in range(30):
                cell, reward, ended, _, info = env.step(int(rng.random() < (0.8 if env.unwrapped.state else 0.3)))
                guesses = [info["detected"]["door"], info["detected"]["key"]]
                rows.append((np.eye(9)[cell], reward, ended, step == 29 and not ended, {0: "key", 8: "door"}.get(cell, "empty"), guesses))
                if ended:
                    break
        arrays = dict(zip(["next_observations", "rewards", "terminals", "timeouts", "symbols", "detected"], map(np.array, zip(*rows))))

        def ground(name, **changes):
            np.savez(FOLDER / "guessed.npz", **arrays | {"detected_names": ["door", "key"]} | changes)
            return nrm.command("ground", TASK, data=FOLDER / "guessed.npz", steps=60_000, out=FOLDER / name, quiet=True)

        result = ground("guessed")
        self.assertEqual((result.verdict, calls(result.detector_check)), ("grounded", {"key": "door", "door": "key"}))
        self.assertEqual([atom["recall"] for atom in result.detector], [0, 0])
        for message, changes in {
            'did you mean "door"': {"detected_names": ["doors", "key"]},
            "2 is no probability": {"detected": 2 * arrays["detected"]},
            "a column for each of the 2": {"detected": arrays["detected"][:, 0]},
        }.items():
            with self.assertRaisesRegex(nrm.InputError, message):
                ground("refused", **changes)
