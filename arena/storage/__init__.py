"""The data folder: one SQLite file, its one writer, and a module for each group of tables.

May import competition, referee and engine. Each module holds its own tables' migrations.
"""
