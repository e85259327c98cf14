import contextlib
import io
import os
import pickle
import threading
import types
import typing
import unittest
from xml.etree import ElementTree

import typing_extensions
from support import FOLDER, TASK, Courier, courier_run

import build_wheel
import nrm


def fits(value, hint):
    """Report whether a value of JSON has a type."""
    origin, args = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return any(fits(value, arg) for arg in args)
    if origin in (list, dict):
        return isinstance(value, origin) and all(fits(entry, args[-1]) for entry in (value.values() if origin is dict else value))
    if typing_extensions.is_typeddict(hint):
        hints = typing_extensions.get_type_hints(hint)
        return isinstance(value, dict) and hint.__required_keys__ <= value.keys() and all(fits(entry, hints[key]) for key, entry in value.items())
    return isinstance(value, (int, float) if hint is float else hint)


class Commands(unittest.TestCase):
    def test_an_automaton_draws_itself(self):
        automaton = nrm.compile("F(a & F b)", symbols=["a", "b", "empty"], reward="sparse")
        self.assertEqual((automaton.states, automaton.accepting, automaton.symbols), (3, 1, ["a", "b", "empty"]))
        self.assertIn("b / +100", "".join(ElementTree.fromstring(automaton._repr_svg_()).itertext()))
        self.assertTrue(pickle.loads(pickle.dumps(automaton)).format("hoa").startswith("HOA: v1"))

    def test_counts_are_exact_integers(self):
        self.assertEqual(nrm.audit("figure13").maps, 2)
        self.assertEqual(nrm.audit(["figure13", "F pickaxe"]).shortcuts, 0)
        # Each symbol but a may be read as any symbol but a.
        self.assertEqual(nrm.audit("F a", symbols=["a", *(f"s{i}" for i in range(30))]).maps, 30**30)

    def test_options_of_each_type(self):
        audit = nrm.audit("figure13", map={"gem": "pickaxe", "pickaxe": "gem"}, repair=True, injective=False, pin=None, list=2.0)
        self.assertEqual((audit.map["admitted"], audit.repair["maps_with_tasks"], audit.injective, len(audit.list)), (True, 1, False, 2))

    def test_a_finding_is_a_result(self):
        self.assertFalse(nrm.command("check", "F a", "empty").accept)
        self.assertFalse(nrm.audit("figure13", fail_on="any").gate["passed"])

    def test_a_step_may_be_none_or_a_set(self):
        for task, steps, accept in [
            ("X a", [None, "a"], True),
            ("a", [None, "a"], False),
            ("F(a & b)", [set(), {"b", "a"}], True),
            ("F(a & X b)", [frozenset("ab")], False),
        ]:
            with self.subTest(task):
                self.assertIs(nrm.command("check", task, *steps, props=True).accept, accept)
                self.assertIs(nrm.command("check", task, steps, props=True).accept, accept)
        self.assertEqual(nrm.compile("F(a & b)", symbols=["a", {"b", "a"}, None]).symbols, ["a", "a+b", "empty"])
        self.assertRaisesRegex(nrm.InputError, "one step or several", nrm.command, "check", "F a", ["a", "b"], "a")
        self.assertRaisesRegex(nrm.InputError, "an argument is None", nrm.audit, ["F a", None])

    def test_results_have_their_declared_types(self):
        run = courier_run()
        for result in (nrm.compile("F a"), nrm.audit("figure13", repair=True, list=1), run, nrm.eval(run, episodes=5), nrm.diagnose(run, frames=20)):
            hints = typing.get_type_hints(type(result))
            for name, value in vars(result).items():
                self.assertTrue(fits(value, hints[name]), f"{type(result).__name__}.{name} is {value!r}")

    def test_an_error_is_told_apart_from_what_an_environment_prints(self):
        def chatty():
            print("nrm: this is no error")
            return Courier()

        with contextlib.redirect_stderr(io.StringIO()) as shown, self.assertRaisesRegex(nrm.InputError, "^[^\n]*never overwritten") as caught:
            nrm.train(TASK, env=chatty, out=courier_run())
        self.assertIn("this is no error", shown.getvalue())
        self.assertEqual(caught.exception.resume, os.fspath(courier_run()))

    def test_errors_have_the_commands_message(self):
        for message, call in {
            "^unknown flag: --stepz": lambda: nrm.train("figure13", stepz=1),
            r"F\(a &": lambda: nrm.compile("F(a &"),
            "--help": lambda: nrm.compile("--help"),
            "is not a run's folder": lambda: nrm.load(FOLDER / "none"),
            "not an instance": lambda: nrm.train(TASK, env=Courier()),
            r"go on with nrm.train\(resume=.*courier., env=...\)$": lambda: nrm.train(TASK, env=Courier, out=courier_run()),
            "not both": lambda: nrm.train(TASK, env=Courier, world="wilds"),
            "cannot be sent": lambda lock=threading.Lock(): nrm.train(TASK, env=lambda: lock),  # noqa: B008
            "ZeroDivisionError": lambda: nrm.train(TASK, env=lambda: 1 / 0, quiet=True),
        }.items():
            with self.subTest(message), self.assertRaisesRegex(nrm.InputError, message):
                call()

    def test_a_limit_keeps_what_was_found(self):
        with self.assertRaises(nrm.LimitError) as caught:
            nrm.audit("figure13", timeout="1ns")
        self.assertEqual((caught.exception.result.complete, caught.exception.result.maps_at_least), (False, 1))

    def test_progress_goes_to_pythons_stderr(self):
        with contextlib.redirect_stderr(io.StringIO()) as shown:
            run = nrm.train("figure13", steps=1e3, until=0.99, out=FOLDER / "brief")
            with self.assertRaisesRegex(nrm.InputError, "never overwritten"):
                nrm.train("figure13", out=run)
        self.assertFalse(run.solved)
        self.assertIn("can be swapped", shown.getvalue())
        self.assertNotIn("overwritten", shown.getvalue())

    def test_a_run_remembers_its_environment_and_a_diagnosis_draws_itself(self):
        diagnosis = nrm.diagnose(pickle.loads(pickle.dumps(courier_run())), frames=20)
        self.assertEqual((diagnosis.verdict, diagnosis.kind, diagnosis.mapping["dog"]), ("grounded", None, "dog"))
        self.assertIs(diagnosis.task_grounded, True)
        self.assertGreaterEqual({atom["name"]: atom["recall"] for atom in diagnosis.atoms}["dog"], 0.9)
        self.assertTrue(diagnosis._repr_png_().startswith(b"\x89PNG"))
        with self.assertRaisesRegex(nrm.InputError, "outside environment"):
            nrm.eval(courier_run().run)

    def test_a_repair_is_a_run(self):
        repaired = nrm.repair(courier_run(), context=False, out=FOLDER / "repaired", quiet=True)
        self.assertEqual((repaired.complete, repaired.renamed), (True, {}))
        self.assertEqual(nrm.eval(pickle.loads(pickle.dumps(repaired)), episodes=5).episodes, 5)

    def test_a_file_of_several_tasks_is_compiled_by_line(self):
        file = FOLDER / "two.ltlf"
        file.write_text("F a\nF(a & X b)\n")
        self.assertEqual(nrm.compile(f"{file}:2").states, 3)
        with self.assertRaisesRegex(nrm.InputError, "holds 2 tasks"):
            nrm.compile(file)

    def test_versions_of_wheels(self):
        for described, version in {
            "v1.2.3-0-gabc123": "1.2.3",
            "v1.2.3-4-gabc123": "1.2.3.post4+gabc123",
            "v1.2.3-0-gabc123-dirty": "1.2.3.post0+gabc123.dirty",
            "v2.0.0-rc.1-0-gabc123": "2.0.0rc1",
            "v2.0.0-beta2-0-gabc123": "2.0.0b2",
            "abc123": "0+gabc123",
            "": "0",
        }.items():
            self.assertEqual(build_wheel.version_of(described), version)
