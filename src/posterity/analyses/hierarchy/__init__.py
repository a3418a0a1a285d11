"""Hierarchical models: many groups whose true values come from one population.

A `Model` holds one outcome's mathematics in two coordinates, t and s. `fit` integrates or
maximises over them, and gives a `Pooling`, which is all that a result needs.
"""
