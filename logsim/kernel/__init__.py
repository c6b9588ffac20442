"""The work for every byte and event, in Cython. Each module includes its parts from the folder of its name."""
