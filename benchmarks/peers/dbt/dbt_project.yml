name: bench
profile: bench
