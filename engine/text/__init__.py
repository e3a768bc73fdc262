"""Language, words, embeddings and neighbours."""

import os

# Unless this is set before it loads, ONNX Runtime keeps a device id and reports to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
