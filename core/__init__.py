"""The compiler and its runtime. Nothing in here imports Prefect."""
