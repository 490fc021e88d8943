"""The logic of a table: sums, products, orders and running totals."""
