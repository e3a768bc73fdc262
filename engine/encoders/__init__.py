"""Finding, fetching and running a sentence encoder; its cache; word vectors."""

import os

# Unless this is set before it loads, ONNX Runtime keeps a device id and reports to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
