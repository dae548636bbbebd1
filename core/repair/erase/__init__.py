"""Erasing a person: finding the keys, what holds their values, and what is out of reach."""
