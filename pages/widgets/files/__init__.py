"""The parts of Data: adding and reading a file, starting a run, progress, and the next wave."""
