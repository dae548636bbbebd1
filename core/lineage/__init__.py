"""Where each column comes from, and what it feeds."""
