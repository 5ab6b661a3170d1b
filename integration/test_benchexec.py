"""The tool-info module, under BenchExec itself."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

PROGRAM = """
#include <pthread.h>
void reach_error(void);
int x;
void *set(void *arg) { x = 1; return 0; }
int main(void) {
  pthread_t t;
  pthread_create(&t, 0, set, 0);
  if (%s) reach_error();
}
"""
TASK = """
format_version: '2.0'
input_files: %s.c
properties:
  - property_file: %s.prp
    expected_verdict: %s
options: {language: C, data_model: ILP32}
"""
BENCHMARK = """<benchmark tool="contrib.benchexec.seqc_tool">
  <rundefinition name="free"/>
  <rundefinition name="bounded"><option name="--rounds">1</option></rundefinition>
  <tasks name="reach"><include>reach-*.yml</include><propertyfile>reach.prp</propertyfile></tasks>
  <tasks name="race"><include>race-*.yml</include><propertyfile>race.prp</propertyfile></tasks>
</benchmark>"""


def test_only_safe_is_true(binary, tmp_path):
    files = {
        "benchmark.xml": BENCHMARK,
        "reach.prp": "CHECK( init(main()), LTL(G ! call(reach_error())) )",
        "race.prp": "CHECK( init(main()), LTL(G ! data-race) )",
        "broken.c": PROGRAM % "x == 1",
        "right.c": PROGRAM % "sizeof(long) != 4",
        "garbled.c": "safe: int",
        "reach-broken.yml": TASK % ("broken", "reach", "false"),
        "reach-right.yml": TASK % ("right", "reach", "true"),
        "reach-garbled.yml": TASK % ("garbled", "reach", "true"),
        "race-broken.yml": TASK % ("broken", "race", "false"),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    flags = ["--no-container", "--no-compress-results", "--tool-directory", binary.parent]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent.parent)}
    command = [sys.executable, "-m", "benchexec.benchexec", "benchmark.xml", *flags]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    def statuses(definition):
        [results] = tmp_path.glob(f"results/*.results.{definition}.xml")
        runs = ElementTree.parse(results).findall("run")
        return {Path(run.get("name")).stem: run.find("column[@title='status']").get("value") for run in runs}

    assert statuses("free") == {
        "reach-broken": "false(unreach-call)",
        "reach-right": "true",
        "reach-garbled": "ERROR (2)",
        "race-broken": "false(no-data-race)",
    }
    assert statuses("bounded")["reach-broken"] == "unknown"
