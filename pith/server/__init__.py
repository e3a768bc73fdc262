"""The web server: its start, who may reach it, and the upkeep of its data folder."""
