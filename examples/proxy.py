"""Recording a program that knows nothing of Graphlore: python examples/proxy.py URL MODEL

URL is an endpoint that needs no key, such as Ollama's http://localhost:11434.
"""

import re
import subprocess
import sys

import httpx2

import graphlore

url, model = sys.argv[1:]
command = [sys.executable, "-m", "graphlore", "proxy", url, "--port", "0", "--project", "examples"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as proxy:
    said = proxy.stderr.readline()
    base_url = (re.match(r"Use (\S+)", said) or sys.exit(said))[1]
    try:
        messages = [{"role": "user", "content": "When do access tokens expire?"}]
        httpx2.post(
            f"{base_url}/v1/chat/completions",
            json={"model": model, "messages": messages},
            timeout=120,
            trust_env=False,
        ).raise_for_status()
    finally:
        proxy.terminate()

with graphlore.open("examples") as memory:
    print(memory.kept(kind="turn", format="text"))
