"""SQLAlchemy tables, queries and Alembic migrations. No torch."""
