"""The data folder: one SQLite file, its one writer, and a module for each group of tables.

May import settings, records and all below them. Each module holds its own tables' migrations.
"""
