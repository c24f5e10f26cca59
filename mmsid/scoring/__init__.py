"""Score files with a checkpoint alone. On a cached graph, nothing here loads torch."""
