"""Neural networks and simulated annealing from scratch, in NumPy."""
