"""Checks the outputs and the commands of an installed wheel. `wheel-check` runs it in its scratch directory."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import mmee
from mmee.io import read_results

assert Path(mmee.__file__).resolve().is_relative_to(Path.cwd().resolve()), mmee.__file__
[result] = read_results("warm.jsonl")
assert [event.type for event in result.events if event.links] == ["Conflict.Demonstrate"], result.events
assert "data:image/webp" in Path("report.html").read_text("utf-8")

if sys.version_info >= (3, 15):
    ray_run = subprocess.run(["mmee", "extract", "example/article.jsonl", "--engine", "ray"], capture_output=True)
    assert ray_run.returncode == 2, ray_run
    assert b"3.14" in ray_run.stderr, ray_run

# Gradio emits deprecation warnings and leaves event loops unclosed. Python hides both categories by default.
environment = os.environ | {"PYTHONWARNINGS": "error,ignore::DeprecationWarning,ignore::ResourceWarning"}
with subprocess.Popen(["mmee", "demo"], stdout=subprocess.PIPE, text=True, env=environment) as demo:
    try:
        [address] = [word for word in demo.stdout.readline().split() if word.startswith("http://127.0.0.1:")]
        with urlopen(address) as response:
            assert "Conflict.Demonstrate" in response.read().decode()
    finally:
        demo.terminate()
print(f"The wheel runs the example, the report and the demo on Python {sys.version.split()[0]}.")
