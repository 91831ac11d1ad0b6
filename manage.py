#!/usr/bin/env python
"""Django's management commands, the same as `pairjury manage`."""

import sys

from annotation_site.hosting.instance import manage

if __name__ == "__main__":
    manage(sys.argv[1:])
