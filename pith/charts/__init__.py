"""Charts as plain Plotly data, so that the pages and the report draw the same ones."""
