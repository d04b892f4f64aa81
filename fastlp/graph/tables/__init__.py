"""Finding the edges in a table, by one rule: read it where only one reading fits, and otherwise refuse.

Text files, workbooks, Parquet, JSON records and DataFrames all become a `Table`. `ends.choose_ends` then
finds its two columns of nodes, and `edges.read_edges` reads its rows.
"""
