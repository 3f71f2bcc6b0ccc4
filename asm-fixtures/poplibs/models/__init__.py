"""Array-level models of PopLibs vertices, which write the cases in the folders beside this one.

The models say in numpy what a vertex computes. They share nothing with the simulator.
"""
