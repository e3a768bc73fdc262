"""Work outside the web process: the queue, its workers, the resident coder and the cluster."""
