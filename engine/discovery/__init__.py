"""How many topics there are, and clusters and names as teachers. Nothing here runs at coding."""
