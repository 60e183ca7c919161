"""The Gradio demo. It uses only mmee's public API, and relative imports, as the wheel installs it as `mmee.demo`."""
