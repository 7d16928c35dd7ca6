"""Q-learning with a table: the textbook learner, and the guided one."""
