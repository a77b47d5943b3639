"""Several back ends in one run. Copies of tests/plugins/paced.c differ by the names of their folders."""

import hashlib
import json
import shlex
import unittest
from typing import Any

from support.plugins import BUILT
from support.program import SKIPPED, ProgramTest

CRYSTAL = ("narrow", "--atoms", 16, "--gate", "forces", "--threads", 1)
BRIEFLY = ("--time-limit", 0.01)


def targets(record: Any) -> list[str]:
    return list(dict.fromkeys("/".join(check["name"].split("/")[2:4]) for check in record["checks"]))


class Several(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment["CUDA_VISIBLE_DEVICES"] = ""

    def builds(self, *paths: str) -> list[str]:
        """Each is a folder or a file, and gets a build with a hash of its own."""
        options = []
        for path in paths:
            name = path if path.endswith(".so") else f"{path}/paced.so"
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_bytes((BUILT / "paced.so").read_bytes() + path.encode())
            options += ["--backend", name]
        return options

    def test_two_builds_take_turns_and_are_ranked_by_their_known_factor(self) -> None:
        record = self.json("bench", *CRYSTAL, *BRIEFLY, *self.builds("slow", "fast"))
        gated, two_rounds = ["slow", "fast"], ["slow", "fast", "fast", "slow"]
        self.assertEqual((self.folder / "turns").read_text().split(), gated + 4 * two_rounds)
        fast, slow = record["ranking"]
        self.assertEqual([(row["stage"], row["backend"], row["rank"], row["rounds"]) for row in (fast, slow)],
                         [("forces", "sw-c@fast/double", 1, 8), ("forces", "sw-c@slow/double", 2, 8)])
        self.assertTrue(1.5 < slow["ratio"] < 6, slow)
        timing = [check["status"] for check in record["checks"] if "/timing/" in check["name"]]
        self.assertEqual(timing, ["pass", "pass"])
        context = record["context"]
        self.assertEqual({name: plugin["hash"] for name, plugin in context["plugins"].items()},
                         {f"sw-c@{name}": hashlib.sha256((self.folder / name / "paced.so").read_bytes()).hexdigest()
                          for name in ("slow", "fast")})
        self.assertFalse({"plugin", "plugin_hash"} & set(context))

    def test_those_that_fail_crash_or_cannot_run_are_unranked_and_stop_no_other(self) -> None:
        (self.folder / "empty.so").write_text("")
        options = [*self.builds("wrong", "crashing", "hungry", "fast"), "--backend", "empty.so", "--backend", "gpu"]
        text = self.mdgauge("bench", *CRYSTAL, *BRIEFLY, *options, "--backend", "ref", "--precision", "double",
                            "--processes", 2, "--out", "record.json", status=1).stdout
        record = json.loads((self.folder / "record.json").read_text())
        self.assertEqual([(row["stage"], row["backend"]) for row in record["ranking"] if row["rank"]],
                         [("forces", "ref/double"), ("forces", "sw-c@fast/double")])
        unranked = {row["backend"]: row for row in record["ranking"] if not row["rank"]}
        self.assertEqual({name: (row["check"].split("/")[1], row["status"]) for name, row in unranked.items()}, {
            "sw-c@wrong/double": ("forces", "fail"), "sw-c@crashing/double": ("timing", "fail"),
            "sw-c@hungry/double": ("forces", "unknown"), "empty.so/double": ("forces", "fail"),
            "gpu/double": ("forces", "skip")})
        self.assertEqual({row["run_name"].split("/")[2] for row in record["benchmarks"]}, {"ref", "sw-c@fast"})
        self.assertRegex(text, r"sw-c@crashing/double +unranked, timing failed: the plug-in crashed with signal 15")
        self.assertEqual((self.folder / "turns").read_text().split().count("wrong"), 1)
        command = unranked["sw-c@wrong/double"]["reason"].split("To repeat: mdgauge ")[1].split(". To ")[0]
        self.assertEqual(targets(self.json(*shlex.split(command), status=1)), ["sw-c/double"])

    def test_a_run_in_which_all_fail_names_them(self) -> None:
        record = self.json("bench", *CRYSTAL, *self.builds("wrong/a.so", "wrong/b.so"), status=1)
        self.assertEqual([(row["backend"], row["rank"]) for row in record["ranking"]],
                         [("sw-c@a/double", None), ("sw-c@b/double", None)])

    def test_names_fall_back_on_the_order(self) -> None:
        record = self.json("check", *CRYSTAL, *self.builds("x/a.so", "x/b.so", "y/a.so"))
        self.assertEqual(targets(record), ["sw-c@1/double", "sw-c@2/double", "sw-c@3/double"])
        self.assertNotIn("ranking", record)

    def test_options_go_to_those_that_they_fit(self) -> None:
        record = self.json("check", *CRYSTAL, "--backend", "ref", "--backend", "gpu", "--precision", "mixed")
        self.assertEqual(targets(record), ["ref/double", "gpu/mixed"])
        record = self.json("check", *CRYSTAL, "--backend", BUILT / "whole.so", *self.builds("fast"), "--rest", "ref")
        self.assertEqual([plugin["stages"]["leapfrog"] for plugin in record["context"]["plugins"].values()],
                         ["whole", "ref"])
        self.refused("check", *CRYSTAL, "--backend", "ref", "--backend", BUILT / "whole.so", "--rest", "ref",
                     saying="--rest ref fits no plug-in")
        self.refused("check", *CRYSTAL, "--backend", "ref", *self.builds("fast"), "--precision", "mixed",
                     saying="nor does another", status=SKIPPED)

    def test_refusals(self) -> None:
        both = ("--backend", "ref", "--backend", "gpu")
        for command in (("eval", "narrow"), ("simulate", "narrow"), ("peers", "narrow"), ("check", "--self-test")):
            self.refused(*command, *both, saying="takes one --backend")
        self.refused("check", *CRYSTAL, *both, "--backend", "ref", saying="--backend ref is given twice")
        self.refused("check", *CRYSTAL, *self.builds("a"), "--backend", "./a/../a/paced.so", saying="is given twice")
        self.refused("check", *CRYSTAL, *both, "--backend", "absent.so", saying="absent.so: cannot read")
        self.refused("check", *CRYSTAL, *both * 9, saying="at most 16 back ends")

    def test_shards_of_a_night_merge_with_their_ranking(self) -> None:
        options = ("narrow", "--atoms", "2,16", "--gate", "forces", "--threads", 1, *BRIEFLY, "--processes", 2,
                   "--backend", "ref", *self.builds("slow"), "--out", "night")
        for shard in ("1/2", "2/2"):
            self.mdgauge("nightly", *options, "--shard", shard)
        record = self.json("merge", "night/shard-1.json", "night/shard-2.json", "--out", "record.json")
        self.assertEqual([(row["system"], row["backend"]) for row in record["ranking"]],
                         [(f"narrow-{atoms}", name) for atoms in (2, 16) for name in ("ref/double", "sw-c/double")])
        context = record["context"]
        self.assertEqual(context["plugin"]["name"], "sw-c")
        self.assertEqual(context["plugin_hash"], context["plugins"]["sw-c"]["hash"])


if __name__ == "__main__":
    unittest.main()
