"""Step 3: checking raw tables, and building the tables of a `Dataset` from them."""
