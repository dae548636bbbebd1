"""The files of a Data Hopper EDW (Apache Hop) project. Hop's quirks end here."""
