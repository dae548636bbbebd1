"""Example projects that ship with the package."""
