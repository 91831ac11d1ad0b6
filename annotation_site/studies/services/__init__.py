"""Every rule about stored studies. Pages, API and commands only parse, call these and format.

A front door gets its `Study` from `access.find_study`, which is the access check.
"""
