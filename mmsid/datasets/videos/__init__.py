"""Face videos, each a folder of crops: the layouts of the benchmarks, and the dataset."""
