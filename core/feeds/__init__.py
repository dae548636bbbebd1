"""Files and foreign connections to Arrow batches."""
