"""Hand-written SQL. Each function gives stages of scripts; a stage's scripts run side by side."""
