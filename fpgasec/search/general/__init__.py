"""The search that reads nothing but the table, and is complete for all that the table can say."""
