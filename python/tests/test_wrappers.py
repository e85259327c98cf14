import unittest
import warnings

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import check_env
from support import TASK, Courier, PaidCourier, courier_run

import nrm


def lake():
    env = gym.make("FrozenLake-v1", is_slippery=False)
    return nrm.Labelled(env, corner=lambda cell: cell == 3, top=lambda cell: cell in (2, 3))


def together(*envs, episodes):
    """Yield the steps of environments that take the same random actions, until the first of them ends each episode."""
    rng = np.random.default_rng(0)
    for seed in range(episodes):
        for env in envs:
            env.reset(seed=seed)
        while True:
            action = int(rng.integers(4))
            yield (steps := [env.step(action) for env in envs])
            if steps[0][2] or steps[0][3]:
                break


class Wrappers(unittest.TestCase):
    def test_gymnasiums_checker(self):
        for env in [
            nrm.TaskWrapper(Courier(), TASK),
            nrm.TaskWrapper(Courier(), TASK, grounder=courier_run()),
            nrm.TaskWrapper(lake(), "F corner", props=True),
        ]:
            with self.subTest(env), env, warnings.catch_warnings():
                warnings.simplefilter("error")
                # Any wrapper gets the first of these, and any environment with no id the second.
                warnings.filterwarnings("ignore", ".*(different from the unwrapped version|not having a spec)")
                check_env(env, skip_render_check=True)

    def test_rewards_and_states_are_those_written_by_hand(self):
        paid, ends, states = PaidCourier(), set(), {}
        for ours, theirs in together(nrm.TaskWrapper(Courier(), TASK), paid, episodes=100):
            observation, reward, terminated, truncated, info = ours
            self.assertEqual((reward, terminated), theirs[1:3])
            self.assertEqual(info.get("is_success"), paid.potential == 100 if terminated or truncated else None)
            np.testing.assert_array_equal(observation["observation"], theirs[0])
            self.assertEqual(states.setdefault(paid.potential, observation["task_state"].tolist()), observation["task_state"].tolist())
            ends.add((terminated, truncated, info.get("is_success")))
        self.assertEqual(len(ends), 4)
        self.assertEqual(sorted(states.values(), reverse=True), np.eye(4).tolist())

    def test_a_belief_follows_the_truth_from_observations_alone(self):
        for env, task in [(Courier(), "F(house & F parcel)"), (PaidCourier(), TASK)]:
            true, believed = nrm.TaskWrapper(Courier(), task), nrm.TaskWrapper(env, task, grounder=courier_run())
            steps = list(together(true, believed, episodes=30))
            self.assertEqual([a[1:4] for a, _ in steps], [b[1:4] for _, b in steps])
            self.assertTrue(0.9 < np.mean([a[0]["task_state"] @ b[0]["task_state"] for a, b in steps]) <= 1)
        blind = gym.wrappers.TransformObservation(Courier(), lambda _: Courier().reset(seed=0)[0], None)
        steps = list(together(nrm.TaskWrapper(Courier(), TASK), nrm.TaskWrapper(blind, TASK, grounder=courier_run()), episodes=30))
        self.assertEqual({b[0]["task_state"].argmax() for _, b in steps}, {0})

    def test_sets_of_atoms_and_laps(self):
        right, left = 2, 0
        env = nrm.TaskWrapper(lake(), "F(corner & top)", props=True, end="repeat", reward="sparse", horizon=5)
        env.reset()
        steps = [env.step(action) for action in (right, right, right, left, right)]
        self.assertEqual([step[1] for step in steps], [0, 0, 100, 0, 100])
        self.assertEqual((steps[-1][2:4], steps[-1][4]["laps"], steps[-1][4]["is_success"]), ((False, True), 2, True))
        env = nrm.TaskWrapper(lake(), "F corner & G !(top & corner)")
        env.reset()
        with self.assertRaisesRegex(nrm.InputError, r"corner\+top.*props=True"):
            for _ in range(3):
                env.step(right)

    def test_counterfactual_steps_and_the_environments_reward(self):
        right = 2
        paid = gym.wrappers.TransformReward(lake(), lambda _: -0.5)
        env = nrm.TaskWrapper(paid, "F(top & X F corner)", props=True, reward="distance", counterfactual=True, env_reward=0.02)
        start = env.reset()[0]["task_state"].argmax()
        steps = [env.step(right) for _ in range(3)]
        self.assertEqual([step[1] for step in steps], [-1, 49, 49])
        middle, end = (step[0]["task_state"].argmax() for step in steps[1:])
        told = [
            [(c["observation"]["observation"], c["observation"]["task_state"].argmax(), c["reward"], c["next_observation"]["task_state"].argmax()) for c in all]
            for all in (step[4]["counterfactuals"] for step in steps)
        ]
        self.assertEqual(told, [[(0, middle, -1, middle)], [(1, middle, -1, middle)], [(2, start, 49, middle)]])
        (last,) = steps[2][4]["counterfactuals"]
        self.assertEqual((last["terminated"], last["weight"], last["next_observation"]["observation"], steps[2][2]), (False, 1, 3, True))
        self.assertNotIn(end, (start, middle))

    def test_a_grounders_counterfactual_steps_earn_their_weight(self):
        true, read = (nrm.TaskWrapper(Courier(), TASK, grounder=grounder, counterfactual=True) for grounder in (None, courier_run()))
        steps = [(a[4]["counterfactuals"], b[4]["counterfactuals"]) for a, b in together(true, read, episodes=200)]
        self.assertLessEqual(max((c["weight"] for c in steps[0][1]), default=0), 0.1)
        self.assertGreater(np.mean([bool(b) and b[0]["weight"] > 0.5 for _, b in steps[len(steps) // 2 :]]), 0.8)
        self.assertGreater(np.mean([a[0]["reward"] == b[0]["reward"] for a, b in steps if b]), 0.98)

    def test_copies_in_other_processes(self):
        envs = gym.vector.AsyncVectorEnv([lambda: nrm.TaskWrapper(Courier(), TASK)] * 2)
        self.addCleanup(envs.close)
        envs.reset(seed=0)
        self.assertEqual(envs.step(np.array([0, 1]))[0]["task_state"].shape, (2, 4))

    def test_refusals(self):
        for message, call in {
            'did you mean "parcel"': lambda: nrm.TaskWrapper(Courier(), "F parcl"),
            "unsatisfiable": lambda: nrm.TaskWrapper(lake(), "F(top & corner)"),
            "tells no symbols": lambda: nrm.TaskWrapper(PaidCourier(), TASK),
            "before any reset": lambda: (env := nrm.TaskWrapper(Courier(), TASK), env.env.reset(), env.step(0)),
            "from 0 up": lambda: nrm.TaskWrapper(Courier(), TASK, env_reward=float("nan")),
            "pays for the task itself": lambda: nrm.TaskWrapper(PaidCourier(), TASK, env_reward=1),
            "already has": lambda: nrm.TaskWrapper(nrm.TaskWrapper(Courier(), TASK), TASK),
            "cat": lambda: nrm.TaskWrapper(PaidCourier(), "F cat", grounder=courier_run()),
        }.items():
            with self.subTest(message), self.assertRaisesRegex(nrm.InputError, message):
                call()
