"""Good attacks, by simulated annealing on the order of events. Nothing here bears on a proof."""
