"""Other tools' layouts, turned into the plain one.

An importer is a module with one function, `read(table, options)`. It returns an `Imported`, or None if the
table does not have its signature. `registry.py` lists them.
"""
