import gc
import os
import signal
import subprocess
import sys
import time
import unittest
from unittest import mock

from support import FOLDER, ROOT, TASK, Courier, courier_run, descendants, is_running

import nrm

# Like a notebook's, this class is in no file.
SCRIPT = f"""
import signal, sys, support, nrm
signal.signal(signal.SIGINT, signal.default_int_handler)
class Town(support.Courier): pass
agent = nrm.load(sys.argv[2])
nrm.train({TASK!r}, env=Town, steps=10**9, out=sys.argv[1], checkpoint_every="1h")
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)


@unittest.skipUnless(os.path.exists(f"/proc/self/task/{os.getpid()}/children"), "lists processes through /proc")
class Processes(unittest.TestCase):
    def stop_training(self, name, stop):
        run = FOLDER / name
        python = subprocess.Popen([sys.executable, "-c", SCRIPT, run, courier_run()], cwd=ROOT / "python/tests", stderr=subprocess.PIPE, start_new_session=True)
        self.addCleanup(python.kill)
        metrics = run / "metrics.csv"
        wait_until(lambda: python.poll() is not None or metrics.exists() and len(metrics.read_text().splitlines()) > 2)
        children = descendants(python.pid)
        self.assertGreaterEqual(len(children), 3)
        stop(python.pid)
        said = python.communicate()[1].decode()
        wait_until(lambda: not any(map(is_running, children)))
        self.assertTrue((run / "checkpoint.zip").exists(), said)
        with nrm.load(run) as agent:
            self.assertEqual(len(agent.read(Courier().reset()[0])), 4)
        return run, said

    def test_ctrl_c_saves(self):
        run, said = self.stop_training("ctrl-c", lambda pid: os.killpg(pid, signal.SIGINT))
        self.assertRegex(said, r"KeyboardInterrupt: stopped and saved; go on with nrm.train\(resume=.*ctrl-c., env=...\)")
        self.assertGreater(nrm.train(resume=run, env=Courier, steps=8000, quiet=True).steps, 7000)

    def test_a_killed_python_leaves_a_checkpoint_and_no_process(self):
        self.stop_training("killed", lambda pid: os.kill(pid, signal.SIGKILL))

    def test_an_agents_process_outlives_ctrl_c_and_ends_with_it(self):
        agent, (frame, _) = nrm.load(courier_run()), Courier().reset()
        first = agent._server.process
        first.send_signal(signal.SIGINT)
        agent.reset()
        with mock.patch.object(first, "stdout", mock.Mock(wraps=first.stdout, **{"readline.side_effect": KeyboardInterrupt})):
            self.assertRaises(KeyboardInterrupt, agent.act, frame)
        self.assertEqual(len(agent.read(frame)), 4)  # It is not taken for the reply that was left unread.
        second = agent._server.process.pid
        del agent
        gc.collect()
        self.assertFalse(is_running(first.pid) or is_running(second))
