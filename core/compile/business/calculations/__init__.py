"""The calculated columns of SCD2 tables, and their expression language."""
